"""Whether another tracker's boxes hold people."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.records import Box, Clip, Track
from data_pipelines.video.reading import read_frames
from data_pipelines.windows import spread
from keras_reid.detection import detector as default
from keras_reid.detection.boxes import overlaps
from keras_reid.detection.crops import around, first_frame, is_scene

logger = logging.getLogger(__name__)

_SAMPLES, _AMONG = 8, 2000
"""Boxes that are checked, and how many of the earliest they are drawn from."""

_HOLDS = 0.4
"""The overlap at which a box holds a detected person."""


def check_boxes(scene: Clip, tracks: Sequence[Track], source: object) -> None:
    """Refuses `source` if a detector finds a person in at most a quarter of its sampled boxes."""
    if not is_scene(first_frame(scene)):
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
    window, placed = around(pixels, box)
    return bool((overlaps(placed[None], default.find_people(window)) >= _HOLDS).any())
