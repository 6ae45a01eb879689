"""A run with its scored test clips: what every figure is drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset
from data_pipelines.datasets.protocol import by_person
from data_pipelines.preparation import Prepared
from data_pipelines.records import Tracklet
from keras_reid.embedding.card import ModelCard
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.runs import evaluate_run
from keras_reid.runs.folder import Run
from keras_reid.tracking.datasets import with_subjects

RunLike = Run | str | PathLike[str]


def as_run(run: RunLike) -> Run:
    """Takes a path to mean the run there."""
    return run if isinstance(run, Run) else Run(Path(run))


class Query(NamedTuple):
    """A test clip, its row of the score matrix, and the rank of its first true match."""

    tracklet: Tracklet
    row: int
    rank: int


class Candidate(NamedTuple):
    """One answer to a query. Closed-set answers are people, shown by a training clip."""

    tracklet: Tracklet
    rank: int
    score: float


@dataclass(frozen=True)
class Results:
    """A model's answers on a test split, with the means to look at the clips.

    Attributes:
        card: Describes the model.
        evaluation: The scored test split.
        dataset: The splits. Training clips stand for people in closed-set answers.
        load: Gives a tracklet's prepared clip.
    """

    card: ModelCard
    evaluation: Evaluation
    dataset: Dataset
    load: Callable[[Tracklet], Prepared]

    @classmethod
    def from_run(cls, run: RunLike, evaluation: Evaluation | None = None) -> Self:
        """Scores a run on its test split, unless that `evaluation` is given."""
        run = as_run(run)
        card = run.card
        load = ClipCache(card.preparation).load
        dataset = with_subjects(run.dataset(), card.preparation)
        return cls(card, evaluation or evaluate_run(run), dataset, load)

    @cached_property
    def queries(self) -> list[Query]:
        """The answered queries, from the worst mistake to the clearest success."""
        ranking, tracklets = self.evaluation.ranking, self.evaluation.pairing.queries
        order = np.lexsort((ranking.margin, -ranking.rank))
        return [
            Query(tracklets[row], int(row), int(rank))
            for row, rank in zip(ranking.rows[order], ranking.rank[order], strict=True)
        ]

    def candidates(self, query: Query, count: int) -> list[Candidate]:
        """The first `count` answers. If none is right, the last gives way to the first that is."""
        pairing = self.evaluation.pairing
        scores = self.evaluation.compare(slice(query.row, query.row + 1))[0]
        is_match = np.isin(np.arange(len(scores)), pairing.matches[query.row])
        order = np.lexsort((is_match, -scores))  # As in the figures, ties go to the wrong answer.
        order = order[is_match[order] | ~np.isin(order, pairing.own[query.row])]
        places = list(range(min(count, len(order))))
        places[-1] = max(places[-1], int(is_match[order].argmax()))
        return [
            Candidate(self._columns[order[place]], place + 1, float(scores[order[place]]))
            for place in places
        ]

    def answer(self, query: Query) -> str:
        """Whom the query was taken for."""
        return self.candidates(query, 2)[0].tracklet.person

    def vectors(self, tracklet: Tracklet) -> np.ndarray:
        """A test clip's set of vectors."""
        return self.evaluation.embeddings[tracklet].vectors

    def examples(self, count: int) -> list[Query]:
        """Clear successes of different people, then the worst mistakes, which are at most half."""
        wrong = _different_people([each for each in self.queries if each.rank > 1])[: count // 2]
        right = _different_people([each for each in self.queries[::-1] if each.rank == 1])
        return right[: count - len(wrong)] + wrong

    @cached_property
    def _columns(self) -> tuple[Tracklet, ...]:
        pairing, known = self.evaluation.pairing, by_person(self.dataset.train)
        return pairing.gallery or tuple(known[person][0] for person in pairing.people)


def _different_people(queries: list[Query]) -> list[Query]:
    first: dict[str, Query] = {}
    for query in queries:
        first.setdefault(query.tracklet.person, query)
    return list(first.values())
