"""A body's trunk, arms, legs and feet, with what is worn on them."""

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.crowd.fabrics import ACCESSORY, choose, cloth, dye, stamp
from data_pipelines.synthetic.crowd.posing import ELBOW, SIDES, WRIST, back_length
from data_pipelines.synthetic.crowd.tubes import Part, Tube
from data_pipelines.synthetic.walker import Walker

_SHIRT, _JUMPER, _JACKET, _COAT, _DRESS = range(5)


def top(rng: Generator, walker: Walker, skin: np.ndarray, colour: np.ndarray) -> list[Tube]:
    """The trunk, and then the arms, in a shirt, jumper, jacket, coat or dress."""
    kind = choose(rng, (34, 24, 28, 10, 4))
    is_outer = kind in (_JACKET, _COAT)
    slack = rng.uniform(0, 0.008) + (rng.uniform(0.003, 0.013) if is_outer else 0)
    below_hips = rng.uniform(0.07, 0.26) if kind >= _COAT else rng.uniform(-0.05, 0.05)
    swatch, trim = cloth(rng, colour, 0.12 if is_outer else 0.27), dye(rng)
    if is_outer and rng.random() < 0.25:  # Quilted.
        swatch[:: rng.integers(7, 14)] *= 0.55
    trunk = _trunk(walker, slack, below_hips)
    trunk.cover(swatch)

    reach = (
        WRIST
        if kind != _SHIRT and kind != _DRESS
        else (0, 0.09, 0.2, WRIST)[choose(rng, (1, 6, 1, 3))]
    )
    reach += rng.uniform(-0.025, 0.015)
    sleeve = cloth(rng, trim, 0.15) if rng.random() < 0.12 else swatch
    arms = [_arm(f"{side} arm", walker, slack, reach) for side in SIDES]
    for arm in arms:
        arm.cover(sleeve)
    _trim(rng, trunk, arms, trim)
    for column, chance in ((0.5, 0.15 if is_outer else 0.4), (0, 0.12)):
        if rng.random() < chance:
            _print(rng, trunk, column)
    _front(rng, trunk, skin, is_open=rng.random() < (0.55 if is_outer else 0.08))
    for arm in arms:
        _bare(arm, arm.band(reach), skin)
    hood = []
    if kind in (_JUMPER, _JACKET, _COAT) and rng.random() < 0.35:
        profile = [(-0.035, 0, 0, -0.04), (-0.02, 0.055, 0.03, -0.04), (0.03, 0.065, 0.035, -0.055)]
        hood = [Tube("trunk", [*profile, (0.09, 0, 0, -0.07)], Part.CHEST)]
        hood[0].cover(swatch if rng.random() < 0.7 else cloth(rng, dye(rng), 0))
    return [trunk, *arms, *hood]


def bottom(rng: Generator, walker: Walker, skin: np.ndarray, colour: np.ndarray) -> list[Tube]:
    """The hips, and then the legs, in trousers, shorts or a skirt."""
    trousers, shorts, cropped, skirt = np.arange(4) == choose(rng, (74, 13, 4, 9))
    knee, thick = walker.legs / 2 - 0.015, walker.girth**0.6
    ankle = 2 * knee
    hem = (
        ankle if trousers else knee * (rng.uniform(1.3, 1.7) if cropped else rng.uniform(0.5, 1.2))
    )
    swatch = cloth(rng, colour, 0.25 if shorts or skirt else 0.04)
    width, depth = 0.95 * walker.hips, 0.062 * thick
    profile = [(-0.09, 0.78 * width, 0.8 * depth, 0), (-0.02, width, depth, -0.003)]
    if skirt:
        hem *= rng.choice([1, 1, 1.5])
        profile.append((hem, width * rng.uniform(1.1, 1.4), 1.2 * depth, 0.01))
    else:
        profile += [(0.03, width, depth, -0.005), (0.07, 0.3 * width, 0.4 * depth, 0)]
    hips = Tube("hips", profile, Part.THIGHS, 2.3, hangs_from=0 if skirt else np.inf)
    hips.cover(swatch)
    hips.parts[hips.band(knee)] = Part.SHINS
    if rng.random() < 0.4:
        hips.paint[hips.band(-0.05, -0.03)] = dye(rng, ACCESSORY)

    along = np.array([-0.03, 0.03, 0.5 * knee, knee, 1.35 * knee, 1.85 * knee, ankle])
    radii = thick * np.array([0.04, 0.051, 0.044, 0.032, 0.033, 0.021, 0.02])
    loose = np.maximum(radii + 0.002, 0 if skirt else rng.uniform(0.018, 0.045))
    shape = _hemmed(along, radii, loose, hem)
    under = dye(rng, ACCESSORY) if rng.random() < (0.45 if skirt else 0.05) else skin
    stripe = dye(rng, ACCESSORY) if rng.random() < 0.07 else None
    fading = rng.uniform(0, 0.35) * (colour[2] > 1.15 * colour[0])
    legs = [Tube(f"{side} leg", shape, Part.THIGHS) for side in SIDES]
    for leg, side in zip(legs, SIDES.values(), strict=True):
        leg.cover(swatch[:, ::side])
        worn = np.exp(-np.square((leg.along - 0.6 * knee) / knee))[:, None] * np.cos(2 * leg.angle)
        leg.paint *= 1 + fading * worn[..., None]
        if stripe is not None:
            leg.paint[leg.facing(side * np.pi / 2, 0.25)] = stripe
        _bare(leg, leg.band(hem), under)
        leg.parts[leg.band(knee)] = Part.SHINS
    return [hips, *legs]


def shoes(rng: Generator, skin: np.ndarray, legs: list[Tube]) -> list[Tube]:
    """The feet. Boots and socks are painted on `legs`."""
    colour = skin if rng.random() < 0.07 else dye(rng, ACCESSORY)
    sole = np.full(3, 0.85) if rng.random() < 0.35 else 0.7 * colour
    shaft = rng.uniform(0.03, 0.17) if rng.random() < 0.14 else 0
    accent = dye(rng, ACCESSORY) if rng.random() < 0.3 else colour
    profile = [(-0.035, 0, 0, -0.01), (-0.025, 0.022, 0.026, -0.008), (0.03, 0.027, 0.024, -0.01)]
    profile += [(0.09, 0.025, 0.015, -0.018), (0.112, 0, 0, -0.02)]
    feet = [Tube(f"{side} foot", profile, Part.FEET, 2.6, creases=0.5) for side in SIDES]
    for foot, leg in zip(feet, legs, strict=True):
        foot.paint[:] = colour
        foot.paint[foot.band(0.01, 0.045)] = accent
        foot.paint[foot.facing(np.pi, 1.1)] = sole
        leg.paint[leg.band(leg.along[-1] - shaft)] = colour
    return feet


def _trunk(walker: Walker, slack: float, below_hips: float) -> Tube:
    back, depth = back_length(walker), 0.062 * walker.girth**0.7 + slack
    chest, hips = 0.82 * walker.shoulders + slack, walker.hips + 0.004 + slack
    waist = 0.083 * walker.girth**0.8 + 1.5 * slack
    profile = [
        (-0.012, 0.03, 0.032, 0),
        (0.008, 0.05, 0.042, 0),
        (0.035, 0.95 * walker.shoulders, 0.75 * depth, 0),
        (0.11, chest, depth, 0.005),
        (0.66 * back, waist, depth * walker.girth**0.3, 0.005),
        (back - 0.051, (waist + 2 * hips) / 3, depth + 0.004, 0),
        (back + below_hips, hips + 0.005 + 0.12 * below_hips, depth + 0.008, 0),
    ]
    trunk = Tube("trunk", profile, Part.CHEST, 2.4, hangs_from=back)
    trunk.parts[trunk.band(0.5 * back)] = Part.BELLY
    trunk.parts[trunk.band(back + 0.03)] = Part.THIGHS
    return trunk


def _arm(bone: str, walker: Walker, slack: float, reach: float) -> Tube:
    along = np.array(
        [-0.028, -0.015, 0.02, ELBOW, ELBOW + 0.04, WRIST, WRIST + 0.04, WRIST + 0.085]
    )
    radii = walker.girth**0.6 * np.array([0, 0.02, 0.029, 0.022, 0.023, 0.014, 0.019, 0.006])
    return Tube(bone, _hemmed(along, radii, radii + 0.003 + 0.6 * slack, reach), Part.ARMS)


def _hemmed(along: np.ndarray, bare: np.ndarray, clothed: np.ndarray, hem: float) -> np.ndarray:
    """The profile of a limb that has the radii `clothed` down to `hem`, and `bare` below."""
    knots = np.sort(np.append(along, [hem - 0.001, hem]))
    radii = np.where(knots < hem, np.interp(knots, along, clothed), np.interp(knots, along, bare))
    return np.column_stack([knots, radii, 1.05 * radii, 0 * knots])


def _bare(tube: Tube, where: np.ndarray, skin: np.ndarray) -> None:
    tube.paint[where] = skin
    tube.creases[where] = 0.15


def _trim(rng: Generator, trunk: Tube, arms: list[Tube], colour: np.ndarray) -> None:
    """Now and then adds a yoke, a chest band, side panels, sleeve stripes or a showing hem."""
    start = rng.uniform(0.05, 0.2)
    yoke, band, panels, stripes, hem = rng.random(5) < (0.08, 0.08, 0.04, 0.07, 0.15)
    for tube, drop in ((trunk, 0), *((arm, 0.045) for arm in arms)):
        if yoke:
            tube.paint[tube.band(-1, start - drop)] = colour
        if band:
            tube.paint[tube.band(start - drop, 1.3 * start - drop)] = colour
    for arm, side in zip(arms, SIDES.values(), strict=True):
        if panels:
            trunk.paint[trunk.facing(side * np.pi / 2, 0.6)] = colour
        if stripes:
            arm.paint[arm.facing(side * np.pi / 2, 0.4)] = colour
    if hem:
        trunk.paint[trunk.band(trunk.along[-1] - rng.uniform(0.01, 0.04))] = dye(rng)


def _print(rng: Generator, trunk: Tube, place: float) -> None:
    """Prints on the chest (`place` is 0.5 of the way round) or on the back (0)."""
    columns = trunk.paint.shape[1]
    shift = round((0.5 - place) * columns)
    paint = np.roll(trunk.paint, shift, axis=1)
    is_badge = rng.random() < 0.25
    row = int(trunk.along.searchsorted(rng.uniform(0.08, 0.11 if is_badge else 0.17)))
    radius = int(rng.integers(3, 6) if is_badge else rng.integers(10, 22))
    stamp(rng, paint, (columns // 2 + 12 * is_badge, row), radius)
    trunk.paint = np.roll(paint, -shift, axis=1)


def _front(rng: Generator, trunk: Tube, skin: np.ndarray, is_open: bool) -> None:
    """What shows from the front: a shirt under an open top, the neckline, a tie or a scarf."""
    front, aside, down = trunk.facing(0, np.pi / 2), np.abs(trunk.across), trunk.along[:, None]
    if is_open:
        gap = rng.uniform(0.012, 0.05) + down * rng.choice([rng.uniform(-0.03, 0.08), -0.25])
        shirt = front & (aside < gap) & trunk.band(-1, rng.uniform(0.3, 0.38))
        under = cloth(rng, dye(rng), 0.25)
        trunk.paint[shirt] = under[: len(shirt), np.arange(shirt.shape[1]) % len(under)][shirt]
        trunk.parts[front & (aside < gap) & trunk.band(0.38)] = Part.NOTHING
    elif rng.random() < 0.35:  # A zip or buttons.
        trunk.paint[front & (aside < 0.003)] *= rng.uniform(0.5, 2)
    if rng.random() < 0.2:
        trunk.paint[trunk.band(-1, 0.012)] = dye(rng)
    neckline = rng.uniform(0.01, 0.035) if rng.random() < 0.7 else rng.uniform(0.04, 0.09)
    _bare(trunk, front & (np.hypot(aside / 0.04, down / neckline) < 1), skin)
    if rng.random() < 0.12:
        width = rng.uniform(0.006, 0.03)
        hanging = front & (aside < width) & trunk.band(0, rng.uniform(0.1, 0.28))
        trunk.paint[hanging | trunk.band(-1, width - 0.005)] = dye(rng)
