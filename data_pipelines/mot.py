"""Tracks in MOT text, which most trackers write."""

import math
from collections import defaultdict
from pathlib import Path

from data_pipelines.errors import InputError
from data_pipelines.records import Box, Track
from data_pipelines.tables import Row, read_table

_COLUMNS = "frame, id, left, top, width, height"
_GROUND_TRUTH_WIDTH = 9


def read_tracks(path: Path) -> list[Track]:
    """Reads rows of `frame, id, left, top, width, height, ...`, whose frames count from 1.

    Rows may come in any order. Boxes without area are dropped, and so are those that
    MOTChallenge's nine-column ground truth marks as not to be considered.

    Returns:
        The tracks, in order of their numbers.
    """
    boxes: dict[int, dict[int, Box]] = defaultdict(dict)
    for row in _considered(list(read_table(path, _starts_with_numbers, delimiters=",;\t| "))):
        frame, number, box = _parse(row, path)
        if min(box[2:]) <= 0:
            continue
        if boxes[number].setdefault(frame - 1, box) != box:
            raise InputError(
                f"{path}, line {row.line}: track {number} has two boxes in frame {frame}. "
                "Keep one of them."
            )
    if not boxes:
        raise InputError(f"{path} holds no tracks. Each line should begin: {_COLUMNS}.")
    if all(max(box[2:]) <= 1 for track in boxes.values() for box in track.values()):
        raise InputError(f"{path} gives boxes as shares of the picture. Give them in pixels.")
    return [
        Track(number, tuple(sorted(track)), tuple(box for _, box in sorted(track.items())))
        for number, track in sorted(boxes.items())
    ]


def _number(cell: str) -> float:
    """The value of a cell, or NaN. A comma inside a cell can only be a decimal one."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _starts_with_numbers(cells: list[str]) -> bool:
    return len(cells) > 2 and not any(math.isnan(_number(cell)) for cell in cells[:2])


def _considered(rows: list[Row]) -> list[Row]:
    """Ground truth's seventh column is a flag. A tracker's is a confidence, which may be 0."""
    has_its_width = all(len(row.cells) == _GROUND_TRUTH_WIDTH for row in rows)
    if has_its_width and {_number(row.cells[6]) for row in rows} == {0, 1}:
        return [row for row in rows if _number(row.cells[6])]
    return rows


def _parse(row: Row, path: Path) -> tuple[int, int, Box]:
    values = [_number(cell) for cell in row.cells[:6]]
    if len(values) < 6 or not all(map(math.isfinite, values)):
        fault = f"expected six numbers ({_COLUMNS})"
    elif not (values[0].is_integer() and values[1].is_integer()):
        fault = f"the frame and the id must be whole numbers, in the order {_COLUMNS}"
    elif values[0] < 1:
        fault = "frames count from 1 in MOT text. Add 1 to every frame number"
    elif values[1] < 0:
        fault = "a negative id marks a detection, not a track. Give a tracker's output"
    else:
        frame, number, left, top, width, height = values
        return int(frame), int(number), (left, top, width, height)
    raise InputError(f"{path}, line {row.line}: {fault} (received {row.cells[:6]}).")
