"""Fitting a model's head in closed form, on features that are computed once."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from data_pipelines.cache import ClipCache
from data_pipelines.parallel import map_ahead
from data_pipelines.preparation import Preparation, Prepared, collate
from data_pipelines.records import Tracklet
from data_pipelines.windows import MAX_REQUEST_FRAMES
from keras_reid.models.base import ReidModel
from keras_reid.training.strategy import Team

FRAME_BUDGET = 12_000
"""The most frames encoded for a fit, so that its memory does not grow with the data set."""

FOLDS = 4
MIN_PEOPLE_PER_FOLD = 3
SHUFFLES = 4
"""Only people who share a fold can be compared, so the folds are drawn several times."""

Views = Callable[[Prepared, Preparation, np.random.Generator], list[Prepared]]


class ClosedForm:
    """The features of a model's training clips, and the fits that can be made from them.

    The workers share the encoding, so all of them must construct this together. `views` gives
    perturbed copies of a clip, drawn from `seed`, which are fitted but never embedded.
    """

    def __init__(
        self,
        model: ReidModel,
        tracklets: Sequence[Tracklet],
        cache: ClipCache,
        team: Team,
        views: Views = lambda *_: [],
        seed: int = 0,
    ) -> None:
        self._model = model
        length = model.preparation.windows.length
        # Over budget, whole people are left out: the fit needs several clips of each.
        kept = sorted(tracklets, key=lambda each: each.person)[: FRAME_BUDGET // length]
        frames = min(FRAME_BUDGET // len(kept), MAX_REQUEST_FRAMES)
        encode = tf.function(model.encode, [model.input_signature], autograph=False)

        def features_of(index: int) -> Prepared:
            clip = self._middle(cache.load(kept[index]), frames)
            copies = views(clip, model.preparation, np.random.default_rng([seed, index]))
            features = encode(collate([clip, *copies]))
            counts = features.pop("count").numpy()
            return {
                f"{index}/{view}/{name}": each[:count]
                for name, rows in features.items()
                for view, (each, count) in enumerate(zip(rows.numpy(), counts, strict=True))
            }

        indices = range(team.rank, len(kept), team.workers)
        progress = tqdm(indices, "closed form", unit="clip", disable=None)
        mine = {
            key: rows for each in map_ahead(features_of, progress) for key, rows in each.items()
        }

        self._features: dict[Tracklet, dict[int, Prepared]] = {tracklet: {} for tracklet in kept}
        for share in team.exchange(mine):
            for key, array in share.items():
                position, number, name = key.split("/")
                self._features[kept[int(position)]].setdefault(int(number), {})[name] = array

    def fit(self, tracklets: Sequence[Tracklet]) -> None:
        """Sets the model's head from `tracklets`."""
        known = [
            (each, view) for each in tracklets for view in self._features.get(each, {}).values()
        ]
        _, labels = np.unique([each.person for each, _ in known], return_inverse=True)
        self._model.fit_head([view for _, view in known], labels)

    def cross_fit(
        self, tracklets: Sequence[Tracklet]
    ) -> list[tuple[list[Tracklet], list[np.ndarray]]]:
        """Embeds each fold of people with a head fitted on the others. Call `fit` afterwards.

        Returns:
            Each fold's clips and their vectors; no folds if there are too few people.
        """
        known = [each for each in tracklets if each in self._features]
        people = sorted({each.person for each in known})
        folds = min(FOLDS, len(people) // MIN_PEOPLE_PER_FOLD)
        rng = np.random.default_rng(0)
        groups = []
        for _ in range(SHUFFLES if folds > 1 else 0):
            for strangers in map(set, np.array_split(rng.permutation(people), folds)):
                self.fit([each for each in known if each.person not in strangers])
                held_out = [each for each in known if each.person in strangers]
                groups.append((held_out, self._embed(held_out)))
        return groups

    def _embed(self, tracklets: Sequence[Tracklet]) -> list[np.ndarray]:
        batch = collate([self._features[each][0] for each in tracklets])
        outputs = self._model.head(tf.nest.map_structure(tf.constant, batch))
        rows = zip(outputs["embeddings"].numpy(), outputs["embedding_count"].numpy(), strict=True)
        return [vectors[:count] for vectors, count in rows]

    def _middle(self, prepared: Prepared, frames: int) -> Prepared:
        preparation = self._model.preparation
        start = max(preparation.frame_count(prepared) - frames, 0) // 2
        return preparation.cut(prepared, start, start + frames)
