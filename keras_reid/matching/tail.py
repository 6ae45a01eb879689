"""How often an impostor reaches a score, extended beyond the scores that were seen."""

import numpy as np
from numpy.typing import ArrayLike

from keras_reid.matching.calibration import Scores

_FITTED_SHARE = 0.15

_CEILING = 1.001
"""Just past any similarity, so that a score of 1 stays finite when stretched."""

MARGIN = 2e-4
"""Added to each threshold, so that rounding never lets in a score that impostors tie with."""


class Tail:
    """The observed distribution up to its top scores, and an exponential one fitted to those.

    Only the top is fitted because the bulk says little about it: look-alikes give one model a
    long tail, while another's scores pile up below a ceiling.
    """

    def __init__(self, impostors: Scores) -> None:
        values = _stretch(impostors.quantiles)
        fitted = max(round(len(values) * _FITTED_SHARE), 2)
        self._knots = values[:-fitted]
        self._chances = np.arange(len(values), fitted, -1) / (len(values) + 1)
        # The scale is widened where few pairs of people stand behind it.
        doubt = 1 + 1 / max(impostors.pairs * _FITTED_SHARE, 1)
        self._scale = max(doubt * (values[-fitted:].mean() - self._knots[-1]), 1e-6)

    def chance(self, score: ArrayLike) -> np.ndarray:
        """The probability that one impostor's clip reaches `score`."""
        value = _stretch(score)
        beyond = np.maximum(value - self._knots[-1], 0)
        return np.interp(value, self._knots, self._chances) * np.exp(-beyond / self._scale)

    def score(self, chance: ArrayLike) -> np.ndarray:
        """The inverse of `chance`."""
        chance = np.maximum(chance, np.finfo(float).tiny)
        beyond = self._scale * np.maximum(np.log(self._chances[-1] / chance), 0)
        value = np.interp(chance, self._chances[::-1], self._knots[::-1]) + beyond
        return _CEILING * np.tanh(value) + MARGIN


def _stretch(scores: ArrayLike) -> np.ndarray:
    """Fisher's transform, which lifts the ceiling off a similarity."""
    return np.arctanh(np.clip(np.asarray(scores, float), -1, 1) / _CEILING)
