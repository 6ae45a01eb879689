"""People in loose clothes and many postures. The first solid of each is the head."""

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.rendering import Solid
from data_pipelines.synthetic.rooms.solids import moved, solid, strut, turn
from data_pipelines.synthetic.walker import Walker

_UP = np.array([0.0, 1, 0])


def draw_person(rng: Generator, is_standing: bool = False) -> list[Solid]:
    """Someone at the origin, facing +z. Unless `is_standing`, they may sit, squat or bend."""
    if rng.random() < 0.12:
        pose = Walker.draw(1, int(rng.integers(2**31))).pose(rng.random(), (0, 0), 0)
        parts = [Solid("ball", *part) for part in zip(pose.centres, pose.axes, strict=True)]
        return [parts.pop(5), *parts]
    # The body is built in statures, from the middle of the hips.
    stature = rng.uniform(1.48, 2.0) if rng.random() < 0.93 else rng.uniform(1.1, 1.5)
    girth, is_folded = rng.uniform(0.8, 1.45), not is_standing and rng.random() < 0.25
    lean = rng.uniform(-0.35, 0.7) if is_folded else rng.normal(0.03, 0.08)
    if not is_standing and rng.random() < 0.05:
        lean = rng.uniform(0.3, 1.3)
    upper = _head(rng, (1.75 / stature) ** 0.6) + _trunk(rng, girth) + _arms(rng, girth)
    parts = moved(upper, turn(lean, rng.normal(0, 0.15), rng.normal(0, 0.05)))
    parts += _legs(rng, girth, is_folded)
    lowest = min(part.centre[1] - np.linalg.norm(part.axes[1]) for part in parts)
    return moved(parts, stature * np.eye(3), -stature * lowest * _UP)


def _head(rng: Generator, size: float) -> list[Solid]:
    radii = size * np.array([0.046, 0.066, 0.056]) * rng.uniform(0.85, 1.15, 3)
    middle = np.array([0, rng.uniform(0.005, 0.04) + radii[1], 0.01])
    parts = [solid("ball", middle, radii), strut((0, -0.03, 0), middle, rng.uniform(0.028, 0.045))]
    if rng.random() < 0.35:  # Long hair or a hood.
        fall = rng.uniform(0, 0.05)
        hair = radii * rng.uniform(1.05, 1.35) + fall * _UP
        parts.append(solid("ball", middle - [0, fall, 0.015], hair))
    if rng.random() < 0.08:  # A hat.
        brim = rng.uniform(0.06, 0.1)
        parts.append(solid("ball", middle + 0.04 * _UP, (brim, 0.03, brim)))
    return moved(parts, turn(*rng.normal([0.1, 0, 0], [0.22, 0.4, 0.1])), 0.32 * _UP)


def _trunk(rng: Generator, girth: float) -> list[Solid]:
    wide, deep = rng.uniform(0.085, 0.115) * girth**0.6, 0.065 * girth
    slope = rng.uniform(0.04, 0.075)
    parts = [
        solid("ball", (0, 0, 0), (wide, 0.09, deep)),
        solid("ball", (0, 0.11, 0.005), (0.9 * wide, 0.13, deep * girth**0.5)),
        solid("ball", (0, 0.21, 0), (wide, 0.12, deep)),
        solid("ball", (0, 0.33 - slope, 0), (rng.uniform(0.11, 0.145), slope, 0.8 * deep)),
    ]
    if rng.random() < 0.7:  # A loose top, a coat or a dress.
        hem = -rng.uniform(0, 0.08) if rng.random() < 0.75 else -rng.uniform(0.1, 0.45)
        radii = wide * rng.uniform(0.95, 1.15), (0.26 - hem) / 2, deep * rng.uniform(0.9, 1.15)
        parts.append(solid("rod", (0, (0.26 + hem) / 2, 0), radii))
    if rng.random() < 0.12:
        parts.append(
            solid(
                "ball",
                (0, 0.19, -deep - 0.03),
                rng.uniform(0.8, 1.3) * np.array([0.09, 0.13, 0.06]),
            )
        )
    return parts


def _arms(rng: Generator, girth: float) -> list[Solid]:
    parts, hands = [], []
    is_busy, thick = rng.random() < 0.45, rng.uniform(0.023, 0.034) * girth**0.7
    for side in (-1, 1):
        forward, out, bend = rng.normal(0, 0.25), rng.uniform(0.03, 0.25), rng.uniform(0, 0.7)
        if is_busy and rng.random() < 0.75:
            forward, out, bend = rng.uniform([-0.4, -0.3, 0], [3, 1.5, 2.2])
        shoulder = np.array([side * rng.uniform(0.1, 0.12) * girth**0.3, 0.275, 0])
        elbow = shoulder - 0.175 * turn(-forward, 0, side * out) @ _UP
        inward = out - rng.uniform(0, 0.6) * bend
        hands.append(elbow - 0.22 * turn(-forward - bend, 0, side * inward) @ _UP)
        parts += [solid("ball", shoulder, 1.1 * thick), strut(shoulder, elbow, thick)]
        parts.append(strut(elbow, hands[-1], 0.85 * thick, "ball"))
    if is_busy and rng.random() < 0.35:
        place = hands[0] if rng.random() < 0.5 else np.mean(hands, axis=0)
        radii = rng.uniform([0.03, 0.03, 0.005], [0.15, 0.11, 0.08])
        parts.append(solid(rng.choice(["box", "ball"]), place + radii[1] * _UP, radii))
    return parts


def _legs(rng: Generator, girth: float, is_folded: bool) -> list[Solid]:
    parts, stride, fold = [], rng.uniform(-0.4, 0.4), rng.uniform(0.5, 1.7)
    thick, spread = rng.uniform(0.042, 0.055) * girth**0.7, rng.uniform(-0.02, 0.14)
    for side in (-1, 1):
        thigh = side * stride + is_folded * fold
        shin = -rng.uniform(-0.1, 0.6) if is_folded else thigh - rng.uniform(0, 0.4)
        hip = np.array([side * 0.05, 0, 0])
        knee = hip - 0.245 * turn(-thigh, 0, side * spread) @ _UP
        ankle = knee - 0.245 * turn(-shin, 0, side * spread) @ _UP
        parts += [strut(hip, knee, thick, "ball"), strut(knee, ankle, 0.68 * thick)]
        parts.append(solid("ball", ankle + np.array([0, -0.015, 0.03]), (0.028, 0.025, 0.075)))
    return parts
