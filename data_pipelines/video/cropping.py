"""Cutting a person's box out of a frame, at the model's size."""

import cv2
import numpy as np

from data_pipelines.records import Box

_GREY = 116
"""About the mean of ImageNet, which a trunk sees as nothing."""


def whole(frame: np.ndarray) -> Box:
    """The box around all of a frame."""
    return 0, 0, frame.shape[1], frame.shape[0]


def crop(frame: np.ndarray, box: Box, height: int, width: int) -> np.ndarray | None:
    """The box's content at `height` × `width`, or None if it lies outside the frame.

    What is outside the frame is grey rather than cut away, so that the head and the feet stay
    at their usual heights.
    """
    rows, target_rows = _overlap(box[1], box[3], frame.shape[0], height)
    columns, target_columns = _overlap(box[0], box[2], frame.shape[1], width)
    result = np.full((height, width, 3), _GREY, np.uint8)
    source, target = frame[rows, columns], result[target_rows, target_columns]
    if not (source.size and target.size):
        return None
    method = cv2.INTER_AREA if len(source) > len(target) else cv2.INTER_LINEAR
    target[:] = cv2.resize(source, (target.shape[1], target.shape[0]), interpolation=method)
    return result


def _overlap(start: float, length: float, limit: int, size: int) -> tuple[slice, slice]:
    """On one axis, the box's part inside the frame, and that part's place in the crop."""
    low, high = (min(max(edge, 0), limit) for edge in (start, start + length))
    first, last = (round(min(max((edge - start) / length, 0), 1) * size) for edge in (low, high))
    return slice(round(low), round(high)), slice(first, last)
