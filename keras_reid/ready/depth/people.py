"""The synthetic people whom the ready model learns from. Filming them needs no TensorFlow."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.parallel import map_in_processes
from data_pipelines.synthetic.bodies.clothes import dress
from data_pipelines.synthetic.bodies.filming import Take, film
from data_pipelines.synthetic.bodies.mesh import JOINTS, Joint, Mesh, both
from data_pipelines.synthetic.bodies.motion import Manner

SEED = 0


class Person(NamedTuple):
    """Someone's true `shape` (3, vertices), clothed and upright, and windows of them."""

    shape: np.ndarray
    takes: list[Take]


def filmed(
    bodies: Iterable[Mesh], preparation: DepthPreparation, takes: int, workers: int
) -> Iterator[Person]:
    """Dresses each body, and films it `takes` times, each time with another camera."""
    work = partial(_film, preparation=preparation, takes=takes)
    return map_in_processes(work, enumerate(bodies), workers)


def landmarks(take: Take) -> np.ndarray:
    """(3, 3): the x, y and z of the surface in front of the chest, the neck and the hips."""
    joints, points = take.joints, take.prepared["points"]
    surface = points[points[:, 0] == 0][::4, 1:] / 1000
    hips = 0.8 * joints[both(Joint.HIP)].mean(axis=0) + 0.2 * joints[both(Joint.KNEE)].mean(axis=0)
    marks = np.stack([joints[Joint.CHEST], joints[[Joint.NECK, Joint.HEAD]].mean(axis=0), hips])
    for mark in marks:
        near = surface[(abs(surface[:, :2] - mark[:2]) < 0.15).all(axis=1), 2]
        # A hand may be further in front than the skin can be.
        mark[2] = np.clip(np.median(near) if len(near) else mark[2] - 0.08, mark[2] - 0.16, mark[2])
    return marks


def _film(numbered: tuple[int, Mesh], preparation: DepthPreparation, takes: int) -> Person:
    number, body = numbered
    rng = np.random.default_rng([SEED, number])
    worn, manner = dress(body, rng), Manner.draw(rng)
    (upright,), _ = worn.posed(np.zeros((1, JOINTS, 3)))
    shape = upright[:, : len(body.vertices)]
    return Person(shape, [film(worn, manner, preparation, rng) for _ in range(takes)])
