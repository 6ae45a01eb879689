"""Following people from glance to glance, by where they should be and what they look like.

Each pairing of a person and a figure gets its log odds against the figure being someone new or
nobody. The best assignment is taken, and no pairing whose odds are against it. Motion and colours
settle most pairings, and the embedding is asked about the rest.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy  # Its parts load on first use, and only scenes need the slow `optimize`.

from data_pipelines.records import Clip
from keras_reid.detection.detector import SURE
from keras_reid.embedding.embedder import Embedder
from keras_reid.tracking.cues import Cue
from keras_reid.tracking.figures import Figure, embed_figures
from keras_reid.tracking.glances import Glance
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.target import CONFIRMED, Target

_NEWCOMER, _CLUTTER = -1.0, 3.0
"""The log density of a sure figure being someone new, and of a doubtful one being nobody."""

_HIDDEN = -2.0
"""The log odds that someone who was missed, or is not yet confirmed, is there to be seen."""

_SETTLED = 3.0
"""The lead in log odds, over every other account of a figure, that needs no embedding."""

_COLOUR_VARIANCE = 0.3


class Tracker:
    """Takes one scene's glances, from a file or a stream alike.

    Attributes:
        targets: Who is being followed, confirmed or not.
        likeness: The scene's scale of likeness.
    """

    def __init__(self, embedder: Embedder, scene: Clip) -> None:
        strangers = embedder.card.strangers
        self.targets: list[Target] = []
        self.likeness = Likeness(strangers)
        self._embedder, self._scene = embedder, scene
        self._colours = Cue(_COLOUR_VARIANCE)
        self._vectors = Cue(strangers.variance if strangers else 1)
        self._seconds = 0.0
        self._glances = 0

    def update(self, glance: Glance) -> list[Target]:
        """Follows everyone into the next glance, and returns the confirmed who have now gone."""
        for target in self.targets:
            target.motion.advance(glance.seconds - self._seconds, glance.shift)
        self._seconds, self._glances = glance.seconds, self._glances + 1
        pairs = self._assign(glance) if self.targets and glance.figures else {}
        for target in self.targets:
            target.misses += 1
        for figure in glance.figures:
            if figure in pairs:
                pairs[figure].motion.correct(figure.box, figure.purity, glance.size)
            elif figure.confidence >= SURE:
                pairs[figure] = Target(figure)
                self.targets.append(pairs[figure])
        self.record(glance, pairs)
        gone = [each for each in self.targets if each.has_gone(glance)]
        self.targets = [each for each in self.targets if each not in gone]
        return [each for each in gone if each.is_confirmed]

    def record(self, glance: Glance, pairs: Mapping[Figure, Target]) -> None:
        """Gives each person their figure, whoever paired them, and its vector if one is due."""
        due = [figure for figure, target in pairs.items() if target.wants(figure, glance.seconds)]
        embed_figures(self._embedder, self._scene, due)
        for figure, target in pairs.items():
            target.take(glance, figure)
        if due:
            self.likeness.learn([x.trail.vector for x in pairs.values() if x.trail.weight > 0.5])

    def finish(self) -> list[Target]:
        """Ends the scene, and returns who was still in it. In a photo, one sighting is enough."""
        left, self.targets = self.targets, []
        return [each for each in left if len(each.trail) >= min(CONFIRMED, self._glances)]

    def _assign(self, glance: Glance) -> dict[Figure, Target]:
        targets, figures = self.targets, glance.figures
        boxes = np.array([each.box for each in figures])
        odds = np.array([each.motion.likelihoods(boxes, glance.size) for each in targets])
        odds += _HIDDEN * np.array([[(x.misses > 0) + (not x.is_confirmed)] for x in targets])
        odds -= [_NEWCOMER if each.confidence >= SURE else _CLUTTER for each in figures]
        purities = np.array([each.purity for each in figures])
        colours = self._colours.weigh(
            [each.colours for each in targets], [each.colours for each in figures], purities
        )
        odds += colours.odds
        embed_figures(self._embedder, self._scene, self._in_doubt(figures, odds))
        vectors = self._vectors.weigh(
            [each.look for each in targets], [each.vector for each in figures], purities
        )
        is_own = _best(odds + vectors.odds)
        if not glance.is_repeat:
            self._colours.learn(colours, is_own)
            self._vectors.learn(vectors, is_own)
        return {figures[column]: targets[row] for row, column in np.argwhere(is_own).tolist()}

    def _in_doubt(self, figures: Sequence[Figure], odds: np.ndarray) -> list[Figure]:
        """The clear figures that are due anyway, or that an embedding might give to another."""
        is_own, doubtful = _best(odds), []
        for figure, column, own in zip(figures, odds.T, is_own.T, strict=True):
            rival, target = column[~own].max(initial=-np.inf), self.targets[own.argmax()]
            if not own.any():
                is_open = rival > -_SETTLED
            else:
                is_close = column[own].item() - max(rival, 0) < _SETTLED
                is_open = is_close or target.misses > 1 or target.wants(figure, self._seconds)
            if is_open and figure.is_clear:
                doubtful.append(figure)
        return doubtful


def _best(odds: np.ndarray) -> np.ndarray:
    """Which pairings make the likeliest assignment."""
    is_own = np.zeros(odds.shape, bool)
    is_own[scipy.optimize.linear_sum_assignment(odds.clip(0), maximize=True)] = True
    return is_own & (odds > 0)
