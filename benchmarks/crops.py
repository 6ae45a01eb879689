"""Whether looking for people refuses or slows real crops, and whether it refuses empty ones.

python -m benchmarks.crops
"""

import time
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from benchmarks.harness import data_folder, print_table
from benchmarks.scenes import ANNOTATED, by_frame
from data_pipelines.clips import as_clip
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip
from data_pipelines.video.reading import read_frames
from keras_reid import open_model
from keras_reid.detection.boxes import shared_areas
from keras_reid.detection.crops import is_doubtful, is_scene
from keras_reid.tracking.subjects import one_subject

CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "As they are": lambda x: x,
    "Grey": lambda x: cv2.cvtColor(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB),
    "At 30% brightness": lambda x: (0.3 * x).astype(np.uint8),
    "Upper halves": lambda x: x[: len(x) // 2],
}


def backgrounds(video: Clip) -> Iterator[np.ndarray]:
    """Boxes of a person's shape that touch no true box, from every tenth frame."""
    rng, truth = np.random.default_rng(1), by_frame(read_tracks(video.path.with_suffix(".txt")))
    for frame, pixels in enumerate(read_frames(video)):
        for height in rng.integers(70, 160, 4 * (frame % 10 == 5)):
            width = 3 * height // 7
            top, left = rng.integers(np.subtract(pixels.shape[:2], (height, width)))
            if not shared_areas(np.array([[left, top, width, height]]), truth[frame][1]).any():
                yield pixels[top : top + height, left : left + width].copy()


def main() -> None:
    """Prints the table. Each picture is a clip of its own."""
    data, model = data_folder(), open_model("video")
    tracklets = [x for name in ("ward", "viper") for x in read_tracklets(data / name / "fold0.csv")]
    real = [frame for each in tracklets for frame in read_frames(each.clip)]

    def row(name: str, pictures: Sequence[np.ndarray]) -> list[object]:
        refused, start = 0, time.process_time()
        for picture in pictures:
            try:
                one_subject(as_clip(picture), lambda _: model)
            except InputError:
                refused += 1
        each = 1000 * (time.process_time() - start) / len(pictures)
        searched = sum(is_scene(x) or is_doubtful(x) for x in pictures)
        return [name, len(pictures), searched, refused, f"{each:.1f}"]

    sets = {name: [*map(change, real)] for name, change in CHANGES.items()}
    sets["Upper halves at 360×480"] = [
        cv2.resize(x, (360, 480)) for x in sets["Upper halves"][::90]
    ]
    sets["Background alone"] = [x for name in ANNOTATED for x in backgrounds(Clip(data / name))]
    header = ["Crops", "Pictures", "Searched", "Refused", "Processor ms each"]
    print_table(header, (row(*each) for each in sets.items()))


if __name__ == "__main__":
    main()
