"""Things that stand in rooms, many of them with something like a head. Each is at the origin."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.rendering import Solid
from data_pipelines.synthetic.rooms.solids import block, legs, solid, strut, turn

Maker = Callable[[Generator], list[Solid]]

_SHAPES = ["box", "rod", "ball"]


def cabinet(rng: Generator) -> list[Solid]:
    """A box or a drum, often with something on top."""
    wide, high, deep = rng.uniform([0.25, 0.5, 0.25], [1.2, 2.0, 0.7])
    body = block(wide, 0, high, deep, shape=rng.choice(_SHAPES[:2], p=[0.75, 0.25]))
    return [body, *_ornaments(rng, wide, high, int(rng.integers(3)))]


def slab(rng: Generator) -> list[Solid]:
    """A door, a screen, a board on legs or a pillar."""
    wide, high = rng.uniform([0.15, 1.1], [1.2, 2.3])
    low = float(rng.choice([0, rng.uniform(0.3, 0.9)]))
    return [block(wide, low, high, float(rng.choice([0.04, 0.25]))), *legs(wide, low + 0.1, 0.2)]


def desk(rng: Generator) -> list[Solid]:
    """A table with things on it, or shelves."""
    wide, high, deep = rng.uniform([0.6, 0.45, 0.3], [1.8, 1.1, 0.9])
    levels = high + 0.4 * np.arange(rng.choice([1, 1, 3]))
    parts = legs(wide, levels[-1], deep)
    for level in levels:
        parts += [block(wide, level - 0.04, level, deep), *_ornaments(rng, wide, level, 2)]
    return parts


def chair(rng: Generator) -> list[Solid]:
    """A chair or a sofa, with or without arms and a headrest."""
    wide = rng.uniform(0.4, 0.65) if rng.random() < 0.8 else rng.uniform(0.8, 2)
    high, shape, thick = rng.uniform(0.8, 1.25), rng.choice(_SHAPES), rng.uniform(0.05, 0.2)
    parts = [block(wide, 0.45 - thick, 0.48, 0.5), block(wide, 0.4, high, thick, 0, -0.25, shape)]
    if rng.random() < 0.5:
        parts += [block(0.08, 0.55, 0.68, 0.4, side * wide / 2) for side in (-1, 1)]
    if rng.random() < 0.4:
        parts.append(block(0.28, high, high + 0.17, 0.08, 0, -0.27, rng.choice(_SHAPES)))
    return parts + legs(wide, 0.4, 0.45)


def stand(rng: Generator) -> list[Solid]:
    """A pole or a tripod that carries a lamp or a fan, or from which coats hang."""
    high, (wide, tall) = rng.uniform(1.1, 1.9), rng.uniform(0.08, 0.45, 2)
    top = block(wide, high - tall, high, rng.uniform(0.4, 1) * wide, shape=rng.choice(_SHAPES))
    parts = [block(0.04, 0, high, 0.04), top]
    if rng.random() < 0.4:
        feet = [(0.4 * np.sin(angle), 0, 0.4 * np.cos(angle)) for angle in (0, 2.1, 4.2)]
        return parts + [strut(foot, (0, 0.7 * high, 0), 0.02) for foot in feet]
    for x, z in rng.normal(0, 0.12, (rng.integers(4), 2)):
        wide, long, deep = rng.uniform([0.2, 0.5, 0.1], [0.45, 1.1, 0.3])
        parts = [parts[0], *parts[2:], block(wide, high - long, high, deep, x, z, "ball")]
    return parts


def plant(rng: Generator) -> list[Solid]:
    """Leaves on a stem in a pot."""
    high, spread = rng.uniform(0.9, 2), rng.uniform(0.08, 0.25)
    parts = [block(0.35, 0, 0.35, 0.35, shape="rod"), block(0.04, 0, 0.8 * high, 0.04)]
    for place in rng.normal([0, 0.7 * high, 0], [spread, 0.15 * high, spread], (12, 3)):
        parts.append(solid("ball", place, rng.uniform(0.02, 0.2, 3), turn(*rng.uniform(0, 3, 3))))
    return parts


def heap(rng: Generator) -> list[Solid]:
    """Anything piled on anything."""
    levels = np.sort(rng.uniform(0, rng.uniform(1.2, 2.1), rng.integers(2, 6)))
    parts = []
    for low, high in zip([0, *levels], levels + 0.05, strict=False):
        wide, deep = rng.uniform(0.1, 0.8, 2)
        x, z = rng.normal(0, 0.08, 2)
        parts.append(block(wide, low, high, deep, x, z, rng.choice(_SHAPES, p=[0.4, 0.35, 0.25])))
    return parts


def frame(rng: Generator) -> list[Solid]:
    """Bars and panels at all angles."""
    joints = rng.uniform([-0.45, 0, -0.35], [0.45, 1.9, 0.35], (rng.integers(4, 9), 3))
    return [
        strut(start, end, rng.uniform(0.015, 0.11), rng.choice(_SHAPES))
        for start, end in pairwise(joints)
    ]


def jumble(rng: Generator) -> list[Solid]:
    """Things of all shapes and sizes that hold each other up."""
    high, spread = rng.uniform(0.9, 2), rng.uniform(0.05, 0.3)
    parts = []
    for level in rng.uniform(0.1, high, rng.integers(4, 14)):
        place = rng.normal([0, level, 0], [spread, 0, spread / 2])
        radii = rng.uniform(0.04, [0.22, 0.45, 0.18])
        turned = turn(*rng.normal(0, [0.2, 1, 0.2]))
        parts.append(solid(rng.choice(_SHAPES), place, radii, turned))
    return parts


def _ornaments(rng: Generator, wide: float, level: float, count: int) -> list[Solid]:
    sizes = rng.uniform([0.1, 0.12, 0.05], [0.5, 0.5, 0.3], (count, 3))
    return [
        block(w, level, level + h, d, rng.uniform(-0.4, 0.4) * wide, 0, rng.choice(_SHAPES))
        for w, h, d in sizes
    ]


FURNITURE: tuple[Maker, ...] = (cabinet, slab, desk, chair, stand, plant, heap, frame, jumble)
