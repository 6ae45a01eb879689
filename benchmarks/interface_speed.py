"""`identify` with each ready model through each interface, beside the time that its clips last.

The clips are synthetic walkers. `api_speed` times HTTP.
"""

import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import print_table, run_python
from benchmarks.samples import enrolled, walkers
from benchmarks.served import serve
from keras_reid import Gallery, export_run
from keras_reid.embedding.opening import READY_MODELS

LOADS = (1, 1), (1, 20), (20, 1)
"""How many clips are identified at once, and the seconds in each."""

WAYS = "Command", "Command, gRPC", "Python", "Python, gRPC"


def _identify(gallery: Path, model: str, clips: list[Path]) -> None:
    run_python("-m", "keras_reid", "identify", gallery, *clips, "--model", model)


def _rows(name: str, folder: Path) -> Iterator[list[str]]:
    known = walkers(folder / "known", name)
    gallery = enrolled(folder / "people.db", name, known).path
    with serve(export_run(name, folder / name).parent) as (address, _):
        ways = [partial(_identify, gallery, model) for model in (name, address)]
        ways += [Gallery(gallery, model).identify for model in (name, address)]
        for way in ways:
            way([known[0].clip.path])
        for count, seconds in LOADS:
            clips = [
                x.clip.path for x in walkers(folder / f"{count}-{seconds}", name, count, seconds)
            ]
            times = (timeit.timeit(partial(way, clips), number=1) for way in ways)
            cells = (f"{each:.2f} ({count * seconds / each:.1f}×)" for each in times)
            yield [f"`{name}`, {count} of {seconds} s", *cells]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for name in READY_MODELS for row in _rows(name, Path(scratch, name)))
        print_table(["Seconds (× real time)", *WAYS], rows)
