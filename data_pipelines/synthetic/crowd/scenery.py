"""Backgrounds: ground, walls, plants and clutter, with no photograph in them."""

import cv2
import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.crowd.fabrics import any_colour, choose, noise

SCENE = 320, 512
"""A scene's height and width, at the scale that people are drawn."""

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_MATERIALS = {
    (0.50, 0.50, 0.50): 8,  # Concrete.
    (0.28, 0.28, 0.29): 5,  # Asphalt.
    (0.82, 0.81, 0.78): 5,  # Plaster.
    (0.62, 0.56, 0.46): 4,  # Stone.
    (0.52, 0.33, 0.25): 3,  # Brick or wood.
    (0.30, 0.40, 0.19): 4,  # Plants.
    (0.10, 0.11, 0.11): 3,  # Shade or glass.
}


def scene(rng: Generator, elevation: float) -> np.ndarray:
    """RGB in [0, 1]. The more steeply a camera looks down, the more ground it sees."""
    horizon = int(SCENE[0] * np.clip(rng.normal(0.6 - 1.3 * elevation, 0.15), 0, 0.75))
    picture = _surface(rng, SCENE)
    for _ in range(rng.integers(2, 14)):  # Walls, doors, windows and bushes.
        top, left = rng.integers(0, horizon + 1), rng.integers(0, SCENE[1] - 8)
        patch = picture[top : top + rng.integers(20, 200), left : left + rng.integers(8, 200)]
        patch[:] = _surface(rng, patch.shape[:2])
    picture[horizon:] = _ground(rng, (SCENE[0] - horizon, SCENE[1]))
    for _ in range(int(rng.exponential(25))):
        _clutter(rng, picture, lowest=horizon + 60 if rng.random() < 0.85 else SCENE[0])
    if rng.random() < 0.5:  # Patches of sun and shade.
        edge = noise(rng, SCENE, rng.uniform(25, 150), 0.3) * rng.uniform(1, 8)
        picture *= 1 + rng.uniform(0.1, 0.4) * np.tanh(edge)[..., None]
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.4)).clip(0, 1.2)


def material(rng: Generator) -> np.ndarray:
    """The colour of something that is built or grows."""
    if rng.random() < 0.12:
        return any_colour(rng)
    colour = np.array(list(_MATERIALS)[choose(rng, list(_MATERIALS.values()))])
    return (colour * np.exp(rng.normal(0, 0.18) + rng.normal(0, 0.04, 3))).astype(np.float32)


def _surface(rng: Generator, size: tuple[int, int]) -> np.ndarray:
    """Smooth, rough or leafy, and perhaps ruled as bricks, tiles or railings are."""
    roughness, stretch = rng.choice([0.015, 0.05, 0.2]), int(rng.choice([1, 1, 1, 5]))
    grain = sum(noise(rng, size, scale, stretch) for scale in (rng.uniform(1.5, 4), 9, 40))
    colour = material(rng)
    tints = 1 + rng.normal(0, 0.15, 3).astype(np.float32)
    picture = cv2.merge(
        [c * (1 + np.float32(roughness * t) * grain) for c, t in zip(colour, tints, strict=True)]
    )
    joint = colour * rng.uniform(0.4, 1.5)
    for lines in (picture, picture.swapaxes(0, 1)):
        if rng.random() < 0.4:
            period = rng.integers(6, 60)
            lines[np.arange(len(lines)) % period < rng.integers(1, 4)] = joint
    return picture


def _ground(rng: Generator, size: tuple[int, int]) -> np.ndarray:
    """A surface or two, turned and foreshortened."""
    flat = _surface(rng, (256, 256))
    if rng.random() < 0.5:
        edge = int(rng.integers(10, 128))
        flat[:edge] = _surface(rng, (edge, 256))
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 0.7), (0, 0, 1)])
    recede = np.array([(1, 0, -size[1] / 2), (0, rng.uniform(2, 4), 0), (0, 0.6 / size[0], 0.7)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(flat, turn @ recede, size[::-1], None, flags, cv2.BORDER_WRAP)


def _clutter(rng: Generator, picture: np.ndarray, lowest: int) -> None:
    """Draws one pole, box or blob, whose middle is above the row `lowest`."""
    centre = rng.uniform((0, 0), (SCENE[1], lowest))
    extent = np.exp(rng.uniform(np.log(2), np.log(50), 2))
    colour = (any_colour(rng) if rng.random() < 0.25 else material(rng)).tolist()
    kind = choose(rng, (2, 3, 2))
    if kind == 0:
        end = centre + rng.normal(0, (8, 90) if rng.random() < 0.6 else (90, 20))
        line = np.array([centre, end], np.int32)
        cv2.polylines(picture, [line], False, colour, int(rng.integers(1, 9)))
    else:
        corners = _SQUARE if kind == 1 else rng.normal(0, 0.7, (7, 2))
        cv2.fillPoly(picture, [(centre + extent * corners).astype(np.int32)], colour)
