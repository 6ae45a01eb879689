"""Finding the floor, and turning points so that it is level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from data_pipelines.depth.points import cubes, thin
from data_pipelines.faults import decoding

SOLE = 0.04
"""Metres. Below this, a foot cannot be told from the floor's noise."""

_CELL = 0.1  # Metres between the points that vote for a plane, so that votes measure area.
_PATCH = 0.5  # Metres. Each cube of this side proposes the plane through its points.
_THICKNESS = 0.035  # Metres to either side of a plane.
_LEAST_AREA = 1.2  # m². More than a body's front, or a scrap left by background removal.
_MOST_BENEATH = 0.05  # The share of a scene that may be under its floor: reflections, stairs.
_CAMERA_HEIGHTS = (0.2, 6.0)
_MOST_ROLL = 0.4  # The sine of it.
_TILTS = (-30, 110)


@dataclass(frozen=True)
class Floor:
    """A level plane, as the camera sees it.

    Attributes:
        up: Its unit normal in the camera's axes.
        drop: How far below the camera it is, in metres.
        seen: Whether it is the real floor. If not, it is only a level beneath everything in view.
    """

    up: np.ndarray
    drop: float
    seen: bool = True

    @classmethod
    def beneath(cls, points: np.ndarray, tilt: float) -> Self:
        """The level of the lowest `points`, for a camera that looks `tilt` degrees down."""
        up = np.array([0, np.cos(np.radians(tilt)), -np.sin(np.radians(tilt))])
        return cls(up, -float(np.quantile(up @ points, 0.005)), seen=False)

    @property
    def tilt(self) -> float:
        """How far the camera looks below the horizon, in degrees."""
        return float(np.degrees(np.arctan2(-self.up[2], self.up[1])))

    @property
    def is_plausible(self) -> bool:
        """Whether a camera could be mounted like this over a floor."""
        return bool(_could_be_floor(np.append(self.up, self.drop)))

    @cached_property
    def _rotation(self) -> np.ndarray:
        right = np.array([1, 0, 0]) - self.up[0] * self.up
        right /= np.linalg.norm(right)
        return np.array([right, self.up, np.cross(right, self.up)], np.float32)

    def upright(self, points: np.ndarray) -> np.ndarray:
        """The camera's points with y as the height above this plane."""
        turned = self._rotation @ points
        turned[1] += self.drop
        return turned

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        """Undoes `upright`."""
        return self._rotation.T @ (points - np.array([[0], [self.drop], [0]], np.float32))


def read_floor(files: Sequence[Path]) -> Floor | None:
    """The median of the planes `a, b, c, d` that a tracker wrote. It writes zeros for none."""
    planes = []
    for file in files[:: len(files) // 16 + 1]:
        with decoding(file):
            a, b, c, d = map(float, file.read_text("utf-8-sig").replace(",", " ").split())
        if _CAMERA_HEIGHTS[0] < abs(d) < _CAMERA_HEIGHTS[1] and b:
            # Trackers differ on whether y points up. The camera is above the floor in either case.
            planes.append([a * np.sign(d), abs(b), c * np.sign(d), abs(d)])
    if not planes:
        return None
    plane = np.median(planes, axis=0)
    plane /= np.linalg.norm(plane[:3])
    return Floor(plane[:3], float(plane[3]))


def find_planes(points: np.ndarray) -> list[Floor]:
    """Large planes with nothing behind them: the floor, the walls and the ceiling.

    A wall ahead of a level camera looks just like the floor under an overhead one, so the
    choice of a floor is left to whoever can tell where people stand.
    """
    points = thin(points, _CELL / 2)
    voters, seeds = thin(points, _CELL), _patch_planes(points)
    heights = seeds[:, :3] @ voters + seeds[:, 3:]
    is_outer = (heights < -0.3).mean(axis=1) < 2 * _MOST_BENEATH
    is_level = _could_be_floor(seeds.T)
    planes: list[Floor] = []
    free = np.ones(voters.shape[1], bool)
    # Floors go first, so that a side wall takes none of their points.
    for chosen in (is_outer & is_level, is_outer & ~is_level):
        near = abs(heights[chosen]) < _THICKNESS
        for _ in range(4):
            votes = np.count_nonzero(near & free, axis=1)
            if votes.max(initial=0) * _CELL**2 < _LEAST_AREA / 2:
                break
            members = near[votes.argmax()] & free
            for _ in range(3):
                plane = _fit(voters[:, members])
                height = plane[:3] @ voters + plane[3]
                members = (abs(height) < _THICKNESS) & free
            free &= abs(height) > 4 * _THICKNESS
            is_large = np.count_nonzero(members) * _CELL**2 >= _LEAST_AREA
            if is_large and (height < -0.2).mean() < _MOST_BENEATH:
                planes.append(Floor(plane[:3], float(plane[3])))
    return planes


def is_clear(planes: Sequence[Floor], points: np.ndarray) -> np.ndarray:
    """Which of the camera's points are in front of all `planes`, by more than their noise."""
    normals = np.array([plane.up for plane in planes], np.float32).reshape(-1, 3)
    drops = np.array([plane.drop for plane in planes], np.float32)[:, None]
    return (normals @ points + drops > SOLE).all(axis=0)


def _patch_planes(points: np.ndarray) -> np.ndarray:
    """The planes through the fullest small patches of the scene, as (n, 4)."""
    patch = cubes(points, _PATCH)[0]
    order = np.argsort(patch, kind="stable")
    starts = np.flatnonzero(np.diff(patch[order], prepend=-1))
    counts, ordered = np.diff(starts, append=len(order)), points[:, order].astype(float)
    fullest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= 20), 400)]
    means = (np.add.reduceat(ordered, starts, axis=1) / counts).T[fullest]
    squares = (np.add.reduceat(ordered[:, None] * ordered, starts, axis=2) / counts).T[fullest]
    normals = np.linalg.eigh(squares - means[:, None] * means[..., None])[1][..., 0]
    planes = np.column_stack([normals, -(normals * means).sum(axis=1)])
    return (planes * np.sign(planes[:, 3:])).astype(np.float32)


def _fit(points: np.ndarray) -> np.ndarray:
    """The least-squares plane (a, b, c, d), with the camera on its positive side."""
    mean = points.mean(axis=1, dtype=float)
    centred = points - mean[:, None]
    normal = np.linalg.eigh(centred @ centred.T)[1][:, 0]
    plane = np.append(normal, -normal @ mean)
    return plane if plane[3] > 0 else -plane


def _could_be_floor(plane: np.ndarray) -> np.ndarray:
    """Whether each column (a, b, c, d) could be the floor of a camera that is not on its side."""
    a, b, c, d = plane
    tilt = np.degrees(np.arctan2(-c, b))
    is_below = (d > _CAMERA_HEIGHTS[0]) & (d < _CAMERA_HEIGHTS[1])
    return (abs(a) < _MOST_ROLL) & (tilt > _TILTS[0]) & (tilt < _TILTS[1]) & is_below
