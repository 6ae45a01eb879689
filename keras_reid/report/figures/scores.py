"""How far same-person scores lie from different-person ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure

from data_pipelines.datasets.protocol import by_person, can_match, is_cross_camera
from data_pipelines.windows import spread
from keras_reid.matching.similarity import set_similarity
from keras_reid.report.figures.style import (
    AMBER,
    BLUE,
    CHART_HEIGHT,
    FULL_WIDTH,
    new_figure,
    styled,
)
from keras_reid.report.results import Results

MAX_QUERIES = 120
_CLIPS_PER_PERSON = 3
_MIN_OTHERS = 240


@dataclass(frozen=True)
class PairScores:
    """Similarities between test clips: all pairs of a small test, or an even sample.

    Attributes:
        same: Two clips of one person, from different cameras where the protocol asks for that.
        different: Clips of two people, from any cameras.
    """

    same: np.ndarray
    different: np.ndarray

    @classmethod
    def from_results(cls, results: Results) -> Self:
        """Compares up to `MAX_QUERIES` queries with a few hundred clips, some of each person."""
        evaluation, card = results.evaluation, results.card
        queries = evaluation.pairing.queries
        gallery = evaluation.pairing.gallery or queries
        cross_camera = is_cross_camera(queries, gallery)
        rows = [queries[index] for index in spread(len(queries), MAX_QUERIES)]
        people, asked = by_person(gallery), by_person(rows)
        each = max(_MIN_OTHERS // len(asked), _CLIPS_PER_PERSON)
        owns = (people.get(person, []) for person in asked)
        columns = [own[index] for own in owns for index in spread(len(own), each)]
        others = [tracklet for tracklet in gallery if tracklet.person not in asked]
        columns += [others[index] for index in spread(len(others), MAX_QUERIES)]

        left, right = ([results.vectors(t) for t in side] for side in (rows, columns))
        scores = set_similarity(left, right, card.top_fraction)
        same = np.equal.outer([each.person for each in rows], [each.person for each in columns])
        counts = [can_match(rows[i], columns[j], cross_camera) for i, j in np.argwhere(same)]
        return cls(scores[same][counts], scores[~same])

    def __bool__(self) -> bool:
        return bool(self.same.size and self.different.size)


@styled
def score_distributions(scores: PairScores, width: float = FULL_WIDTH / 2) -> Figure:
    """The two histograms, each scaled to the same area."""
    bins = np.histogram_bin_edges(np.concatenate([scores.same, scores.different]), 48)
    labels = "Same person", "Different people"
    figure = new_figure(width, CHART_HEIGHT)
    axes = figure.add_subplot()
    for values, colour, label in zip(
        (scores.same, scores.different), (BLUE, AMBER), labels, strict=True
    ):
        heights, edges = np.histogram(values, bins[:: 1 if len(values) > 400 else 3], density=True)
        axes.stairs(heights, edges, fill=True, color=colour, alpha=0.55, label=label)
    axes.set(xlabel="Similarity of two clips", yticks=[])
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper left", ncols=1 + (width > 5), fontsize=9.5, handlelength=1)
    return figure
