"""Picking people out of one frame of a room."""

from functools import cached_property

import numpy as np

from data_pipelines.depth.body import isolate, without_floor_scraps
from data_pipelines.depth.floor import SOLE, is_clear
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import LIKELY, find_heads, look
from data_pipelines.depth.points import surface
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.scene import Scene
from data_pipelines.depth.top_view import is_largest_object, over
from data_pipelines.records import Box

# All lengths are in metres.
_ANKLE = 0.15  # Below this, the floor's noise would join everything to everything.
_HEADROOM = 0.15  # What is further above a figure is a lamp or the ceiling.
_MARGIN = 0.2  # Around a figure, for its feet and for what fell between its samples.
_LEAST_FIGURE = 0.2  # m². With no head in sight, less than this is not followed.
_SURELY_THEIRS = 2.0  # Log odds that keep a hand whose arm is hidden.
_NOT_THEIRS = -1.0  # Log odds. A point within someone's figure has the benefit of the doubt.


class Sight:
    """One upright frame of a clip whose scene is known, with its index."""

    def __init__(self, frame: Frame, scene: Scene, time: int) -> None:
        self.frame, self.scene, self.time = frame, scene, time

    @cached_property
    def _picture(self) -> Frame:
        return self.frame.pinhole()

    def heads(self) -> list[Portrait]:
        """Whoever may be in view, the likeliest first."""
        scene = self.scene
        if self.time in scene.heads:
            return scene.heads[self.time]
        points = self._picture.coarse().points()
        points = points.compress(is_clear(scene.walls, points), axis=1)
        if scene.has_room:
            points = points.compress(~scene.furniture.holds(scene.floor.upright(points)), axis=1)
        return find_heads(self._picture, points, scene.stance, scene.moments)

    def look(self, place: np.ndarray) -> Portrait:
        """The portrait of what is where a crown is expected, upright on the scene's stance."""
        return look(self._picture, self.scene.stance, place, self.scene.moments)

    def foreground(self, position: np.ndarray | None) -> np.ndarray | None:
        """The upright points of someone who was cut out, and who may be known to be at (x, z)."""
        floor = self.scene.floor
        points = floor.upright(self.frame.points())
        if floor.seen and not self.scene.is_masked:
            points = points.compress(points[1] > SOLE, axis=1)
        body = isolate(points, position)
        return None if body is None else without_floor_scraps(body)

    def box(self, head: Portrait) -> Box | None:
        """The pixels around someone, unless too little of them is there."""
        figure = self._figure(head)
        return None if figure is None else self.frame.box_around(self._to_camera(figure))

    def body(self, head: Portrait) -> np.ndarray | None:
        """Someone's upright points at full resolution, unless too little of them is there."""
        if (figure := self._figure(head)) is None:
            return None
        floor = self.scene.floor
        seen = self.frame.points_around(self._to_camera(figure), margin=_MARGIN)
        points = floor.upright(seen)
        wanted = over(points, figure) & (points[1] < figure[1].max() + _HEADROOM)
        is_own, is_other = head.shares > _NOT_THEIRS, head.shares <= _NOT_THEIRS
        if floor.seen:  # Its plane parts a floor from feet more finely than a portrait does.
            wanted &= points[1] > SOLE
            is_other &= floor.upright(head.points)[1] > 2 * SOLE
        wanted &= head.claims(seen, is_own, is_other)
        wanted &= ~self.scene.furniture.holds(points)
        points = points.compress(wanted, axis=1)
        if not points.size:
            return None
        return points if floor.seen else without_floor_scraps(points)

    def _figure(self, head: Portrait) -> np.ndarray | None:
        """The upright samples of a portrait that are its person."""
        points = self.scene.floor.upright(head.points.compress(head.shares > 0, axis=1))
        is_free = ~self.scene.furniture.holds(points)
        if self.scene.floor.seen:
            is_free &= points[1] > _ANKLE
        points, shares = points.compress(is_free, axis=1), head.shares[head.shares > 0][is_free]
        figure = points.compress(is_largest_object(points) | (shares > _SURELY_THEIRS), axis=1)
        least = _LEAST_FIGURE / 2 if head.odds > LIKELY else _LEAST_FIGURE
        return figure if surface(figure) >= least else None

    def _to_camera(self, points: np.ndarray) -> np.ndarray:
        return self.scene.floor.to_camera(points)
