"""Whole people, and their look-alikes."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator, default_rng

from data_pipelines.synthetic.crowd import accessories, clothes
from data_pipelines.synthetic.crowd.fabrics import TOP, TROUSERS, dye
from data_pipelines.synthetic.crowd.tubes import Figure
from data_pipelines.synthetic.walker import Walker

_FEWEST_DIFFERENCES = 3


class Looks(NamedTuple):
    """A seed for each thing that tells people apart."""

    build: int
    head: int
    top_colour: int
    top: int
    bottom_colour: int
    bottom: int
    shoes: int
    bag: int

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """Someone new."""
        return cls(*rng.integers(2**62, size=len(cls._fields)).tolist())

    def look_alike(self, rng: Generator) -> Self:
        """Someone else, who shares some of these looks."""
        differences = rng.integers(_FEWEST_DIFFERENCES, len(self) - 1)
        differs = rng.permutation(len(self)) < differences
        return type(self)(*np.where(differs, self.draw(rng), self).tolist())


class Person:
    """A `walker`'s build and gait, and the `figure` that is drawn for them."""

    def __init__(self, looks: Looks) -> None:
        self.walker = walker = Walker.draw(looks.build, 0)
        face = default_rng(looks.head)
        skin = accessories.skin_tone(face)
        shirt = dye(default_rng(looks.top_colour), TOP)
        trousers = dye(default_rng(looks.bottom_colour), TROUSERS)
        top = clothes.top(default_rng(looks.top), walker, skin, shirt)
        bottom = clothes.bottom(default_rng(looks.bottom), walker, skin, trousers)
        shoes = clothes.shoes(default_rng(looks.shoes), skin, legs=bottom[1:])
        bags = accessories.bags(default_rng(looks.bag), walker, trunk=top[0])
        self.figure = Figure([*accessories.head(face, walker, skin), *top, *bottom, *shoes, *bags])
