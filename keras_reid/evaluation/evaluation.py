"""The result of scoring a model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from data_pipelines.records import Tracklet
from keras_reid.embedding.embedder import Embedding
from keras_reid.evaluation.intervals import interval_over_people
from keras_reid.evaluation.open_set import OpenSet
from keras_reid.evaluation.pairing import Pairing
from keras_reid.evaluation.ranking import Ranking, rank_matches
from keras_reid.evaluation.summary import summarise

CMC_RANKS = 100
"""How much of the CMC curve `metrics` lists."""

_CHUNK_SCORES = 2**25
_MARGIN_WEIGHT = 0.05


@dataclass(frozen=True)
class Evaluation:
    """Queries ranked against a gallery, or against a list of people.

    Attributes:
        pairing: The rows and columns of the score matrix, and the right answers.
        compare: Computes some rows of the score matrix.
        embeddings: Each clip that was embedded whole.
        single_shot: Whether each query is one frame of its clip.
        all_cameras: Where `pairing` leaves out the query's camera, the same with it left in.
        reranked: The same queries after k-reciprocal re-ranking, if that was asked for.
        open_set: How galleries of these people would treat strangers.
    """

    pairing: Pairing
    compare: Callable[[slice], np.ndarray]
    embeddings: Mapping[Tracklet, Embedding] = field(default_factory=dict)
    single_shot: bool = False
    all_cameras: Evaluation | None = None
    reranked: Evaluation | None = None
    open_set: OpenSet | None = None

    @cached_property
    def scores(self) -> np.ndarray:
        """The whole score matrix. The figures do not need a large one to be held."""
        return self.compare(slice(None))

    @cached_property
    def ranking(self) -> Ranking:
        """Each answered query's ranks."""
        return rank_matches(self._rows(), self.pairing)

    @property
    def people(self) -> list[str]:
        """The person of each entry of `ranking`."""
        return [self.pairing.queries[row].person for row in self.ranking.rows]

    @property
    def selection(self) -> float:
        """What to maximise on validation: mAP, plus a margin that moves after mAP saturates."""
        margin = np.tanh(self.ranking.margin).mean()
        return float(self.ranking.average_precision.mean() + _MARGIN_WEIGHT * margin)

    def metrics(self) -> dict[str, Any]:
        """Every figure, ready for JSON. Rates are fractions."""
        ranking, people, cmc = self.ranking, self.people, self.ranking.cmc
        metrics = {
            "protocol": self.pairing.protocol,
            "shot": "single" if self.single_shot else "multi",
            "cross_camera": self.pairing.cross_camera,
            "other_cameras_only": self.pairing.other_cameras_only,
            "ap": "trapezoidal" if self.pairing.trapezoidal else "mean-precision",
            "queries": len(ranking.rows),
            "skipped": len(self.pairing.queries) - len(ranking.rows),
            "people": ranking.people,
            "gallery": len(self.pairing.gallery),
            "errors": int(np.count_nonzero(ranking.rank > 1)),
            **{f"rank{k}": float(cmc[:k][-1]) for k in (1, 5, 10, 20)},
            "map": float(ranking.average_precision.mean()),
            "minp": float(ranking.inverse_penalty.mean()),
            "nauc": ranking.nauc,
            "rank1_interval": list(interval_over_people(ranking.rank == 1, people)),
            "map_interval": list(interval_over_people(ranking.average_precision, people)),
            "cmc": cmc[:CMC_RANKS].tolist(),
        }
        if self.all_cameras:
            metrics["all_cameras"] = self.all_cameras.metrics()
        if self.reranked:
            metrics["reranked"] = self.reranked.metrics()
        if self.open_set:
            metrics["open_set"] = self.open_set.metrics()
        return metrics

    def summary(self) -> str:
        """The main figures, for people to read."""
        return summarise(self.metrics())

    def _rows(self) -> Iterator[np.ndarray]:
        rows, step = len(self.pairing.queries), max(_CHUNK_SCORES // len(self.pairing.people), 1)
        if rows <= step:
            yield from self.scores
            return
        for start in range(0, rows, step):
            yield from self.compare(slice(start, start + step))
