"""Putting a standing body into other postures, without knowing its joints.

People stand in their own way while they are recorded, and a model would learn that in place of
their shape. Every change is linear in a few `features` of the points, so all of them together
cost one matrix product.
"""

import math

import numpy as np

_HIP, _NECK = 0.52, 0.86
"""Shares of a standing person's height."""

_X, _Y, _Z, _LEGS, _SIDED_LEGS, _SHINS, _TRUNK, _HEAD = np.eye(8)
"""The rows of `features`, each as the weights that pick it out."""


def rotation(axis: int, degrees: float) -> np.ndarray:
    """The matrix that turns points about the x (0), y (1) or z (2) axis."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3, dtype=np.float32)
    matrix[first, first] = matrix[second, second] = cos
    matrix[second, first], matrix[first, second] = sin, -sin
    return matrix


def features(points: np.ndarray) -> np.ndarray:
    """(8, n), from (3, n) points in metres: x, y and z, then how far along each part they lie."""
    x, y, _ = points
    middle = y[::8][np.abs(x[::8]) <= max(0.08, np.abs(x[::8]).min())]
    height = middle.max()  # The head's, whatever the arms do to either side of it.
    rows = np.empty((8, len(x)), np.float32)
    rows[:3] = points
    legs, sided_legs, shins, trunk, head = rows[3:]
    np.maximum(_HIP * height - y, 0, out=legs)
    np.multiply(legs, (x / 0.02).clip(-1, 1), out=sided_legs)
    np.minimum(y, _HIP * height / 2, out=shins)
    np.maximum(y - _HIP * height, 0, out=trunk)
    np.clip(y - _NECK * height, 0, 0.25, out=head)
    return rows


def shuffle(amount: float, rng: np.random.Generator) -> np.ndarray:
    """A (3, 8) map from features to points, which swings the legs and tips the trunk and head."""
    spread, sway, tilt, step, bend, nod, skew, stride = amount * rng.triangular(-1, 0, 1, 8)
    legs_across = (0.04 * amount + 0.12 * spread) * _SIDED_LEGS + 0.06 * skew * _LEGS
    legs_away = 0.35 * stride * _SIDED_LEGS + 0.15 * step * _LEGS
    x = _X + legs_across + 0.12 * sway * _TRUNK + 0.25 * tilt * _HEAD
    z = _Z + legs_away + 0.2 * bend * _TRUNK + 0.4 * nod * _HEAD
    return np.array([x, _Y, z])


def crouch(rng: np.random.Generator) -> np.ndarray:
    """What to add to such a map to fold the body: shins and trunk tip forwards, thighs back."""
    depth = rng.random()
    angles = np.radians([-25 * depth, 85 * depth, -rng.uniform(-5, 45)])
    parts = np.array([_SHINS, _Y - _SHINS - _TRUNK, _TRUNK])
    return np.array([0 * _X, np.cos(angles) @ parts - _Y, np.sin(angles) @ parts])
