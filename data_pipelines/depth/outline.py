"""Which of a frame's pixels are one person's."""

from collections.abc import Callable
from typing import Self

import cv2
import numpy as np

from data_pipelines.depth.floor import SOLE, is_clear
from data_pipelines.depth.frame import FAR, NEAR, Frame
from data_pipelines.depth.heads import LIKELY
from data_pipelines.depth.points import surface
from data_pipelines.depth.portraits import SHAPE, Portrait, Samples
from data_pipelines.depth.scene import Scene
from data_pipelines.depth.top_view import is_largest_object, over
from data_pipelines.records import Box

# All lengths are in metres.
_ANKLE = 0.15  # Below this, the floor's noise would join everything to everything.
_SHIN = 0.27  # What reaches below this may stand on the floor.
_HEADROOM = 0.15  # What is further above a figure is a lamp or the ceiling.
_MARGIN = 0.07  # Around someone's samples, for what fell between them.
_SLACK = 0.1  # A pixel that is further in depth from all of theirs beside it is not theirs.
_JUMP = 0.12  # Neighbouring samples that differ less in depth are on one surface.
_LEAST_FIGURE = 0.2  # m². With no head in sight, less than this is not followed.

# These are log odds that a sample is theirs.
_SURELY = 2.0  # It keeps a hand whose arm is hidden.
_DOUBT = -1.0  # A sample within someone's figure has the benefit of it.
_HARDLY = -4.0  # What hangs from them is theirs, unless it averages less.

_LEAST_HOLD, _MOST_HUNG = 20, 250  # Samples, of 10 cm² each.
_CORNERS = np.array([[0], [1], [SHAPE[1]], [SHAPE[1] + 1]])


class Outline:
    """The samples that are a person's, and those that are surely something else."""

    def __init__(self, samples: Samples, own: np.ndarray, other: np.ndarray) -> None:
        self._samples, self._own, self._other = samples, own, other

    @classmethod
    def of(cls, head: Portrait, scene: Scene) -> Self | None:
        """What the network and the scene together make of a portrait, unless that is too little."""
        points = scene.floor.upright(head.points)
        heights = points[1] if scene.floor.seen else np.full_like(points[1], np.inf)
        is_free = (head.depth.ravel() > 0) & ~scene.furniture.holds(points)
        is_raised = is_free & (heights > _ANKLE)
        hangs = _hangs(head, is_raised & is_clear(scene.walls, head.points), heights)
        shares = np.where(hangs, np.inf, head.shares)
        chosen = is_raised & (shares > 0)
        figure = points.compress(chosen, axis=1)
        figure = figure.compress(is_largest_object(figure) | (shares[chosen] > _SURELY), axis=1)
        if surface(figure) < (_LEAST_FIGURE / 2 if head.odds > LIKELY else _LEAST_FIGURE):
            return None
        own = is_free & (shares > _DOUBT) & (heights > SOLE)
        own &= over(points, figure) & (points[1] < figure[1].max() + _HEADROOM)
        # The floor's plane parts it from feet more finely than samples do.
        return cls(head, own, ~own & ~np.isnan(shares) & (heights > 2 * SOLE))

    def box(self, frame: Frame, margin: float = 0.03) -> Box:
        """The pixels within `margin` metres of their samples."""
        return frame.box_around(self._samples.points.compress(self._own, axis=1), margin)

    def points(self, frame: Frame) -> np.ndarray:
        """Their points at full resolution, in the camera's axes."""
        part = frame.within(self.box(frame, _MARGIN))
        return part.select(self.claims(part))

    def claims(self, frame: Frame) -> np.ndarray:
        """Which pixels are beside their samples, and about as far away.

        A pixel that has something else among its four samples goes to the nearest in depth.
        """
        grid, own = self._samples.depth, self._own.reshape(SHAPE)
        near = _around(np.where(own, grid, FAR), 4, cv2.erode) - _SLACK
        far = _around(np.where(own, grid, 0), 4, cv2.dilate) + _SLACK
        is_mixed = _around(self._other.reshape(SHAPE).view(np.uint8), 2, cv2.dilate).view(bool)
        cells, depth = self._samples.cells(frame), frame.depth * np.float32(frame.scale)
        claimed = (depth > near.clip(NEAR).take(cells)) & (depth < far.take(cells))
        disputed = np.flatnonzero(claimed & is_mixed.take(cells))
        corners = cells.take(disputed) + _CORNERS
        gaps, is_other = abs(grid.take(corners) - depth.take(disputed)), self._other.take(corners)
        least = (np.where(side, gaps, np.inf).min(axis=0) for side in (~is_other, is_other))
        claimed.ravel()[disputed] = np.less_equal(*least)
        return claimed


def _hangs(head: Portrait, is_free: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Which samples go on from someone's own without a break, and are held up by nothing else.

    The network often stops short of an outstretched hand, and of what is carried.
    """
    is_own, whole = head.shares > 0, surfaces(head.depth, is_free)
    is_held = np.bincount(whole, is_own) > _LEAST_HOLD
    pieces = surfaces(head.depth, is_free & ~is_own & is_held[whole])
    shares = np.where(np.isnan(head.shares), _HARDLY + 1, head.shares)  # It was not asked.
    sizes, odds = np.bincount(pieces), np.bincount(pieces, shares)
    is_grounded = np.bincount(pieces, heights < _SHIN) > 0
    return ((sizes < _MOST_HUNG) & (odds > _HARDLY * sizes) & ~is_grounded)[pieces] & (pieces > 0)


def surfaces(depth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each sample of a grid in turn, its unbroken surface among the `chosen`, or else 0."""
    chosen = chosen.reshape(depth.shape)
    # Between each two samples lies a cell that says whether they are joined.
    joints = np.zeros(2 * np.array(depth.shape) - 1, np.uint8)
    joints[::2, ::2] = chosen
    joints[1::2, ::2] = chosen[1:] & chosen[:-1] & (abs(np.diff(depth, axis=0)) < _JUMP)
    joints[::2, 1::2] = chosen[:, 1:] & chosen[:, :-1] & (abs(np.diff(depth, axis=1)) < _JUMP)
    return cv2.connectedComponents(joints, connectivity=4)[1][::2, ::2].ravel()


def _around(values: np.ndarray, side: int, pick: Callable[..., np.ndarray]) -> np.ndarray:
    """The least or the most in the square of samples around each cell's middle."""
    return pick(values, np.ones((side, side), np.uint8), anchor=(side // 2 - 1,) * 2)
