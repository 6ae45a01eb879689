"""Labelled clips of a crowd that passes several cameras."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from data_pipelines.synthetic.crowd.filming import Viewpoint
from data_pipelines.synthetic.crowd.people import Looks, Person


class Sighting(NamedTuple):
    """One person's pass before one camera, with the `frames` and `parts` of a `Shot`."""

    person: int
    camera: int
    frames: np.ndarray
    parts: np.ndarray


def film_site(
    seed: int,
    site: int = 0,
    people: int = 32,
    cameras: int = 4,
    frames: int = 1,
    size: tuple[int, int] = (168, 70),
    look_alikes: float = 0.0,
) -> Iterator[Sighting]:
    """Yields each person under each camera, person by person.

    Args:
        seed: The population. The ready model learnt from seed 0 alone.
        site: Which of its sites; each has its own people and cameras.
        people: How many pass by.
        cameras: How many film them.
        frames: In each clip.
        size: A crop's height and width.
        look_alikes: The share of people who are dressed partly as an earlier one is.
    """
    rng, *others = np.random.default_rng([seed, site]).spawn(1 + cameras)
    viewpoints = [Viewpoint(other, size) for other in others]
    crowd: list[Looks] = []
    for number in range(people):
        is_alike = crowd and rng.random() < look_alikes
        crowd.append(crowd[rng.integers(number)].look_alike(rng) if is_alike else Looks.draw(rng))
        person = Person(crowd[-1])
        for camera, viewpoint in enumerate(viewpoints):
            yield Sighting(number, camera, *viewpoint.film(person, frames))
