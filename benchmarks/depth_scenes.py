"""`track`, `scan` and `search` on depth. The scores of tracks are TrackEval's.

    pip install --no-deps trackeval    # It would bring a second OpenCV.
    python -m benchmarks.depth_scenes [--model MODEL]

No real recording of several people could be had. So tracks are scored in synthetic rooms, and
returns on UTD-MHAD's real clips of one person each, of the validation actions, as one camera's.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import data_folder, print_table
from benchmarks.scenes import score
from data_pipelines.clips import as_clip
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip, Track
from data_pipelines.synthetic.dataset import FRAME_RATE
from data_pipelines.synthetic.rendering import ROOM, View, render_boxes, render_depth
from data_pipelines.synthetic.rooms.filming import sense
from data_pipelines.synthetic.walker import Walker
from keras_reid import open_model, scan_videos, search_scan, track_video
from keras_reid.embedding.embedder import Embedder

VIEWS = {
    "Level": View((240, 320), 240, height=1.2),
    "Tilted": View((240, 320), 240, height=2.4, tilt=0.4),
}
_FRAMES, _LANES, _TURN = 400, (2.5, 3.1, 3.7, 4.3), 1.0
_ACTIONS, _QUERY_ACTION = (4, 5, 6), 1


def film(view: View, seed: int) -> tuple[Clip, list[Track]]:
    """Four people who pace across a room, and so often hide each other, with their true boxes."""
    rng, room = np.random.default_rng(seed), render_boxes(view, ROOM)
    walkers, starts = [Walker.draw(seed, each) for each in range(4)], rng.uniform(0, 7, 4)
    frames, boxes = [], []
    for seconds in np.arange(_FRAMES) / FRAME_RATE:
        bodies = []
        for walker, start, lane in zip(walkers, starts, _LANES, strict=True):
            phase = start + 0.8 * walker.speed * seconds / _TURN
            heading = np.arctan2(np.cos(phase), -0.3 * np.sin(phase))
            pose = walker.pose(seconds, np.array([_TURN * np.sin(phase), lane]), heading)
            bodies.append(render_depth(view, [pose], rng) / 1000)
        boxes.append([cv2.boundingRect((each > 0).view(np.uint8)) for each in bodies])
        depth = np.min([room, *(np.where(each > 0, each, np.inf) for each in bodies)], axis=0)
        frames.append(sense(view, depth, rng))
    own = zip(*boxes, strict=True)
    truth = [Track(at, tuple(range(_FRAMES)), each) for at, each in enumerate(own, start=1)]
    return as_clip(frames, view.camera.model_dump(exclude_none=True)), truth


def tracking(model: Embedder, folder: Path) -> Iterator[list[object]]:
    """A row for each camera."""
    for seed, (name, view) in enumerate(VIEWS.items()):
        (scene, truth), start = film(view, seed), time.process_time()
        count = track_video(scene, out := folder / f"{name}.txt", model)
        work, scores = (time.process_time() - start) / _FRAMES, score(truth, read_tracks(out))
        figures = (scores[each] for each in ("IDF1", "HOTA", "Recall", "Precision"))
        yield [name, count, *(f"{each:.1f}" for each in (*figures, 1000 * work))]


def returns(model: Embedder, folder: Path) -> Iterator[tuple[str, object]]:
    """Eight people who each come three times, and a search for each by a fourth clip."""

    def clip(action: int, person: int) -> Path:
        return data_folder() / f"utd-mhad/clips/a{action}_s{person}_t1_depth.mat"

    who = {str(clip(action, x)): x for action in _ACTIONS for x in range(1, 9)}
    scan = scan_videos(list(who), folder / "scan", model=model, camera="kinect")
    groups = [[who[visit.video] for visit in each.visits] for each in scan.people]
    pairs = Counter(a == b for each in groups for a, b in combinations(each, 2))
    yield "People found, of 8", len(groups)
    yield "Pairs of one person's visits that share an id, of 24", pairs[True]
    yield "Ids that hold different people", sum(len(set(each)) > 1 for each in groups)
    firsts = {x: search_scan(scan, clip(_QUERY_ACTION, x), model)[0] for x in range(1, 9)}
    yield (
        "Searches that rank the person first, of 8",
        sum(who[y.visit.video] == x for x, y in firsts.items()),
    )


def main() -> None:
    """Prints the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="depth")
    model = open_model(parser.parse_known_args()[0].model)
    header = [
        "Camera",
        "Tracks, of 4",
        "IDF1",
        "HOTA",
        "Recall",
        "Precision",
        "Processor ms a frame",
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, tracking(model, Path(folder)))
        print_table(["UTD-MHAD", ""], returns(model, Path(folder)))


if __name__ == "__main__":
    main()
