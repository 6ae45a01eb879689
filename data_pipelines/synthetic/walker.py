"""An articulated body with its own proportions, clothes and gait.

The world is in metres, with y up from the floor.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

_SKIN, _HAIR, _SHIRT, _TROUSERS, _SHOES = range(5)


class Ellipsoids(NamedTuple):
    """Solids with (n, 3) centres, (n, 3, 3) semi-axes as columns, and (n, 3) RGB colours."""

    centres: np.ndarray
    axes: np.ndarray
    colours: np.ndarray


@dataclass(frozen=True)
class Walker:
    """One synthetic person.

    Attributes:
        height: Stature in metres.
        legs: Hip height as a share of stature.
        shoulders: Half the shoulders' width, as a share of stature.
        hips: Half the hips' width, as a share of stature.
        girth: Thickness of the trunk and limbs; 1 is average.
        head: Size of the head; 1 is average.
        cadence: Strides a second.
        stride: How far a thigh swings, in radians.
        arm_swing: How far an arm swings, in radians.
        elbow: The elbows' bend, in radians.
        stoop: The trunk's forward lean, in radians.
        sway: Sideways movement in metres.
        long_sleeves: Whether the shirt covers the forearms.
        palette: RGB in [0, 1] of skin, hair, shirt, trousers and shoes.
    """

    height: float
    legs: float
    shoulders: float
    hips: float
    girth: float
    head: float
    cadence: float
    stride: float
    arm_swing: float
    elbow: float
    stoop: float
    sway: float
    long_sleeves: bool
    palette: np.ndarray

    @classmethod
    def draw(cls, seed: int, index: int) -> Self:
        """Person number `index` of the population `seed`."""
        uniform = np.random.default_rng([seed, index]).uniform
        skin = np.array([0.95, 0.75, 0.62]) * uniform(0.35, 1)
        hair = np.array([0.6, 0.45, 0.3]) * uniform(0.1, 1)
        return cls(
            height=uniform(1.5, 1.95),
            legs=uniform(0.48, 0.55),
            shoulders=uniform(0.1, 0.135),
            hips=uniform(0.085, 0.115),
            girth=uniform(0.8, 1.35),
            head=uniform(0.9, 1.1),
            cadence=uniform(0.75, 1.05),
            stride=uniform(0.25, 0.45),
            arm_swing=uniform(0.1, 0.55),
            elbow=uniform(0.1, 0.7),
            stoop=uniform(-0.03, 0.15),
            sway=uniform(0.005, 0.03),
            long_sleeves=uniform() < 0.5,
            palette=np.vstack([skin, hair, uniform(0.05, 0.95, (3, 3))]),
        )

    @property
    def speed(self) -> float:
        """Metres a second: a stride is two steps of a swinging leg."""
        return 4 * self.legs * self.height * np.sin(self.stride) * self.cadence

    def pose(self, time: float, position: ArrayLike, heading: float) -> Ellipsoids:
        """The body `time` seconds into its gait, above `position` (x, z).

        A `heading` of 0 faces +z, and π/2 faces +x.
        """
        phase = 2 * np.pi * self.cadence * time
        parts = self._trunk() + [part for side in (-1, 1) for part in self._limbs(side, phase)]
        centres, radii, pitches, paints = map(np.array, zip(*parts, strict=True))
        cos, sin, zero = np.cos(pitches), np.sin(pitches), np.zeros(len(parts))
        axes = np.array([[zero + 1, zero, zero], [zero, cos, sin], [zero, -sin, cos]])
        axes = self.height * axes.transpose(2, 0, 1) * radii[:, None]
        centres = self.height * centres
        lowest = (centres[:, 1] - np.linalg.norm(axes[:, 1], axis=1)).min()
        centres += [self.sway * np.cos(phase), -lowest, 0]
        cos, sin = np.cos(heading), np.sin(heading)
        turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        centres = centres @ turn.T + np.insert(np.asarray(position, float), 1, 0)
        return Ellipsoids(centres, turn @ axes, self.palette[paints])

    def swings(self, side: int, phase: float, pace: float = 1) -> tuple[float, float, float, float]:
        """The pitches of one side's thigh, shin, foot and upper arm, at a `phase` of the gait."""
        swing, lift = pace * side * np.sin(phase), pace * max(side * np.cos(phase + 0.5), 0)
        thigh = self.stride * swing + 0.1
        shin = thigh - 0.15 - 2.2 * self.stride * lift**2
        return thigh, shin, 1.4 - 0.5 * lift, -self.arm_swing * swing

    # The parts below are (centre, radii, pitch, paint), in statures, from the middle of the hips.

    def _spine(self, share: float) -> np.ndarray:
        """The point that is `share` of the way from the hips to the top of the head."""
        return share * (1 - self.legs) * np.array([0, np.cos(self.stoop), np.sin(self.stoop)])

    def _trunk(self) -> list[tuple]:
        lean, deep = -self.stoop, 0.065 * self.girth
        head = self.head * np.array([0.046, 0.066, 0.056])
        face = self._spine(1 - head[1] / (1 - self.legs))
        return [
            (self._spine(0.02), (self.hips, 0.08, deep), lean, _TROUSERS),
            (self._spine(0.25), (0.085 * self.girth, 0.12, deep * self.girth**0.5), lean, _SHIRT),
            (self._spine(0.45), (0.88 * self.shoulders, 0.11, deep), lean, _SHIRT),
            (self._spine(0.58), (1.1 * self.shoulders, 0.04, 0.7 * deep), lean, _SHIRT),
            (self._spine(0.72), (0.029, 0.06, 0.029), lean, _SKIN),
            (face, head, lean, _SKIN),
            (np.add(face, [0, 0.014, -0.008]), head * [1.05, 0.82, 1], lean, _HAIR),
        ]

    def _limbs(self, side: int, phase: float) -> list[tuple]:
        thigh, shin, foot, arm = self.swings(side, phase)
        bone, thick = self.legs / 2 - 0.015, self.girth**0.7
        forearm = _SHIRT if self.long_sleeves else _SKIN
        leg = [
            (bone, 0.048 * thick, thigh, _TROUSERS),
            (bone, 0.034 * thick, shin, _TROUSERS),
            (0.09, 0.026, foot, _SHOES),
        ]
        hand = [
            (0.175, 0.028 * thick, arm, _SHIRT),
            (0.145, 0.023 * thick, arm + self.elbow, forearm),
            (0.075, 0.02, arm + self.elbow, _SKIN),
        ]
        hip = np.array([side * 0.52 * self.hips, 0, 0])
        shoulder = self._spine(0.58) + np.array([side * self.shoulders, 0, 0])
        return _chain(hip, leg) + _chain(shoulder, hand)


def _chain(joint: np.ndarray, bones: list[tuple[float, float, float, int]]) -> list[tuple]:
    """Bones of (length, radius, pitch, paint), end to end. A pitch of 0 hangs straight down."""
    parts = []
    for length, radius, pitch, paint in bones:
        bone = length * np.array([0, -np.cos(pitch), np.sin(pitch)])
        parts.append((joint + bone / 2, (radius, 0.68 * length, radius), pitch, paint))
        joint = joint + bone
    return parts
