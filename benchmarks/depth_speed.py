"""From 640×480 PNG files with the room in view to a name, against the time that they last.

The real clip is one BIWI frame, repeated and without its mask. The synthetic one is a walk whose
every pixel has its own noise, which makes PNG decoding slower than a real camera's does.
Decoding alone, on one thread, is the baseline. The model is the ready `depth`, or `--model`.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import Goal, best_time, data_folder, print_table
from data_pipelines.depth.camera import CAMERA_FILE
from data_pipelines.records import Clip
from data_pipelines.synthetic.dataset import FRAME_RATE, walk
from data_pipelines.synthetic.rendering import View, render_boxes, render_depth
from data_pipelines.synthetic.walker import Walker
from keras_reid.gallery.gallery import Gallery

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


def _real() -> np.ndarray:
    (file,) = data_folder().glob("biwi-frame/Training/*/*_depth.pgm")
    return np.asarray(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))


@contextmanager
def _gallery(model: str) -> Iterator[tuple[Gallery, Path]]:
    """Three people, and a folder for clips."""
    with tempfile.TemporaryDirectory() as name:
        gallery = Gallery(Path(name, "people.db"), model)
        for person in range(3):
            gallery.enroll(f"walker{person}", _save(Path(name, str(person)), _walk(person, 12)))
        yield gallery, Path(name)


def _identify(gallery: Gallery, folder: Path) -> None:
    if error := gallery.identify(folder)[0].error:
        raise RuntimeError(error)


def _row(name: str, folder: Path, gallery: Gallery) -> tuple[str, ...]:
    files, preparation = list(folder.glob("*.png")), gallery.embedder.card.preparation
    decode = best_time(lambda: sum(cv2.imread(str(f), -1) is not None for f in files), 1)
    prepare = best_time(lambda: preparation.prepare(Clip(folder)))
    identify = best_time(lambda: _identify(gallery, folder))
    start = time.process_time()
    _identify(gallery, folder)
    work = 1000 * (time.process_time() - start) / len(files)
    rates = [f"{len(files) / seconds:.0f}" for seconds in (decode, prepare, identify)]
    return name, *rates, f"{len(files) / FRAME_RATE / identify:.1f}×", f"{work:.1f}"


def goals() -> Iterator[Goal]:
    """The short real clip, beside real time."""
    with _gallery("depth") as (gallery, scratch):
        folder = _save(scratch / "short", [_real()] * 2 * FRAME_RATE)
        seconds = best_time(lambda: _identify(gallery, folder))
    result = f"{2 / seconds:.1f}×: {1000 * seconds:.0f} ms from files to a name"
    yield Goal("A raw 640×480 depth clip of 2 s", "10× real time", result, 10 * seconds <= 2)


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="depth")
    clips = {
        "Real frame, 2 s": [_real()] * 2 * FRAME_RATE,
        "Real frame, 10 s": [_real()] * FRAMES,
        "Synthetic walk, 10 s": _walk(0, FRAMES),
    }
    with _gallery(parser.parse_known_args()[0].model) as (gallery, scratch):
        rows = (_row(name, _save(scratch / name, own), gallery) for name, own in clips.items())
        print_table(HEADER, rows)


if __name__ == "__main__":
    main()
