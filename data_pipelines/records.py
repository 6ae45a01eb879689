"""Where a clip's frames are, and who is in them."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from data_pipelines.errors import InputError

Split = Literal["train", "val", "test", "query", "gallery"]

Kind = Literal["video", "depth"]
"""Colour or depth, by the name of the recipe that reads it."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""

UNLABELLED = ""
"""The person of a clip that nobody has named. No two such clips are known to show one person."""

_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"  # Hangul's fillers and Braille's blank.


@dataclass(frozen=True)
class Track:
    """One person's boxes in a whole video.

    Attributes:
        number: The tracker's number for the person.
        frames: Increasing frame indices, from 0.
        boxes: One for each of `frames`.
    """

    number: int
    frames: tuple[int, ...] = field(repr=False)
    boxes: tuple[Box, ...] = field(repr=False)


@dataclass(frozen=True)
class Clip:
    """A run of frames that shows one person.

    Attributes:
        path: A folder of frames, a video, an image or an array file.
        files: The frames, in order, where they are only some of the folder's.
        member: The array's name, where the file holds many clips.
        track: The person's boxes, where `path` shows a whole scene.
        sensor: A depth camera's name, or its values as JSON, used in place of a `camera.json`.
    """

    path: Path
    files: tuple[Path, ...] = field(default=(), repr=False)
    member: str | None = None
    track: Track | None = None
    sensor: str | None = None

    def __str__(self) -> str:
        if self.track:
            return f"{self.path}#{self.track.number}"
        if self.member:
            return f"{self.path}#{self.member}"
        return str(self.files[0] if self.files else self.path)


@dataclass(frozen=True)
class Tracklet:
    """A clip with its labels.

    Attributes:
        clip: Where the frames are.
        person: Who is in them, or `UNLABELLED`.
        camera: Which camera saw them, if known.
        split: What the clip is for, if the data set says.
        part: The share of the clip's frames that is meant, from start to stop.
    """

    clip: Clip
    person: str
    camera: str | None = None
    split: Split | None = None
    part: tuple[float, float] = (0.0, 1.0)


def label(text: str) -> str:
    """One spelling for names that look the same: macOS stores accents apart from their letters."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def person_name(text: str) -> str:
    """The `label` of a name that can be printed and seen."""
    name = label(text)
    if not visible(name) or any(unicodedata.category(letter) in {"Cc", "Cs"} for letter in name):
        raise InputError(f"A person's name must be visible, printable text (received {text!a}).")
    return name


def visible(text: str) -> str:
    """The characters that take up room, which spaces, joiners and lone accents do not."""
    return "".join(
        letter
        for letter in text
        if unicodedata.category(letter) not in {"Cc", "Cf", "Me", "Mn", "Zl", "Zp", "Zs"}
        and letter not in _BLANK_LETTERS
    )
