"""Geometry of boxes, as rows that begin with left, top, width and height."""

import numpy as np

_SAME = 0.6
"""The overlap above which two detections are one person."""

_EDGE = 0.01
"""The share of a picture's side within which a box reaches its edge."""

_FROM_BEHIND = 0.5
"""The share of a box that its person leaves open."""

_SHAPE, _AT_SIDE = 0.4, 0.85
"""A whole person's width over their height, and the most of one that a box at the side shows."""


def shared_areas(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(one, other): the area that each two boxes have in common."""
    low = np.maximum(one[:, None, :2], other[:, :2])
    high = np.minimum((one[:, :2] + one[:, 2:4])[:, None], other[:, :2] + other[:, 2:4])
    return (high - low).clip(0).prod(axis=-1)


def areas(boxes: np.ndarray) -> np.ndarray:
    """Each box's area."""
    return boxes[:, 2] * boxes[:, 3]


def centres(boxes: np.ndarray) -> np.ndarray:
    """Each box's middle."""
    return boxes[..., :2] + boxes[..., 2:4] / 2


def cut_sides(boxes: np.ndarray, size: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each box reaches a picture's left and top, and its right and bottom."""
    low, high = boxes[..., :2] / size, (boxes[..., :2] + boxes[..., 2:4]) / size
    return low < _EDGE, high > 1 - _EDGE


def overlaps(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(one, other): intersection over union."""
    shared = shared_areas(one, other)
    return shared / (areas(one)[:, None] + areas(other) - shared).clip(1e-9)


def distinct(detections: np.ndarray) -> np.ndarray:
    """The detections that do not repeat a more confident one, most confident first."""
    ranked = detections[np.argsort(-detections[:, 4], kind="stable")]
    repeats, kept = overlaps(ranked, ranked) > _SAME, np.zeros(len(ranked), bool)
    for index in range(len(ranked)):
        kept[index] = not repeats[index, kept].any()
    return ranked[kept]


def purities(boxes: np.ndarray) -> np.ndarray:
    """The share of each box that is its own person's. Whoever stands lower stands in front."""
    shared, feet = shared_areas(boxes, boxes), boxes[:, 1] + boxes[:, 3]
    np.fill_diagonal(shared, 0)
    shared[feet < (feet - boxes[:, 3] / 20)[:, None]] *= _FROM_BEHIND
    return (1 - shared.sum(axis=1) / areas(boxes)).clip(0, 1)


def shares_in_view(boxes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The share of each person that the others, and the sides of a picture, leave in view."""
    shares, is_cut = purities(boxes), np.any(cut_sides(boxes, size), axis=0)[:, 0]
    shares[is_cut] *= (boxes[is_cut, 2] / boxes[is_cut, 3] / _SHAPE).clip(0, _AT_SIDE)
    return shares
