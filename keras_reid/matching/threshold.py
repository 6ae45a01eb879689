"""From a false-accept rate to the score that a match must reach."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from data_pipelines.errors import InputError
from keras_reid.matching.calibration import Calibration
from keras_reid.matching.tail import MARGIN, Tail

DEFAULT_RATE = 0.05

_AIM = 0.5
"""The share of the rate that is aimed at. Aiming at a limit itself would pass it half the time."""

_EXTRAPOLATION = 10
"""A fitted tail is trusted this many times further out than the pairs of people reach."""

_FAMILIAR_POWER = 0.25
"""A threshold that lets in a share p of a person's look-alikes keeps p to this power of their
true matches. It describes the worst of four depth models that were trained on four people."""

_FEW_PAIRS = 45
"""Fewer than ten people may well hold no look-alikes, and then their tail is far too short."""

_FEW_PAIRS_MISSES = 0.1
"""The share of true matches given up in that case, at the default rate."""

_REPEAT_POWER = 1 / 3
"""A person's clips are alike, so n of them give as many chances as n to this power would."""


@dataclass(frozen=True)
class Thresholds:
    """The scores that let at most about `rate` of strangers into a gallery of `people`.

    A stranger gets one chance for each enrolled clip, so the rate is shared equally among the
    people, and each person's share among their clips. The harder of same-camera and
    cross-camera impostors decides.

    Raises:
        InputError: If `rate` is stricter than both the default and what the data supports.
    """

    calibration: Calibration
    people: int
    rate: float = DEFAULT_RATE

    def __post_init__(self) -> None:
        if not 0 < self.rate < 1:
            raise InputError(
                "A false-accept rate is a fraction between 0 and 1, such as 0.01 for 1% "
                f"(received {self.rate:g})."
            )
        lowest = min(self.people / (_EXTRAPOLATION * self._pairs), DEFAULT_RATE)
        if self.rate < lowest:
            raise InputError(
                f"A false-accept rate of {self.rate:g} among {self.people} people cannot be "
                f"supported by a calibration on {self._pairs} pairs of people. Ask for "
                f"{math.ceil(lowest * 1e6) / 1e6:g} or more, or calibrate on at least "
                f"{self._people_needed} people."
            )

    @property
    def caution(self) -> str | None:
        """Why the rate is a guess, if it is."""
        if self.calibration.familiar:
            return (
                "The threshold comes from people whom the model was trained on, so strangers may "
                "be accepted more often than asked. Calibrate on other people."
            )
        if self.calibration.cross_camera_only:
            return (
                "The threshold comes from people seen by different cameras, so strangers in the "
                "enrolling camera may be accepted more often than asked. Calibrate on people who "
                "share a camera."
            )
        if self.rate < self.people / (_EXTRAPOLATION * self._pairs):
            return (
                f"The threshold for {self.people} people is extrapolated from {self._pairs} pairs "
                f"of people. Calibrate on at least {self._people_needed} people to support it."
            )
        return None

    def for_person(self, clips: int = 1) -> float:
        """The score that the best of a person's `clips` must reach, given no runner-up."""
        return float(self._score(self.rate, clips))

    def against(self, clips: ArrayLike, rival: ArrayLike, rival_clips: ArrayLike) -> np.ndarray:
        """The same, given the runner-up's score and their number of clips.

        A clip that resembles someone else too must score higher, and one that resembles nobody
        else may score lower. The rate is scaled by the square root of the number of impostors
        expected to reach the runner-up's score. For independent impostors that leaves false
        accepts at no more than the rate, and where a new camera lifts every score it lifts the
        threshold with them.
        """
        # With the smaller count, no person's extra clips make another's name easier to take.
        comparisons = self.people * np.minimum(clips, rival_clips)
        expected = comparisons * np.max([tail.chance(rival) for tail in self._tails], axis=0)
        scale = np.sqrt(np.minimum(expected, self.people))
        return self._score(scale * self.rate, clips)

    def _score(self, rate: float | np.ndarray, clips: ArrayLike) -> np.ndarray:
        chance = _AIM * rate / np.multiply(self.people, clips)
        score = np.max([tail.score(chance) for tail in self._tails], axis=0)
        if not (genuine := self.calibration.genuine):
            return score
        if not self.calibration.familiar:
            share = min(_FEW_PAIRS_MISSES * math.sqrt(DEFAULT_RATE / self.rate), 1)
            floor = np.quantile(genuine.quantiles, share)
            return np.maximum(score, floor) if self._pairs < _FEW_PAIRS else score
        if self.calibration.bounded:
            best = max(impostors.quantiles[-1] for impostors in self.calibration.impostors)
            score = np.minimum(score, best + MARGIN)
        # Training pushed these impostors apart, as it has not pushed strangers. So a match must
        # also score as the better true ones do.
        kept = np.minimum(np.divide(rate, self.people), 1) ** _FAMILIAR_POWER
        missed = (1 - kept) ** np.power(clips, -_REPEAT_POWER)
        return np.maximum(score, np.quantile(genuine.quantiles, missed))

    @cached_property
    def _tails(self) -> list[Tail]:
        return [Tail(impostors) for impostors in self.calibration.impostors]

    @property
    def _pairs(self) -> int:
        return min(scores.pairs for scores in self.calibration.impostors)

    @property
    def _people_needed(self) -> int:
        pairs = self.people / (_EXTRAPOLATION * self.rate)
        return math.ceil(0.5 + math.sqrt(0.25 + 2 * pairs))
