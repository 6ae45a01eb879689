"""Random changes of viewpoint, posture and sensor, applied to a window of points."""

from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from data_pipelines.depth.posture import crouch, features, rotation, shuffle
from data_pipelines.preparation import Augmentation, Preparation, Prepared

_MILLIMETRES = 1000


class DepthAugmentation(Augmentation):
    """Each change is drawn once for the whole window. Angles are degrees, lengths metres.

    Attributes:
        frame_stride: Every n-th frame is taken, with n up to this.
        mirror: Whether half the windows are mirrored.
        yaw: The largest turn about the vertical.
        lean: The largest tilt of the whole body, forwards or sideways.
        posture: How far the legs, trunk and head are moved; 1 is an everyday range.
        crouch: The chance that the body is folded at the knees and hips.
        scale: The largest relative change of size. Size is identity, so keep it small.
        shift: The largest move along x, y and z.
        noise: The largest standard deviation of each point's own error.
        thin: The largest share of points that is dropped, as distance would.
        erase: The most boxes that are cut out of the front view.
        copies: How many perturbed windows of each clip a closed-form fit sees beside it.
    """

    kind: Literal["depth"] = "depth"
    frame_stride: PositiveInt = 1
    mirror: bool = False
    yaw: NonNegativeFloat = 0.0
    lean: NonNegativeFloat = 0.0
    posture: NonNegativeFloat = 0.0
    crouch: float = Field(0.0, ge=0, le=1)
    scale: float = Field(0.0, ge=0, lt=1)
    shift: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0, 0.0)
    noise: NonNegativeFloat = 0.0
    thin: float = Field(0.0, ge=0, lt=1)
    erase: NonNegativeInt = 0
    copies: int = Field(0, ge=0, le=16)

    def __call__(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> Prepared:
        points = self._window(prepared, preparation, rng)
        kept = _draws("random", len(points), rng) >= rng.uniform(0, self.thin)
        columns = np.ascontiguousarray(_keep(points, kept).T)
        rows = features(columns[1:] / np.float32(_MILLIMETRES))
        posture, middle = shuffle(self.posture, rng), np.zeros(3)
        if rng.random() < self.crouch:
            fold = crouch(rng)
            posture += fold
            middle[2] = fold[2] @ rows[:, ::8].mean(axis=1)  # Preparation would centre the body.
        pose = self._pose(rng)
        xyz = (pose @ posture).astype(np.float32) @ rows
        xyz += (rng.uniform(-1, 1, 3) * self.shift - pose @ middle).astype(np.float32)[:, None]
        deviation = rng.uniform(0, self.noise)
        for axis in xyz:
            axis += deviation * _draws("standard_normal", len(axis), rng)

        columns[1:] = np.rint(xyz * _MILLIMETRES)
        return {"points": _keep(np.stack([*columns], axis=1), self._unerased(xyz, rng))}

    def views(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> list[Prepared]:
        return [self(prepared, preparation, rng) for _ in range(self.copies)]

    def _window(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> np.ndarray:
        length, total = preparation.windows.length, preparation.frame_count(prepared)
        stride = int(rng.integers(1, min(self.frame_stride, max(total // length, 1)) + 1))
        start = int(rng.integers(max(total - stride * (length - 1), 1)))
        stop = start + stride * (length - 1) + 1
        points = preparation.cut(prepared, start, stop)["points"]
        if stride > 1:
            points = _rows(points, points[:, 0] % stride == 0)
            points[:, 0] //= stride
        return points

    def _pose(self, rng: np.random.Generator) -> np.ndarray:
        size = 1 + rng.uniform(-self.scale, self.scale)
        side = -1 if self.mirror and rng.random() < 0.5 else 1
        pitch, roll, yaw = rng.triangular(-1, 0, 1, 3) * (self.lean, self.lean, self.yaw)
        turn = rotation(1, yaw) @ rotation(0, pitch) @ rotation(2, roll)
        return size * turn * (side, 1, 1)

    def _unerased(self, xyz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        keep = np.ones(xyz.shape[1], bool)
        for _ in range(rng.integers(self.erase + 1)):
            x, y, _z = xyz[:, rng.integers(xyz.shape[1])]
            half_width, half_height = rng.uniform(0.04, 0.22, 2).astype(np.float32)
            keep &= (np.abs(xyz[0] - x) > half_width) | (np.abs(xyz[1] - y) > half_height)
        return keep


def _keep(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The wanted rows, and the first of each frame, so that none is left empty."""
    wanted[0] = True
    wanted[1:] |= points[1:, 0] != points[:-1, 0]
    return _rows(points, wanted)


def _rows(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    # A row is one 64-bit word, which is copied several times faster than its four parts.
    return points.view(np.int64).ravel().compress(wanted).view(np.int16).reshape(-1, 4)


def _draws(distribution: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """A run of random numbers from a fixed stock. Fresh ones would double an example's cost."""
    stock = _stock(distribution, max(count.bit_length() + 1, 20))
    return stock[rng.integers(len(stock) - count) :][:count]


@cache
def _stock(distribution: str, bits: int) -> np.ndarray:
    return getattr(np.random.default_rng(bits), distribution)(2**bits, np.float32)
