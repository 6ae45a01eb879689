"""Following people from glance to glance, by where they should be and what they look like.

Each pairing of a person and a figure gets its log odds against the figure being someone new or
nobody. The best assignment is taken, and no pairing whose odds are against it.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from keras_reid.detection.boxes import shared_areas
from keras_reid.matching.strangers import Strangers
from keras_reid.tracking.finding import SURE
from keras_reid.tracking.glances import Figure, Glance
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.motion import Motion
from keras_reid.tracking.trail import Trail

CONFIRMED = 3
"""Sightings after which a detection is taken for a person."""

PATIENCE = 3.0
"""Seconds for which someone may be hidden."""

_NEWCOMER, _CLUTTER = -1.5, 1.5
"""The log density of a sure figure being someone new, and of a doubtful one being nobody."""

_HIDDEN = -2.0
"""The log odds that someone who was missed, or is not yet confirmed, is there to be seen."""

_EVEN, _SHARPNESS = 0.35, 12.0
"""The likeness that says nothing either way, and the log odds that each unit beyond it adds."""

_RECENT = 0.85
"""What is kept of someone's look at each clear figure."""


class _Figures(NamedTuple):
    """The first fields of a glance's figures, with a row for each."""

    box: np.ndarray
    confidence: np.ndarray
    purity: np.ndarray
    vector: np.ndarray


class Target:
    """Someone who is being followed.

    Attributes:
        trail: What has been seen of them.
        seen: When they were last seen.
        misses: Glances since then.
    """

    def __init__(self, figure: Figure) -> None:
        self.trail, self.motion = Trail(), Motion(figure.box)
        self.seen, self.misses = 0.0, 0
        self._look, self._weight = np.zeros_like(figure.vector), 0.0

    @property
    def is_confirmed(self) -> bool:
        """Whether they have been seen too often to be a detector's slip."""
        return len(self.trail) >= CONFIRMED

    def odds(self, figures: _Figures, likeness: Likeness) -> np.ndarray:
        """The log odds of each figure being this person."""
        alike = likeness(figures.vector @ self._look / max(self._weight, 1e-6))
        trust = figures.purity * min(self._weight, 1)
        otherwise = np.where(figures.confidence >= SURE, _NEWCOMER, _CLUTTER)
        presence = _HIDDEN * ((self.misses > 0) + (not self.is_confirmed))
        place = self.motion.likelihoods(figures.box)
        return place + trust * _SHARPNESS * (alike - _EVEN) + presence - otherwise

    def take(self, glance: Glance, figure: Figure) -> None:
        """Records that the figure is this person."""
        if len(self.trail):
            self.motion.correct(figure.box, figure.purity)
        self.trail.add(glance.frame, figure, glance.is_repeat)
        self.seen, self.misses = glance.seconds, 0
        kept = _RECENT**figure.weight
        self._look = kept * self._look + figure.weight * figure.vector
        self._weight = kept * self._weight + figure.weight

    def has_gone(self, glance: Glance) -> bool:
        """Whether they have been hidden too long, or have walked out of the picture."""
        if self.misses < 2:
            return False
        box = self.motion.box
        inside = shared_areas(box[None], np.array([[0, 0, *glance.size]])).item()
        is_late = glance.seconds - self.seen > PATIENCE
        return is_late or not self.is_confirmed or inside < box[2:].prod() / 2


class Tracker:
    """Takes one scene's glances, from a file or a stream alike.

    Attributes:
        targets: Who is being followed, confirmed or not.
        likeness: The scene's scale of likeness.
    """

    def __init__(self, strangers: Strangers | None) -> None:
        self.targets: list[Target] = []
        self.likeness = Likeness(strangers)
        self._seconds = 0.0
        self._glances = 0

    def update(self, glance: Glance) -> list[Target]:
        """Follows everyone into the next glance, and returns the confirmed who have now gone."""
        for target in self.targets:
            target.motion.advance(glance.seconds - self._seconds, glance.shift)
        self._seconds, self._glances = glance.seconds, self._glances + 1
        if not glance.is_repeat:
            self.likeness.learn(glance.figures)
        pairs = self._assign(glance)
        for target in self.targets:
            target.misses += 1
        for place, figure in enumerate(glance.figures):
            if place not in pairs and figure.confidence >= SURE:
                pairs[place] = Target(figure)
                self.targets.append(pairs[place])
            if place in pairs:
                pairs[place].take(glance, figure)
        gone = [each for each in self.targets if each.has_gone(glance)]
        self.targets = [each for each in self.targets if each not in gone]
        return [each for each in gone if each.is_confirmed]

    def finish(self) -> list[Target]:
        """Ends the scene, and returns who was still in it. In a photo, one sighting is enough."""
        left, self.targets = self.targets, []
        return [each for each in left if len(each.trail) >= min(CONFIRMED, self._glances)]

    def _assign(self, glance: Glance) -> dict[int, Target]:
        if not (self.targets and glance.figures):
            return {}
        figures = _Figures(*map(np.array, zip(*(each[:4] for each in glance.figures), strict=True)))
        odds = np.array([each.odds(figures, self.likeness) for each in self.targets]).clip(0)
        pairs = zip(*linear_sum_assignment(odds, maximize=True), strict=True)
        return {int(place): self.targets[row] for row, place in pairs if odds[row, place] > 0}
