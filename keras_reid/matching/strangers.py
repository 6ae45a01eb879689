"""How a model scores people whom it has never seen: the guess that a site's evidence replaces."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field

from data_pipelines.datasets.protocol import by_person
from data_pipelines.records import Tracklet
from data_pipelines.settings import Settings
from keras_reid.matching.crowd import MIN_PEOPLE, Crowd
from keras_reid.matching.similarity import centroid, unit

Group = tuple[Sequence[Tracklet], Sequence[np.ndarray]]
"""Held-out clips and their sets of vectors, all from one fit of a model."""

MAX_CLIPS = 1000

_TRAITS, _TRAINED_TRAITS = 5, 7


class Strangers(Settings):
    """Two figures of different people under one camera. They hold no names and no vectors.

    Attributes:
        variance: One less their mean cosine.
        spread: The standard deviation of their cosines, once the camera's mean is taken away.
        is_bound: Whether no site's figure may undercut `spread`, since a few enrolled people can
            seem further apart than strangers are.
    """

    variance: float = Field(gt=0, le=2)
    spread: float = Field(gt=0, le=1)
    is_bound: bool = False

    @classmethod
    def measure(cls, groups: Iterable[Group]) -> Self | None:
        """From clips that the model was not fitted on. None if no camera saw enough people."""
        variances, squares = [], []
        for tracklets, sets in groups:
            cameras: dict[str | None, dict[Any, np.ndarray]] = defaultdict(dict)
            for tracklet, vectors in zip(tracklets, sets, strict=True):
                cameras[tracklet.camera][tracklet.person] = centroid(vectors)
            for crowd in (Crowd(each) for each in cameras.values() if len(each) >= MIN_PEOPLE):
                for person, vector in crowd.members.items():
                    squares.append(crowd.score_variance(unit(vector - crowd.centre), person)[0])
                    variances.append(crowd.variance)
        if not any(squares):
            return None
        return cls(variance=np.mean(variances), spread=np.sqrt(np.mean(squares)))

    @classmethod
    def among(cls, people: int, measured: Self | None) -> Self:
        """The figures of a model that was trained on so many people, and measured on no others.

        Training sets those few apart as it does no stranger. All that can be counted on is that
        strangers fall anywhere among the directions that tell them apart.
        """
        return (measured or cls(variance=1e-6, spread=1e-6))._within(max(people - 1, 1))

    def at_least(self, measured: Self | None) -> Self:
        """These figures, unless `measured` ones are more cautious."""
        if measured and measured.spread > self.spread:
            return measured.model_copy(update={"is_bound": self.is_bound})
        return self

    def of_bodies(self) -> Self:
        """The figures of a model that sees only shape, in which people differ in few ways.

        Its vectors lie on a thin sheet, so doubles are commoner than their spread would say.
        Training pulls its own people a little further apart.
        """
        return self._within(_TRAINED_TRAITS if self.is_bound else _TRAITS)

    def _within(self, directions: int) -> Self:
        spread = max(self.spread, directions**-0.5)
        return self.model_copy(update={"spread": spread, "is_bound": True})

    @classmethod
    def from_format_1(cls, calibration: Any) -> Self:
        """From that format's sample of similarities, whose first kind is the harder one."""
        scores = np.array(calibration["impostors"][0]["quantiles"], float)
        variance = max(1 - scores.mean(), 1e-6)
        strangers = cls(variance=variance, spread=np.clip(scores.std() / variance, 1e-3, 1))
        people = round(0.5 + (0.25 + 2 * calibration["impostors"][0]["pairs"]) ** 0.5)
        return cls.among(people, strangers) if calibration.get("familiar") else strangers


def sample_clips(tracklets: Sequence[Tracklet], most: int = MAX_CLIPS) -> list[Tracklet]:
    """Up to `most`, always the same, of as many people as can keep four clips each."""
    if len(tracklets) <= most:
        return list(tracklets)
    rng = random.Random(0)
    people = list(by_person(tracklets).values())
    rng.shuffle(people)
    each = max(most // len(people), 4)
    return [clip for own in people for clip in rng.sample(own, min(each, len(own)))][:most]
