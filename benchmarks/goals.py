"""Every speed goal beside its result. `make bench` runs this, and it needs an idle machine.

    python -m benchmarks.goals [MODULE...] [--data FOLDER]

Each module is measured in a process of its own, so that none inherits another's threads.
"""

import argparse
import importlib
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Goal, print_goals
from data_pipelines.quiet import quieten_tensorflow

MODULES = (
    "ready_speed",
    "startup",
    "scenes_speed",
    "video_speed",
    "depth_speed",
    "gallery_speed",
    "search_speed",
)
"""Each has a function `goals`."""


def _measure(module: str) -> list[Goal]:
    quieten_tensorflow()
    return list(importlib.import_module(f"benchmarks.{module}").goals())


def _goals(modules: Sequence[str]) -> Iterator[Goal]:
    for module in modules:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                yield from process.submit(_measure, module).result()
            except Exception as error:  # The other rows are still worth having.
                yield Goal(f"`{module}`", "", f"Failed: {error!r:.300}", False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES, metavar="MODULE")
    parser.add_argument("--data", help="the folder of real recordings")
    print_goals(_goals(parser.parse_args().modules))
