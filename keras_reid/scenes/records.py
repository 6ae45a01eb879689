"""What a scan knows of its videos and its people."""

import math
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from data_pipelines.records import Clip, Kind
from data_pipelines.settings import Settings

Name = Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
"""A video's name in a scan, which is also a file's."""


class Video(Settings):
    """One recording, once it has been followed.

    Attributes:
        name: What its files in the scan are called.
        path: Where it is, as the user gave it.
        location: Its absolute path.
        camera: Which camera it is from.
        fps: Frames a second.
        frames: How many were read.
        fault: Why reading stopped early, if it did.
        kind: Whether its colour or its depth was followed.
        sensor: Its depth camera's name, if the user gave one.
    """

    name: Name
    path: str
    location: str
    camera: str
    fps: float = Field(gt=0)
    frames: int
    fault: str | None = None
    kind: Kind = "video"
    sensor: str | None = None

    @property
    def clip(self) -> Clip:
        """All of it."""
        return Clip(Path(self.location), sensor=self.sensor)


class Visit(Settings):
    """A time for which someone was in view, in seconds from the start of a video."""

    video: str
    start: float
    end: float


class Person(Settings):
    """Someone who appears in a scan.

    Attributes:
        id: Their number, which is the same in every video's MOT text.
        person: Their name, if `status` is `known`.
        status: The gallery's answer, or None if there was no gallery.
        score: Their similarity to the closest enrolled person.
        resembles: Others who may be the same person, though the footage could not show it.
        visits: In order of video, then of time.
        passages: The video's name and the number of each of their tracks.
    """

    id: int
    person: str | None = None
    status: Literal["known", "unknown", "unsure"] | None = None
    score: float | None = None
    resembles: tuple[int, ...] = ()
    visits: tuple[Visit, ...]
    passages: tuple[tuple[Name, int], ...]

    def to_dict(self) -> dict[str, Any]:
        """Their entry in `people.json`."""
        return self.model_dump(mode="json", exclude={"passages"})

    def __str__(self) -> str:
        name = f' "{self.person}"' if self.person else f" ({self.status})" * bool(self.status)
        videos = groupby(self.visits, lambda visit: visit.video)
        return f"#{self.id}{name}: {'; '.join(in_words(*own) for _, own in videos)}"


class Provenance(Settings):
    """Which model made a scan.

    Attributes:
        model: What `open_model` takes to open it.
        fingerprint: That model's.
    """

    model: str
    fingerprint: str


class Index(Provenance):
    """All of a scan but its tracks.

    Attributes:
        format_version: Of the scan's folder.
        gallery: The gallery that named people, if any did.
        videos: In the order given.
        people: In order of first appearance.
    """

    format_version: Literal[1] = 1
    gallery: str | None = None
    videos: tuple[Video, ...]
    people: tuple[Person, ...]


def clock(seconds: float) -> str:
    """A time in a video, as a player shows it."""
    hours, rest = divmod(int(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"


def in_words(*visits: Visit) -> str:
    """Visits to one video, for people to read."""
    times = (f"{clock(each.start)}-{clock(math.ceil(each.end))}" for each in visits)
    return f"{visits[0].video} {', '.join(times)}"
