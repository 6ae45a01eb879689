"""Every command, and `identify` through every interface, on synthetic walkers.

The baselines are `import tensorflow`, which a command with a local model must pay, and the time
that the clips last. The models are barely trained, which changes no timing but that of `train`.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from benchmarks.harness import best_time, print_table
from benchmarks.served import serve
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.synthetic.dataset import FRAME_RATE, write_walkers
from keras_reid import Gallery

Kind = Literal["depth", "video"]

TRAINING = {"depth": ["--set", "train.steps=2", "--set", "train.validations=1"], "video": []}
LOADS = {"One 1 s clip": (1, 30), "One 30 s clip": (1, 900), "Forty 2 s clips": (40, 60)}
"""How many clips are identified at once, and their frames."""


def _python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def _commands(kind: Kind, folder: Path) -> Iterator[list[str]]:
    """Times each command once. They leave a run, an export and a gallery in `folder`."""
    data = write_walkers(folder / "data", kind, people=8, clips=2, frames=30)
    first = read_tracklets(data)[0]
    run, gallery = folder / "run", folder / "people.db"
    floor = best_time(partial(_python, "-c", "import tensorflow"), 1)
    for words in (
        ["inspect", data, "--out", folder / "sheet.png"],
        ["train", kind, "--data", data, "--out", run, *TRAINING[kind]],
        ["evaluate", run],
        ["report", run],
        ["export", run, "--out", folder / "export"],
        ["embed", run, first.clip, "--out", folder / "vectors.npz"],
        ["enroll", gallery, first.clip, "--person", first.person, "--model", run],
        ["calibrate", gallery, "--data", data],
        ["rebuild", gallery, "--model", run, "--out", folder / "rebuilt.db"],
        ["list", gallery],
        ["forget", folder / "rebuilt.db", "--person", first.person],
    ):
        seconds = timeit.timeit(partial(_python, "-m", "keras_reid", *words), number=1)
        yield [f"`{words[0]}`", f"{seconds:.1f}", f"{seconds / floor:.2f}"]


def _identifying(kind: Kind, folder: Path) -> Iterator[list[str]]:
    gallery, run = folder / "people.db", folder / "run"
    with serve(folder / "export") as (address, _):
        for name, (count, frames) in LOADS.items():
            data = write_walkers(folder / name, kind, count, cameras=1, clips=1, frames=frames)
            clips = [each.clip.path for each in read_tracklets(data)]
            command = partial(_python, "-m", "keras_reid", "identify", gallery, *clips, "--model")
            times = [best_time(partial(command, model), 1) for model in (run, address)]
            for model in (run, address):
                times.append(best_time(partial(Gallery(gallery, model).identify, clips), 2))
            yield [
                name,
                *(f"{each:.2f} ({count * frames / FRAME_RATE / each:.1f}×)" for each in times),
            ]


def main() -> None:
    """Prints two tables for each kind of input."""
    ways = ("Command, a run", "Command, gRPC", "Python, a run", "Python, gRPC")
    for kind in ("depth", "video"):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["KERAS_REID_CACHE"] = str(Path(scratch, "cache"))
            header = [f"Command, 32 {kind} clips", "Seconds", "Imports of TensorFlow"]
            print_table(header, _commands(kind, Path(scratch)))
            header = [f"Identifying {kind}: seconds (× real time)", *ways]
            print_table(header, _identifying(kind, Path(scratch)))


if __name__ == "__main__":
    main()
