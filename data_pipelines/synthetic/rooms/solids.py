"""Building things from solids. Lengths are in metres and angles in radians."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from data_pipelines.depth.posture import rotation
from data_pipelines.synthetic.rendering import Solid


def turn(pitch: float = 0, heading: float = 0, roll: float = 0) -> np.ndarray:
    """A rotation. A positive `pitch` tips the top towards +z, which a `heading` of 0 faces."""
    pitch, heading, roll = np.degrees([pitch, heading, roll])
    return rotation(1, heading) @ rotation(0, pitch) @ rotation(2, roll)


def solid(shape: Any, centre: ArrayLike, radii: ArrayLike, turned: Any = None) -> Solid:
    """A solid with `radii` along x, y and z, before it is `turned`."""
    axes = np.diag(np.broadcast_to(radii, 3))
    return Solid(shape, np.asarray(centre, float), axes if turned is None else turned @ axes)


def block(
    width: float,
    low: float,
    high: float,
    deep: float,
    x: float = 0,
    z: float = 0,
    shape: Any = "box",
) -> Solid:
    """A solid that reaches from the height `low` to `high`, above (x, z)."""
    return solid(shape, (x, (low + high) / 2, z), (width / 2, (high - low) / 2, deep / 2))


def legs(width: float, high: float, deep: float) -> list[Solid]:
    """Four legs, at the corners."""
    corners = [(x * width / 2, z * deep / 2) for x in (-1, 1) for z in (-1, 1)]
    return [block(0.04, 0, high, 0.04, x, z) for x, z in corners]


def strut(start: ArrayLike, end: ArrayLike, radius: float, shape: Any = "rod") -> Solid:
    """A round bar between two points. As a ball, it runs a little past both."""
    along = np.subtract(end, start)
    length = float(np.linalg.norm(along))
    turned = turn(np.arccos(along[1] / length), np.arctan2(along[0], along[2]))
    half = length * (0.68 if shape == "ball" else 0.52)
    return solid(shape, np.add(start, along / 2), (radius, half, radius), turned)


def moved(solids: list[Solid], matrix: np.ndarray, offset: ArrayLike = 0) -> list[Solid]:
    """The solids after a linear map and a shift."""
    return [Solid(shape, matrix @ centre + offset, matrix @ axes) for shape, centre, axes in solids]
