"""Which of a folder's pictures a tracker's frame numbers mean."""

import re
from collections.abc import Set
from itertools import pairwise
from pathlib import Path
from statistics import median

from data_pipelines.errors import InputError


def places(frames: Set[int], first: int, pictures: list[Path], tracks: Path) -> dict[int, int]:
    """The place in the scene, from 0, of each of `frames` that it has.

    Pictures that were taken out of a longer recording keep its numbers in their names, and are
    matched by those. Otherwise frames count up from `first`.

    Raises:
        InputError: If the numbers could be meant either way.
    """
    by_order = {frame: frame - first for frame in frames}
    if not (numbers := _numbers(pictures)):
        return by_order
    shift = first - numbers[0] if numbers[0] <= 1 else 0  # Either may count from 0 or from 1.
    named = {number + shift: place for place, number in enumerate(numbers)}
    by_name = {frame: named[frame] for frame in frames if frame in named}
    if by_name.items() <= by_order.items() and len(named) == numbers[-1] - numbers[0] + 1:
        return by_order  # They agree, or the names have nothing to do with the tracks.
    if len(by_name) == len(frames) or (by_name and max(by_order.values()) >= len(pictures)):
        return by_name
    if not by_name or median(after - before for before, after in pairwise(numbers)) > 1:
        return by_order  # The tracker was run on these pictures, which are every nth or timed.
    raise InputError(
        f"{tracks} has frames {min(frames)} to {max(frames)}, and the {len(pictures)} pictures in "
        f"{pictures[0].parent} are numbered {numbers[0]} to {numbers[-1]}. If the tracker saw only "
        f"these, give --first-frame {first}. If not, remove the rows of frames that are not there."
    )


def _numbers(pictures: list[Path]) -> list[int]:
    """The pictures' own numbers, if exactly one number in their names changes, and it rises."""
    found = [re.findall(r"\d+", picture.stem) for picture in pictures]
    if len({*map(len, found)}) != 1:
        return []
    changing = [[*map(int, each)] for each in zip(*found, strict=True) if len({*each}) > 1]
    is_count = len(changing) == 1 and all(a < b for a, b in pairwise(changing[0]))
    return changing[0] if is_count else []
