"""Colours, cloth and prints. Pictures here are float32 RGB in [0, 1]."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

SWATCH = 256
"""The side of a piece of cloth, in texels. A texel is about 7 mm."""

_DYES = {
    #          RGB               How often: top, trousers, accessory.
    "black": ((0.10, 0.10, 0.11), (22, 26, 34)),
    "charcoal": ((0.22, 0.22, 0.23), (8, 9, 8)),
    "grey": ((0.48, 0.48, 0.49), (9, 6, 7)),
    "white": ((0.88, 0.87, 0.86), (13, 3, 15)),
    "navy": ((0.12, 0.15, 0.27), (8, 13, 5)),
    "denim": ((0.22, 0.29, 0.41), (3, 19, 1)),
    "faded": ((0.46, 0.55, 0.67), (4, 9, 1)),
    "beige": ((0.70, 0.64, 0.53), (4, 7, 4)),
    "brown": ((0.31, 0.22, 0.16), (4, 3, 8)),
    "olive": ((0.29, 0.31, 0.21), (4, 3, 2)),
    "wine": ((0.38, 0.11, 0.16), (3, 1, 1)),
    "red": ((0.74, 0.13, 0.15), (4, 1, 4)),
    "blue": ((0.16, 0.33, 0.68), (3, 1, 2)),
    "pink": ((0.87, 0.58, 0.67), (2, 0.3, 1)),
}
_ANY_DYE = (16, 3, 10)
TOP, TROUSERS, ACCESSORY = range(3)


def choose(rng: Generator, weights: Sequence[float]) -> int:
    """An index, drawn in proportion to `weights`."""
    edges = np.cumsum(weights)
    return int(edges.searchsorted(rng.uniform(0, edges[-1])))


def any_colour(rng: Generator) -> np.ndarray:
    """A colour of any hue."""
    hsv = np.array([[rng.uniform((0, 0.15, 0.25), (360, 0.9, 0.95))]], np.float32)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]


def dye(rng: Generator, use: int = TOP) -> np.ndarray:
    """A colour, as common as it is in a street: mostly black, grey, navy and denim."""
    colours, shares = zip(*_DYES.values(), strict=True)
    index = choose(rng, [share[use] for share in (*shares, _ANY_DYE)])
    if index == len(colours):
        return any_colour(rng)
    shade = np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.03, 3))
    return (colours[index] * shade).clip(0.03, 0.95).astype(np.float32)


def noise(rng: Generator, size: tuple[int, int], grain: float, stretch: float = 1) -> np.ndarray:
    """Smooth noise of unit spread, whose blobs are `grain` wide and `stretch` times as tall."""
    shape = int(size[0] / grain / stretch) + 2, int(size[1] / grain) + 2
    coarse = rng.standard_normal(shape, np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def cloth(rng: Generator, colour: np.ndarray, patterned: float) -> np.ndarray:
    """A swatch that is mainly `colour`, and has a pattern with the probability `patterned`."""
    size = SWATCH, SWATCH
    wear = 1 + rng.uniform(0, 0.07) * noise(rng, size, rng.uniform(6, 25), 2)
    if rng.random() >= patterned:
        return cv2.merge([wear * channel for channel in colour])
    swatch = np.full((*size, 3), colour, np.float32)
    rows, columns = np.ogrid[:SWATCH, :SWATCH]
    period = np.exp(rng.uniform(np.log(4), np.log(26)))
    kind = choose(rng, (5, 1.5, 4, 1, 1, 4))
    for _ in range(rng.integers(1, 3)):
        duty, phase = rng.uniform(0.12, 0.5), rng.random()
        across, down = ((side / period + phase) % 1 < duty for side in (rows, columns))
        if kind == 0:
            share = across
        elif kind == 1:
            share = down
        elif kind == 2:  # Checks.
            share = 0.5 * across + 0.5 * down
        elif kind == 3:  # Dots.
            share = across & down
        elif kind == 4:  # Diamonds.
            share = ((rows + 1.5 * columns) // period + (rows - 1.5 * columns) // period) % 2
        else:  # Flowers or camouflage.
            share = noise(rng, size, period / 2.5) > rng.uniform(0, 1)
        share = (rng.uniform(0.4, 1) * share).astype(np.float32)
        swatch += share[..., None] * (dye(rng) - swatch)
    return swatch * wear[..., None]


def stamp(rng: Generator, paint: np.ndarray, centre: tuple[int, int], radius: int) -> None:
    """Prints lettering or an emblem on `paint`, around the (column, row) `centre`."""
    ink = np.zeros(paint.shape[:2], np.uint8)
    if rng.random() < 0.5:
        font, lines = cv2.FONT_HERSHEY_SIMPLEX, rng.integers(1, 4)
        for line in range(lines):
            text = "".join(rng.choice(list(string.ascii_uppercase), rng.integers(2, 8)))
            scale = 2 * radius / cv2.getTextSize(text, font, 1, 1)[0][0]
            corner = centre[0] - radius, int(centre[1] + (line + 1 - lines / 2) * 0.6 * radius)
            cv2.putText(ink, text, corner, font, scale, 255, int(rng.integers(1, 3)))
        paint[ink > 100] = dye(rng, ACCESSORY) if paint.mean() > 0.5 else 0.5 + dye(rng) / 2
        return
    extent = radius * np.array([1, rng.uniform(0.3, 1.3)])
    for layer in range(rng.integers(1, 5)):
        ink[:] = 0
        corners = centre + extent * rng.uniform(-1, 1, (rng.integers(4, 12), 2))
        corners = corners.astype(np.int32)
        cv2.fillPoly(ink, [corners if layer else cv2.convexHull(corners)], 255)
        paint[ink > 0] = any_colour(rng) if rng.random() < 0.5 else dye(rng, ACCESSORY)
