"""What people do, as the angles of their joints. Angles here are in degrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.bodies.mesh import JOINTS, SIDES, Joint, both
from data_pipelines.synthetic.walker import Walker

_PITCH, _TWIST, _ROLL = range(3)
"""A positive pitch tips the trunk forwards, and swings a limb back."""

_SPINE = np.s_[: Joint.COLLAR]
_COLLARS, _SHOULDERS, _ELBOWS, _WRISTS, _HIPS, _KNEES, _ANKLES = map(both, list(Joint)[5:])

ACTIONS = {"stand": 0.36, "walk": 0.28, "sit": 0.11, "crouch": 0.11, "lunge": 0.07, "bend": 0.07}
"""How often each is drawn."""


@dataclass(frozen=True)
class Manner:
    """How one person carries themselves.

    Attributes:
        carriage: (`JOINTS`, 3), their angles when they stand at ease.
        gait: How they walk.
    """

    carriage: np.ndarray
    gait: Walker

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """Someone's."""
        carriage = np.zeros((JOINTS, 3))
        carriage[_SPINE, _PITCH] = rng.normal([0, 0, 2, 3, -3], [1, 2, 3, 4, 3])
        carriage[_COLLARS, 1:] = np.outer(SIDES, rng.normal([-2, -4], [5, 4.5]))
        carriage[_SHOULDERS, _ROLL] = SIDES * rng.normal(11.5, 3)
        carriage[_ELBOWS, _PITCH] = -rng.uniform(5, 25)
        carriage[_ELBOWS, _ROLL] = -SIDES * 5
        carriage[_HIPS, _ROLL] = SIDES * rng.normal(0.5, 1)
        carriage[_HIPS, _TWIST] = SIDES * rng.normal(6, 5)
        return cls(carriage, Walker.draw(0, int(rng.integers(2**31))))

    def act(self, action: str, times: np.ndarray, rng: Generator) -> np.ndarray:
        """(times, `JOINTS`, 3) in radians: a moment of one of `ACTIONS`, at `times` in seconds."""
        pose = self.carriage + rng.normal(0, 1.2, (JOINTS, 3))
        pose[Joint.HEAD] += rng.laplace(0, [6, 10, 3])
        pose[Joint.CHEST] += rng.laplace(0, [1.5, 5, 1.5])
        pose[_HIPS, _ROLL] += SIDES * (rng.exponential(2) - 1)
        if action not in ("stand", "walk"):
            _fold(pose, action, rng)
        speeds = np.zeros_like(pose)
        if rng.random() < (0.25 if action == "walk" else 0.7):
            _gesture(pose, rng)
            speeds[Joint.SHOULDER : Joint.WRIST] = rng.normal(0, 60, (4, 3))
        angles = np.radians(pose + times[:, None, None] * speeds)
        if action == "walk":
            start, pace = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 1.2)
            for frame, time in zip(angles, times, strict=True):
                self._stride(frame, start + 2 * np.pi * self.gait.cadence * time, pace)
        return angles

    def _stride(self, angles: np.ndarray, phase: float, pace: float) -> None:
        thigh, shin, _, arm = np.transpose([self.gait.swings(side, phase, pace) for side in SIDES])
        angles[_HIPS, _PITCH] -= thigh
        angles[_KNEES, _PITCH] += thigh - shin
        angles[_SHOULDERS, _PITCH] -= arm
        angles[_ELBOWS, _PITCH] -= pace**2 * self.gait.elbow
        angles[Joint.CHEST, _TWIST] += 0.2 * arm[1]


def _fold(pose: np.ndarray, action: str, rng: Generator) -> None:
    """Bends the legs and the back. Thighs and shins are given from the vertical, as are trunks."""
    depth, thighs, shins = rng.random(), np.zeros(2), np.zeros(2)
    if action == "sit":
        thighs, shins, lean = rng.normal(84, 7) + thighs, rng.normal(-5, 14, 2), rng.normal(5, 14)
    elif action == "crouch":
        thighs, shins, lean = 110 * depth + thighs, shins - 35 * depth, rng.uniform(10, 55) * depth
    elif action == "lunge":
        legs = rng.permutation([[rng.uniform(40, 90), -10], [-20, -rng.uniform(30, 95)]])
        (thighs, shins), lean = (0.2 + 0.8 * depth) * legs.T, rng.normal(8, 8)
    else:
        thighs, lean = thighs + rng.uniform(0, 30) * depth, 70 * depth
    spread = abs(rng.normal(0, 12)) * thighs.mean() / 90
    pose[:3, _PITCH] += lean * np.array([0.5, 0.3, 0.2])
    pose[Joint.NECK : Joint.COLLAR, _PITCH] -= lean * rng.uniform(0.1, 0.45)
    pose[_HIPS, _PITCH] -= thighs + lean / 2
    pose[_HIPS, _ROLL] += SIDES * spread
    pose[_KNEES, _PITCH] += thighs - shins
    pose[_ANKLES, _PITCH] += shins.clip(-35, 10)
    pose[_SHOULDERS, _PITCH] -= lean * rng.random()
    if action == "sit":
        pose[_ELBOWS, _PITCH] -= rng.uniform(10, 70)


def _gesture(pose: np.ndarray, rng: Generator) -> None:
    """Moves one arm, both alike, or each in its own way."""
    lifts, bearings = 165 * rng.beta(1, 2, 2), np.radians(rng.uniform(-25, 110, 2))
    arms = np.stack([lifts, bearings, rng.uniform(-70, 50, 2), rng.uniform(0, 135, 2)], axis=1)
    sides = [[0], [1], [0, 1], [0, 1]][kind := rng.integers(4)]
    for side in sides:
        (lift, bearing, twist, bend), sign = arms[0 if kind == 2 else side], SIDES[side]
        swing = lift * np.array([-np.cos(bearing), 0, sign * np.sin(bearing)])
        shrug = max(lift - 40, 0) * rng.uniform(0.1, 0.25)
        pose[Joint.COLLAR + side, _ROLL] += sign * shrug
        pose[Joint.SHOULDER + side] += np.add(swing, [0, sign * twist, -sign * shrug])
        pose[Joint.ELBOW + side, _PITCH] = -bend
        pose[Joint.WRIST + side] += rng.normal(0, 20, 3)
