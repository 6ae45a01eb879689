"""From 640×480 PNG files with the room in view to a name, against the time that they last.

The real clip is one BIWI frame, repeated and without its mask. The synthetic one is a walk whose
every pixel has its own noise, which makes PNG decoding slower than a real camera's does.
Decoding alone, on one thread, is the baseline. Pass `--run` to time a trained run; otherwise the
`depth` recipe is trained for two steps, which leaves its speed the same.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import best_time, data_folder, print_table
from data_pipelines.depth.camera import CAMERA_FILE
from data_pipelines.records import Clip
from data_pipelines.synthetic.dataset import FRAME_RATE, walk, write_walkers
from data_pipelines.synthetic.rendering import View, render_boxes, render_depth
from data_pipelines.synthetic.walker import Walker
from keras_reid.gallery.gallery import Gallery
from keras_reid.training.pipeline import train_model

FRAMES = 300
HEADER = (
    "Clip",
    "Decoding alone, frames/s",
    "Preparation",
    "Files to a name",
    "Real time",
    "Processor ms a frame",
)


def _save(folder: Path, frames: Iterable[np.ndarray]) -> Path:
    folder.mkdir()
    (folder / CAMERA_FILE).write_text(json.dumps({"camera": "kinect-v1"}))
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{index}.png"), frame)
    return folder


def _walk(person: int, frames: int) -> Iterator[np.ndarray]:
    view, rng = View((480, 640), 575.8, height=1.3, tilt=0.12), np.random.default_rng(person)
    room = render_boxes(view)
    for pose in walk(Walker.draw(0, person), frames, np.array([0, 3.0]), heading=2.8):
        yield render_depth(view, [pose], rng, room)


def _clips(scratch: Path) -> Iterator[tuple[str, Path]]:
    for file in data_folder().glob("biwi-frame/Training/*/*_depth.pgm"):
        frame = np.asarray(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))
        yield "Real frame, 10 s", _save(scratch / "real", [frame] * FRAMES)
        yield "Real frame, 2 s", _save(scratch / "short", [frame] * (FRAMES // 5))
    yield "Synthetic walk, 10 s", _save(scratch / "walk", _walk(0, FRAMES))


def _row(name: str, folder: Path, gallery: Gallery) -> tuple[str, ...]:
    files, preparation = list(folder.glob("*.png")), gallery.embedder.card.preparation
    decode = best_time(lambda: sum(cv2.imread(str(f), -1) is not None for f in files), 1)
    prepare = best_time(lambda: preparation.prepare(Clip(folder)))
    identify = best_time(lambda: gallery.identify(folder))
    start = time.process_time()
    if error := gallery.identify(folder)[0].error:
        raise RuntimeError(error)
    work = 1000 * (time.process_time() - start) / len(files)
    rates = [f"{len(files) / seconds:.0f}" for seconds in (decode, prepare, identify)]
    return name, *rates, f"{len(files) / FRAME_RATE / identify:.1f}×", f"{work:.1f}"


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--run", type=Path)
    run = parser.parse_known_args()[0].run
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["KERAS_REID_CACHE"] = str(scratch / "cache")
        if not run:
            data = write_walkers(scratch / "walkers", "depth", people=4, frames=8)
            steps = {"train.steps": 2, "train.validations": 1}
            run = train_model("depth", data, scratch / "run", steps, test=False).path
        gallery = Gallery(scratch / "gallery", run)
        for person in range(3):
            gallery.enroll(f"walker{person}", _save(scratch / str(person), _walk(person, 12)))
        print_table(
            HEADER,
            (_row(label, folder, gallery) for label, folder in _clips(scratch)),
        )


if __name__ == "__main__":
    main()
