"""What the person finder may be shown of a room, with the right answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from data_pipelines.depth.floor import Floor, is_clear
from data_pipelines.depth.frame import Frame
from data_pipelines.synthetic.rendering import Solid, View, render_solids
from data_pipelines.synthetic.rooms.filming import Room, ripples, sense
from data_pipelines.synthetic.rooms.furniture import FURNITURE, Maker, chair
from data_pipelines.synthetic.rooms.people import draw_person
from data_pipelines.synthetic.rooms.solids import moved, turn

_NOTHING = 60.0  # Metres. Pictures are filtered, which infinity would not survive.
_SEATED = 1.35  # Metres. A head below this may be that of someone on a chair.


@dataclass(frozen=True)
class Subject:
    """A person in a picture.

    Attributes:
        crown: The top of their head in the camera's axes, as (3, 1).
        pixels: Which are theirs.
        is_shown: Whether enough of their head and chest is in sight to recognise them by.
    """

    crown: np.ndarray
    pixels: np.ndarray
    is_shown: bool


@dataclass(frozen=True)
class Trial:
    """A picture, what is taken for its floor and walls, and who is upright on that floor."""

    picture: Frame
    floor: Floor
    walls: list[Floor] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)

    def points(self) -> np.ndarray:
        """The upright points among which crowns are looked for."""
        points = self.picture.coarse().points()
        return self.floor.upright(points.compress(is_clear(self.walls, points), axis=1))


def draw_trials(rng: Generator, size: tuple[int, int]) -> Iterator[Trial]:
    """One room with its people and without, cut out, and as wrong descriptions would make it."""
    makers = [partial(_stretched, maker) for maker in FURNITURE]
    room = Room.draw(rng, size, int(rng.integers(1, 5)), makers, rng.uniform(0.12, 0.35))
    view, people, seats = room.view, [], []
    for place in room.places:
        heading = turn(0, float(rng.choice([rng.normal(np.pi, 0.4), rng.uniform(0, 2 * np.pi)])))
        people.append(moved(draw_person(rng), heading, place))
        if people[-1][0].centre[1] < _SEATED and rng.random() < 0.6:
            seats += moved(chair(rng), heading, place)
    shell = render_solids(view, room.walls).clip(max=_NOTHING)
    things, *bodies = (_soft(view, each, rng) for each in (room.furniture + seats, *people))
    empty = np.minimum(shell, things)
    floor = Floor(view.rotation[:, 1], view.height)
    walls = [_face(view, wall) for wall in room.walls]

    def trial(depth: np.ndarray, shown: list[int], planes: list[Floor]) -> Trial:
        sensed, scale = sense(view, depth, rng), rng.uniform(0.93, 1.07)
        subjects = [_subject(view, people[n], bodies[n], depth, sensed, scale) for n in shown]
        picture = Frame(sensed, scale / 1000, *view.camera.slopes(*size, "a room"))
        found = [Floor(wall.up, scale * wall.drop) for wall in planes if rng.random() < 0.7]
        return Trial(picture, _guess(floor, scale, rng), found, subjects)

    whole = trial(np.min([empty, *bodies], axis=0), list(range(len(people))), walls)
    alone = trial(bodies[0], [0], [])
    yield from (whole, alone, trial(empty, [], walls), trial(things, [], []))
    yield _mistaken(whole if rng.random() < 0.5 else alone, rng)
    if view.tilt < 0.6:  # The wall ahead, taken for the floor under an overhead camera.
        yield Trial(replace(whole.picture, scale=0.001), walls[2], walls)


def _stretched(maker: Maker, rng: Generator) -> list[Solid]:
    return moved(maker(rng), np.diag(rng.uniform([0.7, 0.85, 0.7], [1.3, 1.2, 1.3])))


def _soft(view: View, solids: list[Solid], rng: Generator) -> np.ndarray:
    """Depth with rounded joints, wavy outlines and creases, so that no exact shape is learnt."""
    depth = render_solids(view, solids).clip(max=_NOTHING)
    centimetre = 0.01 * view.focal / np.linalg.norm(solids[0].centre - [0, view.height, 0]).clip(2)
    side = 1 + 2 * round(rng.uniform(0, 3) * centimetre)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    depth = cv2.morphologyEx(depth, cv2.MORPH_OPEN, disc)
    if rng.random() < 0.3:  # Cameras that match patterns fatten what is in front.
        depth = cv2.erode(depth, np.ones((2, 2), np.uint8))
    sway = rng.uniform(0, 1.3) * centimetre
    places = [at + sway * ripples(view, rng, 45) for at in np.indices(view.size)]
    rows, columns = np.array(places, np.float32)
    depth = cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    creases = rng.uniform(0, 0.018) * ripples(view, rng, int(rng.integers(20, 70)))
    return (depth + creases).astype(np.float32)


def _guess(floor: Floor, scale: float, rng: Generator) -> Floor:
    """A floor that is a little wrong, as one that was found or assumed is."""
    is_seen = bool(rng.random() < 0.6 or floor.drop > 2.2)
    error = turn(rng.normal(0, 0.02 if is_seen else 0.17), 0, rng.normal(0, 0.03))
    return Floor(error @ floor.up, scale * floor.drop + rng.uniform(-0.02, 0.04), is_seen)


def _mistaken(trial: Trial, rng: Generator) -> Trial:
    """The picture in the wrong units, or from a camera that is on its side."""
    picture, floor = trial.picture, trial.floor
    if rng.random() < 0.35 or floor.tilt > 45:
        scale = rng.choice([rng.uniform(0.2, 0.45), rng.uniform(1.8, 2.6)])
        floor = replace(floor, drop=scale * floor.drop)
        return Trial(replace(picture, scale=scale * picture.scale), floor)
    roll = float(rng.choice([-90, 90, 180, 180, rng.uniform(50, 310)]))
    picture = picture.rolled(roll).pinhole()
    beneath = np.hstack([picture.points(), [[0], [0], [1]]])
    return Trial(picture, Floor.beneath(beneath, float(rng.choice([0, 0, 30, 60, 90]))))


def _face(view: View, wall: Solid) -> Floor:
    """The side of a wall that the camera sees."""
    half = wall.axes[:, np.linalg.norm(wall.axes, axis=0).argmin()]
    away = wall.centre - [0, view.height, 0]
    normal = -np.sign(away @ half) * half / np.linalg.norm(half)
    return Floor(view.rotation @ normal, float(-normal @ away - np.linalg.norm(half)))


def _subject(
    view: View,
    person: list[Solid],
    body: np.ndarray,
    scene: np.ndarray,
    sensed: np.ndarray,
    scale: float,
) -> Subject:
    head = person[0].centre
    x, y, z = view.rotation @ (head - [0, view.height, 0])
    rows, columns = np.divide(view.size, 2 * view.focal) * z
    is_body = body < _NOTHING / 2
    below = head[1] - view.height - view.rays[is_body] @ view.rotation[:, 1] * body[is_body]
    is_framed = abs(x) < columns - 0.08 and abs(y) < rows - 0.04 and (below > 0.35).any()
    in_sight = scene[is_body] == body[is_body]
    parts = [in_sight[below < depth] for depth in (0.1, 0.6)]
    is_shown = is_framed and all(part.size and part.mean() > 0.6 for part in parts)
    crown = view.rotation @ (head + np.array([0, 0.1 - view.height, 0]))
    pixels = is_body & (scene == body) & (abs(sensed / 1000 - body) < 0.1)
    return Subject(scale * crown[:, None], pixels, bool(is_shown))
