"""Picking people out of one frame of a room."""

from functools import cached_property

import numpy as np

from data_pipelines.depth.body import isolate, without_floor_scraps
from data_pipelines.depth.floor import SOLE, is_clear
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import find_heads, look
from data_pipelines.depth.outline import Outline
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.scene import Scene
from data_pipelines.records import Box


class Sight:
    """One upright frame of a clip whose scene is known, with its index."""

    def __init__(self, frame: Frame, scene: Scene, time: int) -> None:
        self.frame, self.scene, self.time = frame, scene, time
        self._outlines: dict[Portrait, Outline | None] = {}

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
        return outline.box(self.frame) if (outline := self._outline(head)) else None

    def body(self, head: Portrait, masked: Frame | None = None) -> np.ndarray | None:
        """Someone's upright points in the frame, or in a `masked` copy, unless they are too few."""
        if not (outline := self._outline(head)):
            return None
        floor = self.scene.floor
        points = floor.upright(outline.points(masked or self.frame))
        if floor.seen:
            points = points.compress(points[1] > SOLE, axis=1)
        if not points.size:
            return None
        return points if floor.seen else without_floor_scraps(points)

    def _outline(self, head: Portrait) -> Outline | None:
        if head not in self._outlines:
            self._outlines[head] = Outline.of(head, self.scene)
        return self._outlines[head]
