"""Whether a clip is a scene or one person's crop, and whether a crop holds anyone."""

from itertools import islice

import cv2
import numpy as np

from data_pipelines.contents import clip_kind
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.video.cropping import crop, whole
from data_pipelines.video.reading import read_frames
from keras_reid.detection import detector as default

_UPRIGHT = 1.4
"""Height over width, from which a picture could be a person's box."""

_CONTRAST = 0.2
"""The log ratio by which something in a band of a crop differs from both of its sides."""

_LEAST_HEIGHT, _BLANK = 40, 8
_FILLS = 0.4
"""The share of a picture that a box covers, from which the picture is that person's crop."""

_SAMPLES, _APART = 3, 10
_WINDOW, _AROUND = 256, 1.6


def first_frame(clip: Clip) -> np.ndarray | None:
    """Of a colour clip without a track. What cannot be read is reported by whoever reads next."""
    try:
        return None if clip.track or clip_kind(clip) != "video" else next(read_frames(clip, True))
    except InputError:
        return None


def is_scene(frame: np.ndarray | None) -> bool:
    """Whether a frame has a camera's shape. A crop is narrow, or small."""
    height, width = (0, 0) if frame is None else frame.shape[:2]
    is_upright_video = width >= 360 and height < 2 * width
    return width >= 240 and (height < _UPRIGHT * width or is_upright_video)


def is_doubtful(frame: np.ndarray) -> bool:
    """Whether nothing stands out in a crop, though it is neither blank nor too small to search."""
    cells = np.log(cv2.resize(frame, (10, 8), interpolation=cv2.INTER_AREA) + 8.0)
    left, right = (np.abs(cells - cells[:, [side]]).max(axis=2) for side in (0, -1))
    stands_out = np.quantile(np.minimum(left, right).max(axis=1), 1 / 3) > _CONTRAST
    return not stands_out and len(frame) >= _LEAST_HEIGHT and np.ptp(frame, (0, 1)).max() > _BLANK


def is_empty(clip: Clip) -> bool:
    """Whether some frames of a crop are all doubtful, and the detector sees nobody in any."""
    frames = _samples(clip)
    return bool(frames) and all(map(is_doubtful, frames)) and not any(map(len, map(_sizes, frames)))


def is_large_crop(clip: Clip, first: np.ndarray) -> bool:
    """Whether one person fills a clip that has a camera's shape, so that it needs no cropping."""
    height, width, _ = first.shape

    def is_filled(frame: np.ndarray) -> bool:
        sizes = _sizes(frame).clip(0, (width, height))
        # A whole person is cut out of a squat picture, which would pass for half of one.
        is_kept = (height >= _UPRIGHT * width) | (sizes[:, 1] < 2 * sizes[:, 0])
        return bool((is_kept & (sizes.prod(axis=1) >= _FILLS * height * width)).any())

    return height >= width and all(map(is_filled, _samples(clip)))


def _samples(clip: Clip) -> list[np.ndarray]:
    try:
        return list(islice(read_frames(clip, True), 0, _SAMPLES * _APART, _APART))
    except InputError:
        return []


def _sizes(frame: np.ndarray) -> np.ndarray:
    """The width and height of everyone whom the detector finds in a small copy of a frame."""
    window, placed = around(frame, whole(frame))
    return default.find_people(window)[:, 2:4] * len(frame) / placed[3]


def around(frame: np.ndarray, box: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A small square picture for the detector with a box in its middle, and the box within it."""
    left, top, width, height = box
    side = _AROUND * max(width, height)
    corner = left + (width - side) / 2, top + (height - side) / 2
    window = crop(frame, (*corner, side, side), _WINDOW, _WINDOW)
    placed = np.subtract(box, (*corner, 0, 0)) * _WINDOW / side
    return np.zeros((_WINDOW, _WINDOW, 3), np.uint8) if window is None else window, placed
