"""One clip for each of the people in a depth clip."""

from collections import defaultdict
from dataclasses import replace

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.depth.tracing import Trace, follow_people
from data_pipelines.errors import InputError, SeveralPeopleError
from data_pipelines.records import Box, Clip, Track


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

    Someone who is hidden for more than 30 frames comes back as a new person.
    """
    clip, frames = as_clip(scene), 0
    boxes: dict[Trace, dict[int, Box]] = defaultdict(dict)
    with open_recording(clip) as recording:
        for sight, seen, _ in follow_people(recording, recording.stream()):
            frames = sight.time + 1
            for trace, (_, box) in seen.items():
                boxes[trace][sight.time] = box
    found = [own for trace, own in boxes.items() if trace.is_someone(frames)]
    return [
        replace(clip, track=Track(number, tuple(own), tuple(own.values())))
        for number, own in enumerate(sorted(found, key=lambda own: min(own.items())), start=1)
    ]
