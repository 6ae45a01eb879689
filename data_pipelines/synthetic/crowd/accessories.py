"""Heads, hair, hats and bags."""

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.crowd.fabrics import ACCESSORY, choose, cloth, dye, noise
from data_pipelines.synthetic.crowd.posing import SIDES, back_length
from data_pipelines.synthetic.crowd.tubes import Part, Tube
from data_pipelines.synthetic.walker import Walker

_SKINS = np.array([(0.27, 0.18, 0.14), (0.55, 0.38, 0.28), (0.76, 0.58, 0.47), (0.88, 0.71, 0.63)])
_HAIRS = {
    (0.08, 0.07, 0.07): 42,
    (0.19, 0.13, 0.10): 25,
    (0.36, 0.25, 0.17): 13,
    (0.68, 0.56, 0.38): 10,
    (0.47, 0.22, 0.12): 3,
    (0.62, 0.61, 0.60): 7,
}


def skin_tone(rng: Generator) -> np.ndarray:
    """A skin's colour, from dark to pale."""
    place = rng.uniform(0, 1) ** 0.7 * (len(_SKINS) - 1)
    tone = [np.interp(place, range(len(_SKINS)), channel) for channel in _SKINS.T]
    return (rng.lognormal(0, 0.02, 3) * tone).astype(np.float32)


def head(rng: Generator, walker: Walker, skin: np.ndarray) -> list[Tube]:
    """The head and neck, with hair and perhaps a hat. Distances are down from the crown."""
    colour = np.array(list(_HAIRS)[choose(rng, list(_HAIRS.values()))]) * rng.lognormal(0, 0.15)
    scale = np.array([1, walker.head, walker.head, 1])
    dome = scale * [(0.004, 0, 0, 0), (0.012, 0.027, 0.033, 0), (0.04, 0.043, 0.054, 0)]
    jaw = [(0.08, 0.042, 0.054, 0.002), (0.122, 0.031, 0.04, 0.011), (0.134, 0.028, 0.029, -0.006)]
    profile = [*dome, *(scale * jaw), (0.17, 0.031, 0.031, -0.012)]
    face = Tube("head", profile, Part.HEAD, creases=0.2)
    face.paint[:] = skin
    eyes = face.band(0.058, 0.071) & face.facing(0, 0.8)
    face.paint[eyes & ~face.facing(0, 0.13)] *= 0.2 if rng.random() < 0.15 else 0.6
    face.paint[face.band(0.102, 0.108) & face.facing(0, 0.4)] *= (0.8, 0.6, 0.6)
    if rng.random() < 0.12:
        beard = face.band(0.095, 0.133) & face.facing(0, 1.4)
        face.paint[beard] += rng.uniform(0.4, 1) * (colour - face.paint[beard])

    length = (0, 0.1, 0.145, 0.24)[choose(rng, (5, 55, 15, 25))] * rng.uniform(0.85, 1.2)
    volume = rng.uniform(0.003, 0.012)
    crown = np.add(dome, (-volume, volume, volume, -0.002))
    crown[0, 1:3] = 0
    tubes = [face]
    if length:
        is_tied = length > 0.12 and rng.random() < 0.3
        nape = 0.1 if is_tied else min(length, 0.145)
        fall = [(nape, crown[2, 1] - 0.008 * (nape < 0.12), 0.9 * crown[2, 2], -0.008)]
        if length > 0.15 and not is_tied:
            fall.append((length, 0.05, rng.uniform(0.05, 0.075), -0.025))
        hair = Tube("head", [*crown, *fall], Part.HEAD)
        hair.parts[hair.band(rng.uniform(0.02, 0.05)) & hair.facing(0, 1.0)] = Part.NOTHING
        hair.parts[hair.band(0.065) & hair.facing(0, 1.8 if nape < 0.12 else 1.1)] = Part.NOTHING
        tubes.append(hair)
        if is_tied:
            tail = [
                (0.02, 0, 0, -0.06),
                (0.045, 0.02, 0.02, -0.072),
                (0.8 * length, 0.008, 0.008, -0.08),
            ]
            tubes.append(Tube("head", tail, Part.HEAD))
        for tube in tubes[1:]:
            tube.paint[:] = colour * (1 + 0.18 * noise(rng, tube.parts.shape, 2.5, 8)[..., None])
    if rng.random() < 0.13:
        rim = crown[2] + (0.018, 0.004, 0.004, 0)
        peak = rim + ((0.004, 0, 0.02, 0.02) if rng.random() < 0.5 else (0.012, 0, 0, 0))
        hat = Tube("head", [*(1.06 * crown - (0.004, 0, 0, 0)), rim, peak], Part.HEAD, creases=0.5)
        hat.cover(cloth(rng, dye(rng), 0.15))
        tubes.append(hat)
    return tubes


def bags(rng: Generator, walker: Walker, trunk: Tube) -> list[Tube]:
    """A backpack, a shoulder bag, something in the hand, or nothing. Straps go on `trunk`."""
    kind = choose(rng, (42, 28, 18, 12))
    if kind == 0:
        return []
    colour = dye(rng, ACCESSORY)
    strap = colour if rng.random() < 0.6 else np.full(3, 0.1)
    name, side = list(SIDES.items())[rng.integers(2)]
    down, back = trunk.along[:, None], back_length(walker)
    if kind == 1:
        width, depth, height = rng.uniform((0.065, 0.03, 0.19), (0.095, 0.055, 0.28))
        start, ahead = rng.uniform(0.02, 0.07), -0.062 * walker.girth**0.7 - 0.8 * depth
        bag = Tube("trunk", _box(start, height, width, depth, ahead), Part.BAG, 3)
        line = np.abs(trunk.across) - 0.055 - 0.12 * down
        trunk.paint[(np.abs(line) < rng.uniform(0.007, 0.013)) & trunk.band(0, 0.2)] = strap
    elif kind == 2:
        width, depth, height = rng.uniform((0.02, 0.05, 0.09), (0.035, 0.11, 0.18))
        start, aside = back - rng.uniform(0, 0.15), side * (walker.hips + 0.8 * width + 0.01)
        profile = _box(start, height, width, depth, rng.uniform(-0.05, 0.03))
        bag = Tube("trunk", profile, Part.BAG, 3.5, aside)
        shoulder = rng.choice([-0.06, 0.075])
        line = side * trunk.across - shoulder - (0.1 - shoulder) * down / start
        trunk.paint[(np.abs(line) < rng.uniform(0.005, 0.012)) & trunk.band(0, start)] = strap
    else:
        width, depth, height = rng.uniform((0.012, 0.04, 0.08), (0.04, 0.11, 0.2))
        profile = _box(rng.uniform(-0.05, 0.03), height, width, depth, 0)
        bag = Tube(f"{name} hand", profile, Part.BAG, 4, 0.01 * side)
    bag.cover(cloth(rng, colour, 0.15))
    if rng.random() < 0.4:
        pocket = bag.band(bag.along[0] + rng.uniform(0.3, 0.7) * height)
        bag.paint[pocket & bag.facing(np.pi, rng.uniform(0.7, 3))] = dye(rng, ACCESSORY)
    return [bag]


def _box(start: float, height: float, width: float, depth: float, ahead: float) -> np.ndarray:
    """The profile of a closed bag."""
    rows = np.array([(0, 0), (0.03, 0.65), (0.25, 0.95), (0.9, 1), (1, 0.8), (1, 0)])
    return (start, 0, 0, ahead) + rows @ [(height, 0, 0, 0), (0, width, depth, 0)]
