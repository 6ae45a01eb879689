"""The people in a scene or an uncropped photo, as clips. A cropped clip stays as it is."""

import logging
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from data_pipelines.contents import clip_kind, frame_size
from data_pipelines.depth.people import people_clips, shows_several
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.limits import MAX_CLIP_FRAMES
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip, Track
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.video.reading import DEFAULT_FRAME_RATE, frame_rate, read_frames
from keras_reid.detection.crops import first_frame, is_doubtful, is_empty, is_large_crop, is_scene
from keras_reid.embedding.embedder import Embedder
from keras_reid.tracking.camera import Thumbnail
from keras_reid.tracking.following import Following
from keras_reid.tracking.glances import GLANCE_RATE
from keras_reid.tracking.trail import as_track

logger = logging.getLogger(__name__)

Opener = Callable[[Clip], Embedder]
"""Gives the model for a clip, which only a scene needs."""

_SHOWN = 20
_FEW = 16
"""Up to so many pictures are each searched."""


def find_subjects(clip: Clip, opener: Opener) -> list[Clip | InputError]:
    """A clip for each track, numbered by arrival and from the left, and then any fault."""
    frame = first_frame(clip)
    if frame is None and _is_depth(clip) and shows_several(clip):
        is_read = isinstance(opener(clip).card.preparation, DepthPreparation)
        return depth_subjects(clip) if is_read else [clip]
    if frame is None or not (is_scene(frame) or is_doubtful(frame)):
        return [clip]
    if not isinstance(opener(clip).card.preparation, VideoPreparation):
        return [clip]
    nobody = NoPersonError(f"{clip} shows nobody. Give a clip with a person in view.")
    if not is_scene(frame):
        return [nobody if is_empty(clip) else clip]
    return [clip] if is_large_crop(clip, frame) else _follow(clip, opener(clip)) or [nobody]


def _follow(clip: Clip, embedder: Embedder) -> list[Clip | InputError]:
    glance_rate, kept = GLANCE_RATE, slice(MAX_CLIP_FRAMES)
    if isinstance(clip, MemoryClip) or clip.path.is_dir():
        # Pictures have no frame rate, and may be photos that have nothing to do with each other.
        try:
            first = [Thumbnail(each) for each in islice(read_frames(clip, True), _FEW + 1)]
        except InputError as error:
            return [error]
        if 2 * sum(a.follows(b) for a, b in pairwise(first)) < len(first) - 1:
            return [InputError(f"{clip} holds separate photos. Give each as a clip of its own.")]
        glance_rate = DEFAULT_FRAME_RATE if len(first) <= _FEW else GLANCE_RATE
    following = Following(clip, embedder, glance_rate=glance_rate)
    found = [(each.frames[kept], each.boxes[kept]) for each in following.detected()]
    found.sort(key=lambda each: (each[0][0], each[1][0, 0]))
    clips = [replace(clip, track=as_track(at, *each)) for at, each in enumerate(found, start=1)]
    return [*clips, following.fault] if following.fault else [*clips]


def depth_subjects(clip: Clip) -> list[Clip | InputError]:
    """As `find_subjects`, for a depth clip that is known to show several people."""
    try:
        return [*people_clips(clip)] or [clip]
    except InputError as error:
        return [error]


def _is_depth(clip: Clip) -> bool:
    try:
        return not clip.track and clip_kind(clip) == "depth"
    except InputError:  # Whoever reads it next reports that.
        return False


def _all_subjects(clip: Clip, opener: Opener) -> list[Clip]:
    """As `find_subjects`, but a fault is raised."""
    found = find_subjects(clip, opener)
    if isinstance(found[-1], InputError):
        raise found[-1]
    return [each for each in found if isinstance(each, Clip)]


def passers(clip: Clip, embedder: Embedder) -> list[Clip]:
    """As `find_subjects`, but a fault is a warning."""
    found = find_subjects(clip, lambda _: embedder)
    if isinstance(found[-1], InputError):
        logger.warning("%s", found[-1])
    return [each for each in found if isinstance(each, Clip)]


def one_subject(clip: Clip, opener: Opener, can_pick: bool = True) -> Clip:
    """The one person in a clip. If there are several, the error lists them and asks which."""
    found = _all_subjects(clip, opener)
    if len(found) > 1:
        command = f"keras-reid scan {shlex.quote(str(clip))} --out DIR"
        fix = f"Say which with --track N. To choose by picture, run `{command}` and open its page."
        raise InputError(f"{_listed(clip, found)}\n{fix if can_pick else 'Crop it to one person.'}")
    return found[0]


def pick_subjects(clip: Clip, numbers: Sequence[int], opener: Opener) -> list[Clip]:
    """Those with the given numbers, as `one_subject` lists them."""
    found = people_clips(clip) if _is_depth(clip) else _all_subjects(clip, opener)
    tracks = {each.track.number: each for each in found if each.track}
    if found and not tracks:
        raise InputError(
            f"{clip} is taken for one person's crop, and has no tracks. Leave out --track, or give "
            "a tracker's output with --tracks."
        )
    if missing := [number for number in numbers if number not in tracks]:
        raise InputError(f"There is no track {missing[0]}. {_listed(clip, found)}")
    return [tracks[number] for number in dict.fromkeys(numbers)]


def times(track: Track, fps: float) -> tuple[float, float]:
    """When a track begins and ends, in seconds."""
    return round(track.frames[0] / fps, 2), round((track.frames[-1] + 1) / fps, 2)


def _listed(scene: Clip, subjects: Sequence[Clip]) -> str:
    lines, (_, columns) = [f"{scene} has {len(subjects)} tracks:"], frame_size(scene)
    fps = None if _is_depth(scene) else frame_rate(scene.path)
    for track in (each.track for each in subjects[:_SHOWN] if each.track):
        left, _, width, height = track.boxes[0]
        third = int(np.clip(3 * (left + width / 2) / columns, 0, 2))
        side = ("on the left", "in the middle", "on the right")[third]
        span = f"frames {track.frames[0] + 1} to {track.frames[-1] + 1}"
        span = "{:.1f} to {:.1f} s".format(*times(track, fps)) if fps else span
        when = f"{span}, first " * (len(track.frames) > 1)
        lines.append(f"{track.number}: {when}{side} (x={left:.0f}), {height:.0f} pixels tall")
    if len(subjects) > _SHOWN:
        lines.append(f"... and {len(subjects) - _SHOWN} more.")
    return "\n  ".join(lines)
