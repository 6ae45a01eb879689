"""Where a walker's bones are, as a camera sees them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.crowd.fabrics import choose
from data_pipelines.synthetic.crowd.tubes import Bone
from data_pipelines.synthetic.walker import Walker

SIDES = {"left": -1, "right": 1}
NECK_TO_CROWN = 0.15
ELBOW, WRIST = 0.175, 0.32

_GESTURES = ((0.25, 0.9, 0.9), (-0.25, 0.9, 0.5), (0.2, 1.6, 0.9), (0.6, 2.3, 0.5))
"""A hand at the belt, in a pocket, holding a phone and at the ear: shoulder, elbow, turn inward."""


def back_length(walker: Walker) -> float:
    """From the base of the neck to the hips, in statures."""
    return 1 - NECK_TO_CROWN - walker.legs


@dataclass(frozen=True)
class Bearing:
    """How someone carries themselves on one occasion. Angles are in radians.

    Attributes:
        pace: Multiplies their gait; 0 stands still.
        gestures: For each arm, one of `_GESTURES`, or None if it swings.
        spread: How far the arms, and the legs, are held out to the sides.
        glance: The head's nod and turn.
        lean: The trunk's tilt to one side.
    """

    pace: float
    gestures: tuple[np.ndarray | None, ...]
    spread: tuple[float, float]
    glance: tuple[float, float]
    lean: float

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """Mostly walking, and now and then with busy hands."""
        gesture = _GESTURES[choose(rng, (2, 3, 3, 1))]
        busy = (0.0, 0.5, 1.0)[choose(rng, (6, 3, 1))]
        return cls(
            pace=rng.uniform(0.7, 1.3) if rng.random() < 0.85 else rng.uniform(0, 0.3),
            gestures=tuple(
                rng.normal(gesture, 0.15) if rng.random() < busy else None for _ in SIDES
            ),
            spread=(rng.uniform(0.06, 0.22), rng.uniform(-0.04, 0.05)),
            glance=(rng.normal(0.08, 0.15), rng.normal(0, 0.35)),
            lean=rng.normal(0, 0.03),
        )

    def bones(
        self, walker: Walker, phase: float, heading: float, elevation: float
    ) -> tuple[dict[str, Bone], float]:
        """The bones at a `phase` of the gait, and the stride that `Figure.seen` takes.

        A `heading` of 0 faces the camera, which looks down by `elevation`.
        """
        view = _turn(pitch=-elevation) @ _turn(yaw=heading)
        trunk = view @ _turn(-walker.stoop, self.lean, 0.12 * self.pace * np.sin(phase))
        neck = back_length(walker) * trunk[:, 1]
        head = trunk @ _turn(-self.glance[0], yaw=self.glance[1])
        bones = {
            "hips": Bone(np.zeros(3), view[None]),
            "trunk": Bone(neck, trunk[None]),
            "head": Bone(neck + NECK_TO_CROWN * head[:, 1] + 0.012 * trunk[:, 2], head[None]),
        }
        for (name, side), gesture in zip(SIDES.items(), self.gestures, strict=True):
            thigh, shin, foot, arm = walker.swings(side, phase, self.pace)
            shin_length = walker.legs / 2 - 0.015
            turns = np.array(
                [view @ _turn(pitch, side * self.spread[1]) for pitch in (thigh, shin)]
            )
            leg = Bone(side * 0.5 * walker.hips * view[:, 0], turns, (shin_length,))
            ankle = leg.at(np.array([2 * shin_length]))[0][0]
            sole = view @ _turn(foot + 0.15 + 0.5 * shin, yaw=0.15 * side)

            arm, elbow, inward = (arm, walker.elbow, 0.1) if gesture is None else gesture
            upper = trunk @ _turn(arm, side * self.spread[0], -side * inward)
            shoulder = neck + trunk @ [side * 0.88 * walker.shoulders, -0.045, 0]
            limb = Bone(shoulder, np.array([upper, upper @ _turn(elbow)]), (ELBOW,))
            hand = Bone(limb.at(np.array([WRIST + 0.05]))[0][0], view[None])
            bones |= {f"{name} leg": leg, f"{name} foot": Bone(ankle, sole[None])}
            bones |= {f"{name} arm": limb, f"{name} hand": hand}
        return bones, abs(np.sin(self.pace * walker.stride * np.sin(phase)))


def _turn(pitch: float = 0, roll: float = 0, yaw: float = 0) -> np.ndarray:
    """Swings what hangs down ahead by `pitch`, turns it by `yaw`, and tilts it to +x by `roll`."""
    x, y, z = (cv2.Rodrigues(axis)[0] for axis in np.diag([-float(pitch), yaw, roll]))
    return z @ y @ x
