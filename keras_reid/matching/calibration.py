"""How a model scores clips that it was not fitted on: the evidence for every threshold."""

import random
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from data_pipelines.datasets.protocol import by_person
from data_pipelines.records import Tracklet
from data_pipelines.settings import Settings
from keras_reid.matching.similarity import set_similarity

Group = tuple[Sequence[Tracklet], Sequence[np.ndarray]]
"""Held-out clips and their sets of vectors, all from one fit of a model."""

MIN_PAIRS = 3
MAX_CLIPS = 1000
"""Every two clips are compared, so larger groups are sampled."""

_KEPT_SCORES = 500


class Scores(Settings):
    """A sample of similarities.

    Attributes:
        quantiles: The scores in order, evenly thinned if there were many.
        pairs: How many pairs of people they came from.
    """

    quantiles: tuple[float, ...] = Field(min_length=1)
    pairs: int = Field(gt=0)


class Calibration(Settings):
    """How a model scores held-out clips. It holds no names and no vectors.

    Attributes:
        impostors: Different people seen by one camera, and by two, where the data has them.
        genuine: Two clips of one person, if the data has any.
        familiar: Whether the model was trained on other clips of these people.
        bounded: Whether, if so, their true matches alone set thresholds past the best impostor.
        cross_camera_only: Whether too few people shared a camera for those impostors to be known.
    """

    impostors: tuple[Scores, ...] = Field(min_length=1)
    genuine: Scores | None = None
    familiar: bool = False
    bounded: bool = False
    cross_camera_only: bool = False


def calibrate(
    groups: Sequence[Group], top_fraction: float, familiar: bool = False, bounded: bool = False
) -> Calibration | None:
    """Measures a model on clips that it was not fitted on.

    Args:
        groups: One for each cross-fit fold, or one for the validation clips.
        top_fraction: The model's, for `set_similarity`.
        familiar: Whether any weight was fitted on other clips of the same people.
        bounded: As in `Calibration`.

    Returns:
        None if there are too few people.
    """
    if not groups:
        return None
    scores, pairs, same_person, same_camera = map(
        np.concatenate, zip(*(_compare(*group, top_fraction) for group in groups), strict=True)
    )

    def sample(kept: np.ndarray, least: int) -> Scores | None:
        count = len(np.unique(pairs[kept], axis=0))
        return Scores(quantiles=_thin(scores[kept]), pairs=count) if count >= least else None

    within, across = (
        sample(~same_person & kept, MIN_PAIRS) for kept in (same_camera, ~same_camera)
    )
    if not (within or across):
        return None
    return Calibration(
        impostors=tuple(filter(None, (within, across))),
        genuine=sample(same_person, 1),
        familiar=familiar,
        bounded=bounded,
        cross_camera_only=not within,
    )


def sample_clips(tracklets: Sequence[Tracklet]) -> list[Tracklet]:
    """Up to `MAX_CLIPS`, always the same, of as many people as can keep four clips each."""
    if len(tracklets) <= MAX_CLIPS:
        return list(tracklets)
    rng = random.Random(0)
    people = list(by_person(tracklets).values())
    rng.shuffle(people)
    each = max(MAX_CLIPS // len(people), 4)
    return [clip for own in people for clip in rng.sample(own, min(each, len(own)))][:MAX_CLIPS]


def _compare(
    tracklets: Sequence[Tracklet], sets: Sequence[np.ndarray], top_fraction: float
) -> tuple[np.ndarray, ...]:
    """For each two clips: their score, their people, and whether person and camera agree."""
    vectors = dict(zip(tracklets, sets, strict=True))
    tracklets = sample_clips(tracklets)
    sets = [vectors[tracklet] for tracklet in tracklets]
    first, second = np.triu_indices(len(tracklets), 1)
    people = np.array([tracklet.person for tracklet in tracklets], str)
    cameras = np.array([tracklet.camera or "" for tracklet in tracklets], str)
    return (
        set_similarity(sets, sets, top_fraction)[first, second],
        np.sort(np.stack([people[first], people[second]], axis=1)),
        people[first] == people[second],
        cameras[first] == cameras[second],
    )


def _thin(scores: np.ndarray) -> tuple[float, ...]:
    kept = min(len(scores), _KEPT_SCORES)
    quantiles = np.quantile(scores.astype(float), (np.arange(kept) + 0.5) / kept, method="hazen")
    return tuple(quantiles.round(5))
