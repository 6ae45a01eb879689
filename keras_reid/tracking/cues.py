"""What a likeness says about two figures being one person, as the scene itself has shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_PRIOR_WEIGHT = 10
_MEMORY = 0.998
"""What is kept of the evidence each time that it is added to: light changes within minutes."""

_NEARER, _SPREAD = 1.0, 0.45
"""At first, how far below strangers' the log distances of one person lie, and their deviation."""

_MOST_ODDS = 5.0
"""Boxes slip, and people dress alike, so no likeness is proof."""

_RECENT = 0.8
"""What is kept of someone's look at each clear figure."""


class Look:
    """The mean of someone's recent unit vectors."""

    def __init__(self) -> None:
        self.weight = 0.0
        self._total: np.ndarray | float = 0.0

    def add(self, vector: np.ndarray, weight: float) -> None:
        """Takes in a figure's vector, with its weight from 0 to 1."""
        kept = _RECENT**weight
        self._total, self.weight = kept * self._total + weight * vector, kept * self.weight + weight

    def distances(self, vectors: np.ndarray) -> np.ndarray:
        """The logarithm of one less each vector's cosine with the mean."""
        cosines = (vectors * self._total).sum(axis=1) / max(np.linalg.norm(self._total), 1e-9)
        return np.log((1 - cosines).clip(0.01))


class Evidence(NamedTuple):
    """Each (people, figures): the distance, how far it is trusted, and its log odds of a match."""

    distances: np.ndarray
    trust: np.ndarray
    odds: np.ndarray


class Cue:
    """Two normal laws of `Look.distances`: to the person's own figures, and to others'.

    Args:
        variance: One less the cosine that is expected of two strangers.
    """

    def __init__(self, variance: float) -> None:
        means = np.log(variance) - np.array([_NEARER, 0])
        self._sums = _PRIOR_WEIGHT * np.array([np.ones(2), means, means**2 + _SPREAD**2])

    def weigh(
        self, looks: Sequence[Look], vectors: Sequence[np.ndarray | None], purities: np.ndarray
    ) -> Evidence:
        """What the figures' vectors say. A figure without one says nothing."""
        distances = np.zeros((len(looks), len(vectors)))
        is_known = np.array([each is not None for each in vectors])
        if len(known := np.array([each for each in vectors if each is not None])):
            distances[:, is_known] = [look.distances(known) for look in looks]
        (own, other), squares = self._sums[1:] / self._sums[0]
        variance = (squares.sum() - own**2 - other**2) / 2 + (_SPREAD / 2) ** 2
        odds = max(other - own, 0) / variance * ((own + other) / 2 - distances)
        trust = np.outer([min(look.weight, 1) for look in looks], purities * is_known)
        return Evidence(distances, trust, trust * _MOST_ODDS * np.tanh(odds / _MOST_ODDS))

    def learn(self, evidence: Evidence, is_own: np.ndarray) -> None:
        """Takes in evidence, once it is settled which figure is whose."""
        powers = evidence.distances ** np.arange(3)[:, None, None]
        weights = evidence.trust**2 * is_own.any(axis=0)
        for law, own in enumerate((weights * is_own, weights * ~is_own)):
            if own.any():
                self._sums[:, law] = _MEMORY * self._sums[:, law] + (powers * own).sum(axis=(1, 2))
