"""Boxes as a file gives them, and which of them are people."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from data_pipelines.errors import InputError
from data_pipelines.faults import some
from data_pipelines.records import Box

_PERSON = re.compile(r"\b(persons?|people|pedestrians?|humans?|m[ae]n|wom[ae]n|child|adult)\b")


class Sighting(NamedTuple):
    """One row of a file of tracks.

    Attributes:
        line: Its line in the file.
        frame: The frame's number, as the file counts.
        track: The tracker's id, or None if it gave none.
        box: In pixels.
        category: The class's number, if the file has one.
        label: The class's name, if the file has one.
    """

    line: int
    frame: int
    track: int | None
    box: Box
    category: int | None = None
    label: str | None = None


class Sightings(NamedTuple):
    """A file's rows, and what its format says of them.

    Attributes:
        rows: In any order.
        first_frame: The number of a scene's first frame.
        person: The number of the class of people, where the format fixes it.
        is_placed: Whether frames are numbered by their place, whatever the pictures are called.
    """

    rows: list[Sighting]
    first_frame: int = 1
    person: int | None = None
    is_placed: bool = False


def number(cell: str) -> float:
    """The value of a cell, or NaN. A comma inside a cell can only be a decimal one."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def people(sightings: Sightings, wanted: str | None, source: Path) -> list[Sighting]:
    """The rows of the class `wanted`, by number or by name, or else of people.

    A detector's class flickers, so a track counts only if at least half of its frames do.
    """
    rows = sightings.rows
    classes = {(row.category, row.label) for row in rows} - {(None, None)}
    if wanted is not None:
        name = wanted.casefold()
        chosen = {each for each in classes if name in (str(part).casefold() for part in each)}
    else:
        chosen = _people_classes(classes, sightings.person)
    chosen.add((None, None))
    kept = [row for row in rows if (row.category, row.label) in chosen]
    seen = Counter(track for track, _ in {(row.track, row.frame) for row in rows})
    votes = Counter(row.track for row in kept)
    if rows and not (kept := [row for row in kept if 2 * votes[row.track] >= seen[row.track]]):
        found = sorted({label or str(category) for category, label in classes})
        raise InputError(
            f"{source} has no track of {wanted or 'people'} among its classes: {some(found)}. "
            "Say which class is people with --class."
        )
    return kept


_Class = tuple[int | None, str | None]


def _people_classes(classes: set[_Class], person: int | None) -> set[_Class]:
    """People are the first class of COCO and of MOTChallenge, which tools number from 0 or 1."""
    if any(label for _, label in classes):
        names = {each: (each[1] or "").casefold().replace("_", " ") for each in classes}
        return {each for each, name in names.items() if _PERSON.search(name)}
    if person is None:
        person = 0 if (0, None) in classes else 1
    return {(person, None)}
