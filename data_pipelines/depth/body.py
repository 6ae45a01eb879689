"""Cleaning up points that are mostly one person."""

import numpy as np

from data_pipelines.depth.centring import lowest_height
from data_pipelines.depth.floor import SOLE
from data_pipelines.depth.points import clusters, surface
from data_pipelines.depth.top_view import distance_to, over

# All lengths are in metres.
_GAP = 0.08  # Empty space that can part two objects.
_REACH = 0.6  # A detached hand or foot lies this close to the rest of the body.
# Nothing this far from the middle of the points is looked at. Depth is bounded more tightly, since
# time-of-flight cameras leave a trail of points from a silhouette's edge to the wall behind it.
_HORIZON = np.array([[3.0], [3.0], [1.4]], np.float32)
_SPECK = 0.005  # The share of the body's points below which a fragment is noise.
_LEAST_SURFACE = 0.1  # m². A head and shoulders cover more.
_LARGEST_LIMB = 0.2  # As a share of the body's points.
_TRUNK = 0.4
_SHIN = 0.25
_LEAST_SCRAP = 0.15  # m². Feet that stick out cover less.


def isolate(points: np.ndarray, position: np.ndarray | None) -> np.ndarray | None:
    """The largest object, with its detached limbs, or None if it is too small for a person.

    Objects at `position` (x, z), where a person is known to be, come before all others.
    """
    if not points.size:
        return None
    if (np.ptp(points, axis=1, keepdims=True) > _HORIZON).any():
        middle = np.median(points, axis=1, keepdims=True)
        points = points.compress((abs(points - middle) < _HORIZON).all(axis=0), axis=1)
        if not points.size:
            return None
    labels = clusters(points, _GAP)
    sizes = np.bincount(labels)
    main = sizes.argmax()
    if position is not None and len(sizes) > 1:
        there = np.bincount(labels[distance_to(points, position) < _TRUNK], minlength=len(sizes))
        main = np.lexsort([sizes, there > _SPECK * sizes.max()])[-1]
    body = points if len(sizes) == 1 else points.compress(labels == main, axis=1)
    if surface(body) < _LEAST_SURFACE:
        return None
    low, high = body.min(axis=1), body.max(axis=1)
    keep = sizes >= _SPECK * sizes[main]
    for label in np.flatnonzero(keep):
        if label != main:
            middle = points.compress(labels == label, axis=1).mean(axis=1)
            gap = np.maximum(low - middle, middle - high)
            is_furniture = sizes[label] > _LARGEST_LIMB * sizes[main] and gap[0] > 2 * _GAP
            keep[label] = gap.max() < _REACH and not is_furniture
    return body if keep.sum() == 1 else points.compress(keep[labels], axis=1)


def without_floor_scraps(body: np.ndarray) -> np.ndarray:
    """Removes the floor that background removal left around the feet of someone upright."""
    height = body[1] - lowest_height(body)
    low = height < _SHIN
    if height.max() < 4 * _SHIN:
        return body
    scrap = np.zeros_like(low)
    scrap[low] = ~over(body.compress(low, axis=1), body.compress(~low & (height < 0.7), axis=1))
    if surface(body.compress(scrap, axis=1)) < _LEAST_SCRAP:
        return body
    # The scrap gives the floor's slope, and with it the part that lies between the feet.
    offsets = body - body.compress(scrap, axis=1).mean(axis=1, keepdims=True)
    slope = np.linalg.lstsq(offsets[::2, scrap].T, offsets[1, scrap], rcond=0.05)[0]
    return body.compress(~(scrap | low & (offsets[1] - slope @ offsets[::2] < SOLE)), axis=1)
