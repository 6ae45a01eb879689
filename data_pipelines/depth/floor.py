"""Finding the floor, and turning points so that it is level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from data_pipelines.depth.points import cubes, thin
from data_pipelines.faults import decoding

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


def find_floors(points: np.ndarray) -> list[Floor]:
    """Large planes with nothing behind them that could be a floor, the least tilted first.

    A wall ahead of a level camera looks just like the floor under an overhead one, so the
    choice is left to whoever can tell where people stand.
    """
    voters = thin(points, _CELL)
    planes = _patch_planes(thin(points, _CELL / 2))
    floors: list[Floor] = []
    free = np.ones(voters.shape[1], bool)
    heights = planes[:, :3] @ voters + planes[:, 3:]
    near = (abs(heights) < _THICKNESS)[(heights < -0.3).mean(axis=1) < 2 * _MOST_BENEATH]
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
        if is_large and _is_plausible(plane) and (height < -0.2).mean() < _MOST_BENEATH:
            floors.append(Floor(plane[:3], float(plane[3])))
    return sorted(floors, key=lambda floor: floor.tilt)


def _patch_planes(points: np.ndarray) -> np.ndarray:
    """The plausible planes through small patches of the scene, as (n, 4)."""
    patch = cubes(points, _PATCH)[0]
    order = np.argsort(patch, kind="stable")
    patches = np.split(points[:, order], np.flatnonzero(np.diff(patch[order])) + 1, axis=1)
    largest = sorted(patches, key=np.size, reverse=True)[:400]
    planes = [_fit(patch) for patch in largest if patch.shape[1] >= 20]
    return np.array(list(filter(_is_plausible, planes)), np.float32).reshape(-1, 4)


def _fit(points: np.ndarray) -> np.ndarray:
    """The least-squares plane (a, b, c, d), with the camera on its positive side."""
    mean = points.mean(axis=1, dtype=float)
    centred = points - mean[:, None]
    normal = np.linalg.eigh(centred @ centred.T)[1][:, 0]
    plane = np.append(normal, -normal @ mean)
    return plane if plane[3] > 0 else -plane


def _is_plausible(plane: np.ndarray) -> bool:
    return (
        abs(plane[0]) < _MOST_ROLL
        and _TILTS[0] < Floor(plane[:3], plane[3]).tilt < _TILTS[1]
        and _CAMERA_HEIGHTS[0] < plane[3] < _CAMERA_HEIGHTS[1]
    )
