"""Painted tubes that follow bones, and how a camera sees them.

Lengths are in statures. A body's x is to its side, y is up and z is ahead. A tube is a grid of
points that lie closer than pixels do, so drawing one only takes the nearest point in each pixel.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

STATURE = 170
"""How many pixels tall a person is drawn."""

CANVAS = 224, 128
"""The height and width that one person is drawn on, with their hips in the middle."""

_SPACING = 0.68 / STATURE
_BEND = 0.03  # How far a joint's bend spreads along the limb.
_INDEX_BITS = 20


class Part(IntEnum):
    """What a pixel shows."""

    NOTHING = 0
    HEAD = 1
    CHEST = 2
    BELLY = 3
    ARMS = 4
    THIGHS = 5
    SHINS = 6
    FEET = 7
    BAG = 8


class Bone(NamedTuple):
    """A chain that hangs from `origin`, by (segments, 3, 3) `turns` that change at `joints`."""

    origin: np.ndarray
    turns: np.ndarray
    joints: tuple[float, ...] = ()

    def at(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 3) positions and (n, 3, 3) turns at distances `along` the chain."""
        places = self.origin - along[:, None] * self.turns[0, :, 1]
        turns = np.repeat(self.turns[:1], len(along), axis=0)
        for joint, change in zip(self.joints, np.diff(self.turns, axis=0), strict=True):
            past = (along - joint) / _BEND
            places -= _BEND * np.logaddexp(0, past)[:, None] * change[:, 1]
            turns += (1 / (1 + np.exp(-past)))[:, None, None] * change
        return places, turns


class Tube:
    """A surface of rings around a bone, to be painted. Its front is the middle column.

    Args:
        bone: The name of the bone that it follows.
        profile: Rows of distance down the bone, half width, half depth and shift ahead.
        part: What it is labelled as. Setting `parts` to `NOTHING` cuts holes.
        squareness: 2 gives ellipses, and more gives boxes.
        aside: Its shift to the side.
        creases: How strongly it folds; 0 for skin.
        hangs_from: The distance below which striding legs push it open, as they do a skirt.
    """

    def __init__(
        self,
        bone: str,
        profile: ArrayLike,
        part: Part,
        squareness: float = 2,
        aside: float = 0,
        creases: float = 1,
        hangs_from: float = np.inf,
    ) -> None:
        knots = np.array(profile, float)
        steps = np.hypot(np.diff(knots[:, 0]), np.abs(np.diff(knots[:, 1:3], axis=0)).max(axis=1))
        arc = np.append(0, steps.cumsum())
        rows = np.arange(0, arc[-1], _SPACING)
        self.along, *self._sizes = (np.interp(rows, arc, column) for column in knots.T)
        columns = int(np.pi * squareness**0.3 * 1.75 * knots[:, 1:3].max() / _SPACING)
        self.angle = np.linspace(-np.pi, np.pi, columns)
        ring = np.array([np.sin(self.angle), np.cos(self.angle)])
        ring /= np.linalg.norm(ring, squareness, axis=0)
        self._ring = np.vstack([ring, np.ones(columns)]).astype(np.float32)
        self.bone, self._aside = bone, aside
        self._hanging = (self.along - hangs_from).clip(0)
        self.across = self._sizes[0][:, None] * ring[0]
        self.paint = np.zeros((len(rows), columns, 3), np.float32)
        self.parts = np.full(self.across.shape, part, np.uint8)
        self.creases = np.full(self.across.shape, creases, np.float32)

    def band(self, start: float, stop: float = np.inf) -> np.ndarray:
        """A mask of the points between two distances down the bone."""
        rows = (self.along >= start) & (self.along < stop)
        return np.broadcast_to(rows[:, None], self.across.shape)

    def facing(self, angle: float, reach: float) -> np.ndarray:
        """A mask of the points within `reach` radians of `angle`, where 0 is the front."""
        return np.broadcast_to(np.cos(self.angle - angle) > np.cos(reach), self.across.shape)

    def cover(self, swatch: np.ndarray) -> None:
        """Paints all of it with a swatch, which repeats if it is too small."""
        rows, columns = (np.arange(side) for side in self.across.shape)
        self.paint[:] = swatch.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")

    def points(self, bone: Bone, stride: float) -> np.ndarray:
        """(3, points), where `stride` is the sine of the legs' angle from upright."""
        places, turns = bone.at(self.along)
        width, depth, ahead = (size[:, None] for size in self._sizes)
        side, front = turns[:, :, 0], turns[:, :, 2]
        depth = depth + stride * self._hanging[:, None]
        axes = np.array([width * side, depth * front, places + ahead * front + self._aside * side])
        return (axes.T.reshape(-1, 3).astype(np.float32) @ self._ring).reshape(3, -1)


class Sight(NamedTuple):
    """What a camera sees of a figure: a row for each pixel that it covers.

    Attributes:
        pixels: Flat indices into `CANVAS`.
        colours: (n, 3), unlit.
        parts: Each pixel's `Part`.
        normals: (n, 3), with z towards the camera.
        depths: Distances from the camera, up to a constant.
        texels: (n, 2) rows and columns on the tubes.
        creases: How strongly each pixel's surface folds.
    """

    pixels: np.ndarray
    colours: np.ndarray
    parts: np.ndarray
    normals: np.ndarray
    depths: np.ndarray
    texels: np.ndarray
    creases: np.ndarray


class Figure:
    """The painted tubes of one person."""

    def __init__(self, tubes: Sequence[Tube]) -> None:
        self._tubes = tubes
        self._colours = np.concatenate([tube.paint.reshape(-1, 3) for tube in tubes])
        self._parts = np.concatenate([tube.parts.ravel() for tube in tubes])
        self._creases = np.concatenate([tube.creases.ravel() for tube in tubes])
        self._columns = np.array([tube.parts.shape[1] for tube in tubes])
        self._starts = np.cumsum([0, *(tube.parts.size for tube in tubes)])
        self._solid = np.flatnonzero(self._parts)

    def seen(self, bones: Mapping[str, Bone], stride: float) -> Sight:
        """The figure on `bones`, from far away along +z."""
        points = np.hstack([tube.points(bones[tube.bone], stride) for tube in self._tubes])
        x, y, z = points.take(self._solid, axis=1)
        rows = (CANVAS[0] / 2 - STATURE * y).astype(np.int32).clip(0, CANVAS[0] - 1)
        columns = (CANVAS[1] / 2 + STATURE * x).astype(np.int32).clip(0, CANVAS[1] - 1)
        # Depth fills the high bits and the point's index the low, so one minimum finds both.
        empty = np.iinfo(np.int64).max
        nearest = np.full(CANVAS[0] * CANVAS[1], empty)
        keys = (4096 * (2 - z)).astype(np.int64) << _INDEX_BITS | self._solid
        np.minimum.at(nearest, rows * CANVAS[1] + columns, keys)
        pixels = np.flatnonzero(nearest != empty)
        index = nearest[pixels] & (2**_INDEX_BITS - 1)

        tube = self._starts.searchsorted(index, "right") - 1
        width = self._columns[tube]
        here, beside, above = (points[:, index - step].T for step in (0, 1, width))
        normals = np.cross(beside - here, above - here)
        normals /= np.copysign(np.linalg.norm(normals, axis=1) + 1e-12, normals[:, 2])[:, None]
        texels = np.column_stack(np.divmod(index - self._starts[tube], width)) + 37 * tube[:, None]
        colours, parts, creases = self._colours[index], self._parts[index], self._creases[index]
        return Sight(pixels, colours, parts, normals, -here[:, 2], texels, creases)
