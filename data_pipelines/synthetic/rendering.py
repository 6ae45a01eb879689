"""Ray casting of bodies and rooms to depth and colour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from data_pipelines.depth.camera import Camera
from data_pipelines.synthetic.walker import Ellipsoids

Box = tuple[tuple[float, float, float], tuple[float, float, float]]
"""The lowest and highest corners of an axis-aligned box."""

ROOM: tuple[Box, ...] = (
    ((-9, -1, -9), (9, 0, 9)),  # Floor.
    ((-9, 0, 5.5), (9, 3, 6)),  # Back wall.
    ((-3, 0, -1), (-2.5, 3, 6)),  # Left wall.
    ((2.5, 0, -1), (3, 3, 6)),  # Right wall.
    ((1.3, 0, 3.2), (2.1, 0.75, 4.4)),  # Desk.
    ((-2.1, 0, 4.6), (-1.3, 1.8, 5.1)),  # Cupboard.
)


class Solid(NamedTuple):
    """A unit ball, cube or upright cylinder at `centre`, with its semi-axes as `axes`' columns."""

    shape: Literal["ball", "box", "rod"]
    centre: np.ndarray
    axes: np.ndarray


@dataclass(frozen=True)
class View:
    """A camera above the world's origin that looks along +z.

    Attributes:
        size: The picture's height and width.
        focal: Focal length in pixels.
        height: Metres above the floor.
        tilt: Radians below the horizon; π/2 looks straight down.
        roll: Radians about the line of sight.
    """

    size: tuple[int, int]
    focal: float
    height: float = 1.0
    tilt: float = 0.0
    roll: float = 0.0

    @property
    def camera(self) -> Camera:
        """The intrinsics of `render_depth`'s pictures."""
        cy, cx = ((side - 1) / 2 for side in self.size)
        return Camera(fx=self.focal, fy=self.focal, cx=cx, cy=cy, depth_scale=0.001)

    @cached_property
    def rotation(self) -> np.ndarray:
        """Turns the world's directions into the camera's: x right, y up, z away."""
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        tilt = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ tilt

    @cached_property
    def rays(self) -> np.ndarray:
        """Each pixel's (height, width, 3) direction from the camera, with z = 1."""
        rows, columns = np.indices(self.size)
        x, y = (columns - self.camera.cx) / self.focal, (self.camera.cy - rows) / self.focal
        return np.dstack([x, y, np.ones_like(x)])


def render_boxes(view: View, boxes: Sequence[Box] = ROOM) -> np.ndarray:
    """The distance in metres along z to the nearest box, and infinity where there is none."""
    depth = np.full(view.size, np.inf)
    rays = np.moveaxis(view.rays @ view.rotation + 1e-12, 2, 0)
    for box in boxes:
        low, high = (np.array(box) - [0, view.height, 0])[..., None, None] / rays
        enter, leave = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
        np.minimum(depth, enter, out=depth, where=(enter > 0) & (enter < leave))
    return depth


def render_solids(view: View, solids: Sequence[Solid]) -> np.ndarray:
    """The distance in metres along z to the nearest solid, and infinity where there is none."""
    depth = np.full(view.size, np.inf, np.float32)
    if not solids:
        return depth
    shapes, centres, axes = map(np.array, zip(*solids, strict=True))
    rays = np.moveaxis(view.rays, 2, 0).astype(np.float32)
    for part, window, to_unit, centre in _windows(view, centres, axes, norm=1):
        local = np.tensordot(to_unit.astype(np.float32), rays[:, *window], 1) + np.float32(1e-9)
        curved = {"ball": [0, 1, 2], "rod": [0, 2], "box": []}[shapes[part]]
        enter, leave = np.zeros_like(local[0]), np.full_like(local[0], np.inf)
        for axis in {0, 1, 2} - {*curved}:
            low, high = (float(centre[axis] + side) / local[axis] for side in (-1, 1))
            enter, leave = np.fmax(enter, np.fmin(low, high)), np.fmin(leave, np.fmax(low, high))
        if curved:
            square = np.square(local[curved]).sum(axis=0, dtype=float)
            along = np.tensordot(centre[curved], local[curved], 1) / square
            half = np.sqrt((along**2 - (centre[curved] @ centre[curved] - 1) / square).clip(0))
            enter, leave = np.fmax(enter, along - half), np.fmin(leave, along + half)
        np.fmin(depth[window], enter, out=depth[window], where=(enter > 0) & (enter < leave))
    return depth


def render_depth(
    view: View,
    bodies: Sequence[Ellipsoids],
    rng: np.random.Generator,
    background: np.ndarray | None = None,
) -> np.ndarray:
    """A 16-bit picture in millimetres, over `render_boxes`'s `background` or over nothing."""
    depth = np.full(view.size, np.inf) if background is None else background.copy()
    for body in bodies:
        for _, window, distance, _ in _hits(view, body):
            np.fmin(depth[window], distance, out=depth[window])
    seen = depth < 8
    z = depth[seen]
    picture = np.zeros(view.size, np.uint16)
    # Triangulating cameras measure disparity, so their noise grows with the square of distance.
    picture[seen] = np.rint(1000 * z + 0.7 * z**2 * rng.standard_normal(len(z)))
    return picture


def render_colour(view: View, body: Ellipsoids, background: np.ndarray) -> np.ndarray:
    """The body, lit from the camera, over a copy of `background`. RGB in [0, 1]."""
    picture, depth = background.copy(), np.full(view.size, np.inf)
    for part, window, distance, facing in _hits(view, body):
        front = distance < depth[window]
        depth[window][front] = distance[front]
        picture[window][front] = np.outer(0.55 + 0.45 * facing[front], body.colours[part])
    return picture


def _hits(
    view: View, body: Ellipsoids
) -> Iterator[tuple[int, tuple[slice, slice], np.ndarray, np.ndarray]]:
    """Yields each part's window of pixels, their depth (NaN on a miss) and how square they hit."""
    for part, window, to_sphere, centre in _windows(view, body.centres, body.axes, norm=2):
        rays = view.rays[window] @ to_sphere.T
        square = np.einsum("hwc,hwc->hw", rays, rays)
        along = rays @ centre / square
        chord = along**2 - (centre @ centre - 1) / square
        half = np.sqrt(np.where((chord > 0) & (along > 0), chord, np.nan))
        yield part, window, along - half, half * np.sqrt(square)


def _windows(
    view: View, centres: np.ndarray, axes: np.ndarray, norm: int
) -> Iterator[tuple[int, tuple[slice, slice], np.ndarray, np.ndarray]]:
    """Yields each part's pixels, the matrix that makes it a unit shape, and its centre then.

    The `norm` of the semi-axes bounds the part: 2 for a ball, and 1 for a cube.
    """
    centres = (centres - [0, view.height, 0]) @ view.rotation.T
    axes = view.rotation @ axes
    corners = centres + np.multiply.outer([-1, 1], np.linalg.norm(axes, norm, axis=2))
    slopes = corners[:, None, :, 1::-1] / corners[None, :, :, 2:].clip(0.1)
    pixels = (slopes * [-view.focal, view.focal] + np.divide(view.size, 2)).reshape(4, -1, 2)
    starts, stops = pixels.min(axis=0).clip(0).astype(int), (pixels.max(axis=0) + 1).clip(0)
    for part, to_unit in enumerate(np.linalg.inv(axes)):
        window = np.s_[starts[part, 0] : int(stops[part, 0]), starts[part, 1] : int(stops[part, 1])]
        if view.rays[window].size:
            yield part, window, to_unit, to_unit @ centres[part]
