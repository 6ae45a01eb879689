"""Whether a picture needs a detector at all, and whether others' boxes hold people."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from data_pipelines.contents import clip_kind, frame_size
from data_pipelines.errors import InputError
from data_pipelines.records import Box, Clip, Track
from data_pipelines.video.cropping import crop
from data_pipelines.video.reading import read_frames
from data_pipelines.windows import spread
from keras_reid.detection import detector as default
from keras_reid.detection.boxes import overlaps

logger = logging.getLogger(__name__)

_SAMPLES, _AMONG = 8, 2000
"""Boxes that are checked, and how many of the earliest they are drawn from."""

_WINDOW, _AROUND = 256, 2.0
"""Each is searched for in a square of so many pixels, which is so many times its longer side."""

_HOLDS = 0.4
"""The overlap at which a box holds a detected person."""


def is_scene(clip: Clip) -> bool:
    """Whether a colour clip has a camera's shape rather than a cropped person's.

    A crop is narrow, or small. One that cannot be read is reported by whoever reads it next.
    """
    try:
        if clip.track or clip_kind(clip) != "video":
            return False
        height, width = frame_size(clip)
    except InputError:
        return False
    is_wide, is_upright_video = height < 1.4 * width, width >= 360 and height < 2 * width
    return width >= 240 and (is_wide or is_upright_video)


def check_boxes(scene: Clip, tracks: Sequence[Track], source: object) -> None:
    """Refuses `source` if a detector finds a person in at most a quarter of its sampled boxes."""
    if not is_scene(scene):
        return
    boxes = [row for x in tracks for row in zip(x.frames[:_AMONG], x.boxes, strict=False)]
    boxes, wanted = sorted(boxes)[:_AMONG], defaultdict(list)
    for frame, box in (boxes[at] for at in spread(len(boxes), _SAMPLES)):
        wanted[frame].append(box)
    try:
        frames = enumerate(islice(read_frames(scene, is_scene=True), max(wanted) + 1))
        held = [_holds(pixels, box) for frame, pixels in frames for box in wanted.get(frame, ())]
    except InputError as error:
        logger.warning("Could not check that the boxes of %s hold people. %s", source, error)
        return
    if held and 4 * sum(held) <= len(held):
        raise InputError(
            f"The boxes of {source} do not hold people: a detector found one in {sum(held)} of "
            f"{len(held)}. Check that they were made from {scene}, at this size and from its first "
            "frame. If they are right, give --class any."
        )


def _holds(pixels: np.ndarray, box: Box) -> bool:
    left, top, width, height = box
    side = _AROUND * max(width, height)
    corner = left + (width - side) / 2, top + (height - side) / 2
    if (window := crop(pixels, (*corner, side, side), _WINDOW, _WINDOW)) is None:
        return False
    placed = (np.array([box]) - (*corner, 0, 0)) * _WINDOW / side
    return bool((overlaps(placed, default.find_people(window)) >= _HOLDS).any())
