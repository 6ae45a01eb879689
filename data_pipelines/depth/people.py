"""Following several people apart through one depth clip."""

from dataclasses import dataclass, field, replace

import numpy as np

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.heads import LIKELY, POSSIBLE, distinct, gap
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.depth.sight import Sight
from data_pipelines.errors import InputError, SeveralPeopleError
from data_pipelines.records import Box, Clip, Track

_STEP = 0.35  # Metres. Nobody moves further between frames, and nobody else stands closer.
_LONGEST_GAP = 5  # Frames. Whoever is unseen for longer could have changed places.
_LEAST_SIGHTINGS = 3


@dataclass
class _Path:
    head: Portrait
    last: int
    boxes: dict[int, Box] = field(default_factory=dict)
    sightings: int = 0


def shows_several(clip: Clip) -> bool:
    """Whether a depth clip has to be split by `people_clips`. Other faults are not reported."""
    try:
        with open_recording(clip) as recording:
            for _ in Extraction(recording):
                pass
    except InputError as error:
        return isinstance(error, SeveralPeopleError)
    return False


def people_clips(scene: ClipLike) -> list[Clip]:
    """One clip for each person in a depth clip, numbered by arrival and from the left.

    Someone who is hidden for more than a few frames comes back as a new person.
    """
    clip = as_clip(scene)
    paths: list[_Path] = []
    with open_recording(clip) as recording:
        extraction = Extraction(recording)
        for time, (frame, _) in extraction.shots():
            if len(frame.depth) == 1:
                raise InputError(
                    f"{clip} is an unorganised cloud, in which people cannot be told apart by "
                    "boxes. Save depth images or organised clouds."
                )
            sight = Sight(frame, extraction.scene)
            recent = [path for path in paths if time - path.last <= _LONGEST_GAP]
            heads = distinct(sight.heads() + [sight.follow(path.head) for path in recent])
            heads = [head for head in heads if head.odds > POSSIBLE]
            owners = _assign(recent, heads)
            for index, head in enumerate(heads):
                if (index in owners or head.odds > LIKELY) and (box := sight.box(head)):
                    if index not in owners:
                        paths.append(_Path(head, time))
                    path = owners.get(index, paths[-1])
                    path.head, path.last, path.boxes[time] = head, time, box
                    path.sightings += head.odds > LIKELY
    least = min(_LEAST_SIGHTINGS, (len(extraction.times) + 1) // 2)
    paths.sort(key=lambda path: min(path.boxes.items()))
    return [
        replace(clip, track=Track(number, tuple(path.boxes), tuple(path.boxes.values())))
        for number, path in enumerate((path for path in paths if path.sightings >= least), 1)
    ]


def _assign(paths: list[_Path], people: list[Portrait]) -> dict[int, _Path]:
    """The path that each of `people` continues, where there is one."""
    from scipy.optimize import linear_sum_assignment

    gaps = np.array([gap(head, path.head) for head in people for path in paths])
    gaps = gaps.reshape(len(people), len(paths)).clip(max=_STEP)
    pairs = zip(*linear_sum_assignment(gaps), strict=True)
    return {int(person): paths[path] for person, path in pairs if gaps[person, path] < _STEP}
