"""Timing and printing for every benchmark."""

import argparse
import resource
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Goal(NamedTuple):
    """A row of the table that `benchmarks.goals` prints.

    Attributes:
        work: What was timed.
        goal: What it should reach, in words.
        result: The figure that is compared with that, and then the times behind it.
        is_met: Whether it does.
    """

    work: str
    goal: str
    result: str
    is_met: bool


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of `repeats` runs in seconds, after one run to warm up."""
    work()
    return min(timeit.repeat(work, number=1, repeat=repeats))


def peak_memory_mb() -> float:
    """The most memory that this process has held so far (Linux)."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def data_folder() -> Path:
    """The folder of real recordings, from `--data`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    return parser.parse_known_args()[0].data


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_goals(goals: Iterable[Goal]) -> None:
    """Prints each result beside its goal."""
    rows = ((*each[:3], "Yes" if each.is_met else "**No**") for each in goals)
    print_table(["Work", "Goal", "Result", "Met"], rows)


def run_python(*words: object) -> None:
    """Runs this Python afresh, in silence unless it fails."""
    result = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
