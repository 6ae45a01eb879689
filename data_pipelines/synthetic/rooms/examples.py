"""Labelled examples for the two networks of the person finder."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from data_pipelines.depth.portraits import SHAPE, STRIDE, Samples
from data_pipelines.depth.summits import propose_crowns, summits
from data_pipelines.synthetic.rooms.trials import Subject, Trial, draw_trials

# Metres from a crown. A place that is between the two is neither right nor wrong.
_RIGHT, _WRONG = 0.16, 0.3
_PER_HEAD, _PER_TRIAL = 3, 50  # How many of a head's summits are kept, and of all the others.
_DECOYS = 4
_NOBODY = np.zeros(SHAPE, bool)


class Example(NamedTuple):
    """A network's input, and the right answers.

    Attributes:
        inputs: A summit's views, or a portrait's channels as 127ths.
        is_person: Whether it is at someone's crown.
        is_clear: Whether that can be told from what is in sight.
        way: From there to the crown, in the network's unit.
        pixels: Which samples of a portrait are the person.
    """

    inputs: np.ndarray
    is_person: bool
    is_clear: bool = True
    way: np.ndarray = np.zeros(3)
    pixels: np.ndarray = _NOBODY


def summit_examples(rng: Generator) -> Iterator[Example]:
    """The summits of one room."""
    for trial in draw_trials(rng, (120, 160)):
        places, views = summits(trial.points(), trial.floor)
        is_other = np.ones(len(places), bool)
        for subject in trial.subjects:
            distance = np.linalg.norm(places - _crown(trial, subject), axis=1)
            is_other &= distance > _WRONG
            for view in rng.permutation(views[distance < _RIGHT])[: _PER_HEAD * subject.is_shown]:
                yield Example(view, True)
        for view in rng.permutation(views[is_other])[:_PER_TRIAL]:
            yield Example(view, False)


def portrait_examples(rng: Generator) -> Iterator[Example]:
    """The portraits of one room's people, and of what the summits' network takes for people."""
    for trial in draw_trials(rng, (240, 320) if rng.random() < 0.7 else (180, 240)):
        crowns = [_crown(trial, subject) for subject in trial.subjects]
        for subject, crown in zip(trial.subjects, crowns, strict=True):
            # Someone who is followed is looked for where they were a frame ago.
            for spread in (0.045, 0.1)[: 2 if trial.walls else 1]:
                way = rng.normal(0, spread, 3)
                portrait = Samples(trial.picture, trial.floor, crown - way)
                pixels = portrait.take(subject.pixels) & (portrait.depth > 0)
                is_clear = subject.is_shown and np.linalg.norm(way) < _WRONG
                if np.count_nonzero(pixels) > 40:
                    yield Example(_packed(portrait), True, bool(is_clear), way / STRIDE, pixels)
        places = [place for place, _ in propose_crowns(trial.points(), trial.floor)]
        decoys = [at for at in places if all(np.linalg.norm(at - c) > _WRONG for c in crowns)]
        for place in decoys[:_DECOYS]:
            guess = place + rng.normal(0, 0.02, 3)
            yield Example(_packed(Samples(trial.picture, trial.floor, guess)), False)


def _crown(trial: Trial, subject: Subject) -> np.ndarray:
    return trial.floor.upright(subject.crown)[:, 0]


def _packed(portrait: Samples) -> np.ndarray:
    return np.rint(127 * portrait.channels()).astype(np.int8)
