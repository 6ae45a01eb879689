"""Furnishing a room, and filming it with a real sensor's faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.rendering import Solid, View
from data_pipelines.synthetic.rooms.furniture import FURNITURE, Maker
from data_pipelines.synthetic.rooms.solids import block, moved, turn


@dataclass(frozen=True)
class Room:
    """A camera, the places that it sees where people can stand, and what is around them."""

    view: View
    places: list[np.ndarray]
    walls: list[Solid]
    furniture: list[Solid]

    @classmethod
    def draw(
        cls,
        rng: Generator,
        size: tuple[int, int],
        people: int = 1,
        makers: Sequence[Maker] = FURNITURE,
        elbow_room: float = 0.3,
    ) -> Self:
        """A room with 5 to 12 things in it, from a level, a tilted or an overhead camera.

        `elbow_room` is the least distance in metres from a person's axis to any furniture.
        """
        view, first = _mount(rng, size)
        places = [first]
        for angle in rng.uniform(0, 2 * np.pi, people - 1):
            place = first + rng.uniform(0.5, 1.4) * np.array([np.sin(angle), 0, np.cos(angle)])
            if min(np.linalg.norm(place - other) for other in places) > 0.5:
                places.append(place)

        askew = turn(0, float(rng.choice([0, rng.uniform(-0.7, 0.7)])))
        within = np.array([*places, np.zeros(3)]) @ askew
        left, _, _ = within.min(axis=0) - rng.uniform(0.6, 3)
        right, _, back = within.max(axis=0) + rng.uniform([0.6, 0, elbow_room + 0.05], 3)
        top = max(view.height + 0.2, rng.uniform(2.4, 3.2))
        walls = [
            block(30, -1, 0, 30),
            block(30, top, top + 1, 30),
            block(30, 0, top, 1, 0, back + 0.5),
        ]
        walls += [block(1, 0, top, 30, x) for x in (left - 0.5, right + 0.5)]

        furniture: list[Solid] = []
        wanted = rng.integers(5, 13)
        for _ in range(2 * wanted):
            x, _, z = (first + rng.normal(0, 1.3, 3)) @ askew
            spot = askew @ [np.clip(x, left + 0.3, right - 0.3), 0, min(z, back - 0.3)]
            heading = float(rng.choice([np.pi, rng.uniform(0, 2 * np.pi)]))
            thing = moved(
                makers[int(rng.integers(len(makers)))](rng), askew @ turn(0, heading), spot
            )
            if wanted and _gap(thing, [*places, np.zeros(3)]) > elbow_room:
                furniture, wanted = furniture + thing, wanted - 1
        return cls(view, places, moved(walls, askew), furniture)


def sense(view: View, depth: np.ndarray, rng: Generator) -> np.ndarray:
    """Exact `depth` as a 16-bit picture in millimetres, with noise, holes and flying pixels."""
    depth = np.where(depth < rng.uniform(6, 10), depth, 0).astype(np.float32)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    jump = cv2.dilate(depth, cross) - depth
    # Of a fine picture's pixels, fewer lie on an edge than this coarse one suggests.
    edge = (
        (jump > 0.15) & (depth > 0) & (rng.random(view.size) < rng.uniform(0, view.size[0] / 400))
    )
    if rng.random() < 0.5:  # Time of flight mixes the two sides of an edge.
        depth += edge * jump * rng.random(view.size) ** 2
        depth += (depth > 0) * rng.normal(0, rng.uniform(0.002, 0.012), view.size)
    else:  # Triangulation loses them, and measures in ripples and steps that grow with distance.
        disparity = 1 / depth.clip(0.1) + rng.uniform(0, 0.002) * ripples(view, rng, 40)
        step = rng.uniform(0.001, 0.003)
        depth = ((depth > 0) & ~edge) / (np.rint(disparity / step) * step)
    depth[ripples(view, rng, 30) > rng.uniform(1.6, 3.5)] = 0
    return np.rint(1000 * depth.clip(0, 60)).astype(np.uint16)


def _mount(rng: Generator, size: tuple[int, int]) -> tuple[View, np.ndarray]:
    """A camera, and a place where it sees a standing person's head."""
    focal, kind = size[1] * rng.uniform(0.5, 0.95), rng.random()
    if kind < 0.12:
        view = View(size, focal, rng.uniform(3, 4), np.pi / 2 - abs(rng.normal(0, 0.1)))
        return view, rng.uniform(-0.35, 0.35, 3) * [1, 0, 1]
    height = rng.uniform(0.6, 1.8) if kind < 0.65 else rng.uniform(1.8, 2.9)
    away = rng.uniform(1.3, 5.2)
    half = np.arctan(size[0] / 2 / focal)
    steepest = np.arctan2(height - 2.05, away) + half
    tilt = min(np.arctan2(height - 1, away) + rng.normal(0, 0.1), steepest)
    aside = rng.uniform(-0.6, 0.6) * (away - 0.6) * size[1] / 2 / focal
    return View(size, focal, height, tilt, rng.normal(0, 0.03)), np.array([aside, 0, away])


def _gap(thing: list[Solid], places: list[np.ndarray]) -> float:
    _, centres, axes = map(np.array, zip(*thing, strict=True))
    gaps = abs(centres - np.array(places)[:, None]) - abs(axes).sum(axis=2)
    return float(np.linalg.norm(gaps[..., ::2].clip(0), axis=2).min())


def ripples(view: View, rng: Generator, count: int) -> np.ndarray:
    """Smooth noise with a spread of about one."""
    return cv2.resize(rng.normal(0, 1.4, (count, count)), view.size[::-1])
