"""How often the person is found in cluttered synthetic rooms, and how often an empty one has one.

    python -m benchmarks.rooms [--rooms 200] [--familiar]

Each room is one 320×240 frame, with a standing person and without. Its furniture is of kinds that
the person finder was never fitted on. `--familiar` draws the kinds that it was, for development.
"""

import argparse
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.harness import print_table
from data_pipelines.clips import as_clip
from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.synthetic.rendering import Solid, View, render_solids
from data_pipelines.synthetic.rooms.filming import Room, sense
from data_pipelines.synthetic.rooms.furniture import FURNITURE, Maker
from data_pipelines.synthetic.rooms.people import draw_person
from data_pipelines.synthetic.rooms.solids import block, legs, moved, solid, strut, turn

SIZE = (240, 320)


def _bed(rng: Generator) -> list[Solid]:
    high = rng.uniform(0.5, 0.8)
    back = solid("box", (0, high + 0.2, -0.7), (0.45, 0.4, 0.08), turn(-rng.uniform(0.3, 1.2)))
    pillow = solid("ball", (0, high + 0.45, -0.8), (0.25, 0.15, 0.1))
    return [block(0.9, high - 0.2, high, 1.8), back, pillow, *legs(0.9, high, 1.8)]


def _drip(rng: Generator) -> list[Solid]:
    high = rng.uniform(1.6, 2)
    bag = block(0.13, high - 0.3, high - 0.05, 0.06, 0.12, shape="ball")
    return [block(0.03, 0, high, 0.03), bag, block(0.25, 0.9, 1.2, 0.2), block(0.5, 0, 0.08, 0.5)]


def _curtain(rng: Generator) -> list[Solid]:
    folds = np.arange(-0.5, rng.uniform(0, 0.8), 0.1)
    return [block(0.13, 0.3, 2.1, 0.13, x, rng.normal(0, 0.03), "rod") for x in folds]


def _punchbag(rng: Generator) -> list[Solid]:
    high, wide = rng.uniform(1.5, 1.9), rng.uniform(0.3, 0.42)
    return [block(wide, high - 1.1, high, wide, shape="rod"), block(0.03, high, 2.6, 0.03)]


def _treadmill(rng: Generator) -> list[Solid]:
    high = rng.uniform(1.1, 1.4)
    posts = [strut((x, 0.1, 0.6), (x, high, 0.75), 0.04) for x in (-0.35, 0.35)]
    return [block(0.8, 0, 0.2, 1.7), block(0.7, high - 0.1, high + 0.25, 0.15, 0, 0.75), *posts]


def _bicycle(rng: Generator) -> list[Solid]:
    high = rng.uniform(1, 1.3)
    bars = [((0, 0.3, 0), (0, 0.95, -0.3)), ((0, 0.3, 0.3), (0, high, 0.4))]
    bars.append(((-0.3, high, 0.4), (0.3, high, 0.4)))
    saddle, wheel = (
        block(0.2, 0.92, 1, 0.28, 0, -0.3, "ball"),
        block(0.15, 0, 0.65, 0.9, 0, 0, "ball"),
    )
    return [saddle, wheel, *(strut(*bar, 0.035) for bar in bars)]


def _ladder(rng: Generator) -> list[Solid]:
    high = rng.uniform(1.3, 2)
    rails = [strut((x, 0, z), (x, high, 0), 0.03) for x in (-0.22, 0.22) for z in (-0.4, 0.4)]
    steps = np.arange(0.25, high, 0.28)
    return rails + [block(0.44, y, y + 0.04, 0.1, 0, 0.4 * (1 - y / high)) for y in steps]


def _gas_bottles(rng: Generator) -> list[Solid]:
    parts = []
    for x in 0.26 * np.arange(rng.integers(1, 4)):
        high = rng.uniform(1.1, 1.5)
        parts += [block(0.24, 0, high, 0.24, x, 0, "rod"), solid("ball", (x, high, 0), 0.12)]
        parts.append(block(0.09, high, high + 0.24, 0.09, x, 0, "rod"))
    return parts


def _pallet(rng: Generator) -> list[Solid]:
    stacks = [(x, z, 0.3 * rng.integers(1, 7)) for x in (-0.4, 0, 0.4) for z in (-0.2, 0.2)]
    return [block(0.38, 0, high, 0.38, x, z) for x, z, high in stacks]


def _water_cooler(rng: Generator) -> list[Solid]:
    high = rng.uniform(0.9, 1.1)
    return [block(0.33, 0, high, 0.33), block(0.27, high, high + 0.45, 0.27, shape="rod")]


def _clothes_rail(rng: Generator) -> list[Solid]:
    high, places = rng.uniform(1.3, 1.7), np.arange(-0.5, 0.5, rng.uniform(0.12, 0.3))
    clothes = [block(0.1, high - rng.uniform(0.7, 1.2), high, 0.48, x, 0, "rod") for x in places]
    return [block(1.2, high, high + 0.04, 0.04), *legs(1.2, high, 0.05), *clothes]


def _balloons(rng: Generator) -> list[Solid]:
    places = rng.normal([0, 1.6, 0], [0.15, 0.2, 0.15], (rng.integers(1, 5), 3))
    counter = block(rng.uniform(0.5, 1.5), 0, 0.95, 0.5)
    return [counter, *(solid("ball", place, (0.13, 0.16, 0.13)) for place in places)]


KINDS: dict[str, Sequence[Maker]] = {
    "Ward": (_bed, _drip, _curtain),
    "Gym": (_punchbag, _treadmill, _bicycle),
    "Warehouse": (_ladder, _gas_bottles, _pallet),
    "Shop": (_water_cooler, _clothes_rail, _balloons),
}


def draw_frames(
    rng: Generator, makers: Sequence[Maker]
) -> tuple[View, np.ndarray, np.ndarray, np.ndarray]:
    """A camera, its picture with a person, their pixels, and its picture without them.

    Rooms are drawn again until furniture hides at most a fifth of the person. A flying pixel more
    than 10 cm behind them is not theirs.
    """
    while True:
        room = Room.draw(rng, SIZE, makers=makers)
        person = draw_person(rng, is_standing=True)
        person = moved(person, turn(0, rng.uniform(0, 2 * np.pi)), room.places[0])
        body = render_solids(room.view, person)
        empty = render_solids(room.view, room.walls + room.furniture)
        if np.count_nonzero(body < empty) > 0.8 * np.count_nonzero(np.isfinite(body)):
            picture = sense(room.view, np.minimum(body, empty), rng)
            truth = (body < empty) & (abs(picture / 1000 - body) < 0.1)
            return room.view, picture, truth, sense(room.view, empty, rng)


def draw_cut_out(rng: Generator, makers: Sequence[Maker]) -> tuple[View, np.ndarray]:
    """A camera, and its picture of one piece of furniture with no background."""
    room, maker = Room.draw(rng, SIZE, makers=makers), makers[int(rng.integers(len(makers)))]
    thing = moved(maker(rng), turn(0, rng.uniform(0, 2 * np.pi)), room.places[0])
    return room.view, sense(room.view, render_solids(room.view, thing), rng)


def find(view: View, picture: np.ndarray) -> np.ndarray | str:
    """The pixels that are taken for the person, or why there are none."""
    camera = view.camera
    try:
        with open_recording(as_clip(picture, camera.model_dump(exclude_none=True))) as recording:
            extraction = Extraction(recording)
            [(_, body)] = extraction
    except InputError as error:
        return "nobody" if isinstance(error, NoPersonError) else "refused"
    x, y, z = extraction.scene.floor.to_camera(body)
    rows, columns = np.rint([camera.cy - camera.fy * y / z, camera.cx + camera.fx * x / z])
    found = np.zeros(picture.shape, bool)
    found[rows.astype(int), columns.astype(int)] = True
    return found


def score(makers: Sequence[Maker], seeds: list[list[int]]) -> Counter[str]:
    """How many of these rooms end in each way."""
    counts: Counter[str] = Counter(rooms=len(seeds))
    for seed in seeds:
        view, picture, truth, empty = draw_frames(rng := np.random.default_rng(seed), makers)
        if isinstance(found := find(view, picture), str):
            counts[found] += 1
        else:
            overlap = np.count_nonzero(found & truth) / np.count_nonzero(found | truth)
            counts["found" if overlap >= 0.9 else "rough" if overlap >= 0.5 else "wrong"] += 1
        counts["ghosts"] += not isinstance(find(view, empty), str)
        counts["dummies"] += not isinstance(find(*draw_cut_out(rng, makers)), str)
    return counts


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=200)
    parser.add_argument("--familiar", action="store_true")
    args = parser.parse_args()
    kinds = {"Familiar": FURNITURE} if args.familiar else KINDS
    rooms = range(args.rooms // len(kinds))
    scores = {
        name: score(makers, [[1 + args.familiar, kind, room] for room in rooms])
        for kind, (name, makers) in enumerate(kinds.items())
    }
    scores["All"] = sum(scores.values(), Counter())
    columns = {
        "rooms": "Rooms",
        "found": "Overlap ≥ 0.9",
        "rough": "0.5 to 0.9",
        "wrong": "Under 0.5",
        "nobody": "Nobody found",
        "refused": "Refused",
        "ghosts": "Empty rooms with a person",
        "dummies": "Cut-out furniture taken for one",
    }
    rows = ([name, *(counts[key] for key in columns)] for name, counts in scores.items())
    print_table(["Kind", *columns.values()], rows)


if __name__ == "__main__":
    main()
