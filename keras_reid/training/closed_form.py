"""Fitting a model's head in closed form, on features that are computed once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from data_pipelines.cache import ClipCache
from data_pipelines.parallel import map_ahead
from data_pipelines.preparation import Preparation, Prepared, collate
from data_pipelines.records import Tracklet
from data_pipelines.windows import MAX_REQUEST_FRAMES, spread
from keras_reid.matching.strangers import sample_clips
from keras_reid.models.base import ReidModel
from keras_reid.models.stages import Adaptation, ClosedFormFit
from keras_reid.training.spool import spool
from keras_reid.training.strategy import Team

FRAME_BUDGET = 12_000
"""The clips share this many frames, but each gives at least one window."""

FOLDS = 4
MIN_PEOPLE_PER_FOLD = 3
SHUFFLES = 4
"""Only people who share a fold can be compared, so the folds are drawn several times."""

CROSS_FIT_CLIPS = 500
"""Cross-fitting fits many times, so it draws about this many clips, of as many people as it can."""

_PLAIN = ClosedFormFit()
_ROUND = 32
"""How many clips each worker encodes before they are exchanged."""

Views = Callable[[Prepared, Preparation, np.random.Generator], list[Prepared]]


class ClosedForm:
    """The features of every training clip, kept on disk, and the fits that can be made from them.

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
        stage: ClosedFormFit = _PLAIN,
    ) -> None:
        self._model, self._stage = model, stage
        tracklets = sorted(tracklets, key=lambda each: each.person)
        length = model.preparation.windows.length
        frames = min(max(FRAME_BUDGET // len(tracklets), length), MAX_REQUEST_FRAMES)
        encode = tf.function(model.encode, [model.input_signature], autograph=False)

        def features_of(index: int) -> Prepared:
            clip = self._some_frames(cache.load(tracklets[index]), frames)
            copies = views(clip, model.preparation, np.random.default_rng([seed, index]))
            features = encode(collate([clip, *copies]))
            counts = features.pop("count").numpy()
            return {
                f"{index}/{view}/{name}": each[:count]
                for name, rows in features.items()
                for view, (each, count) in enumerate(zip(rows.numpy(), counts, strict=True))
            }

        def shares() -> Iterator[Prepared]:
            indices, step = range(len(tracklets)), _ROUND * team.workers
            with tqdm(desc="closed form", total=len(indices), unit="clip", disable=None) as bar:
                for start in indices[::step]:
                    block = indices[start : start + step]
                    mine = map_ahead(features_of, block[team.rank :: team.workers])
                    yield from team.exchange({k: v for each in mine for k, v in each.items()})
                    bar.update(len(block))

        self._features: dict[Tracklet, dict[int, Prepared]] = {each: {} for each in tracklets}
        for share in spool(shares(), cache.folder):
            for key, array in share.items():
                position, number, name = key.split("/")
                self._features[tracklets[int(position)]].setdefault(int(number), {})[name] = array

    @property
    def adapts(self) -> bool:
        """Whether the fits add to a ready model's, rather than start from nothing."""
        return isinstance(self._stage, Adaptation)

    def fit(self, tracklets: Sequence[Tracklet]) -> None:
        """Sets the model's head from `tracklets`, and from every clip that has no name."""
        used = (*tracklets, *(each for each in self._features if not each.person))
        owners = [each for each in used for _ in self._features[each]]
        features = [view for each in used for view in self._features[each].values()]
        if self.adapts:
            self._model.adapt_head(features, owners)
        else:
            _, labels = np.unique([each.person for each in owners], return_inverse=True)
            self._model.fit_head(features, labels)

    def embed(self, tracklets: Sequence[Tracklet]) -> list[np.ndarray]:
        """The vectors that the present head gives for the frames that were encoded."""
        batch = collate([self._features[each][0] for each in tracklets])
        outputs = self._model.head(tf.nest.map_structure(tf.constant, batch))
        rows = zip(outputs["embeddings"].numpy(), outputs["embedding_count"].numpy(), strict=True)
        return [vectors[:count] for vectors, count in rows]

    def cross_fit(self) -> list[tuple[list[Tracklet], list[np.ndarray]]]:
        """Embeds each fold of people with a head fitted on the others. Call `fit` afterwards.

        Returns:
            Each fold's clips and their vectors; no folds if there are too few people.
        """
        rng = np.random.default_rng(0)
        known = sample_clips([each for each in self._features if each.person], CROSS_FIT_CLIPS)
        people = sorted({each.person for each in known})
        folds = min(FOLDS, len(people) // MIN_PEOPLE_PER_FOLD)
        groups = []
        for _ in range(SHUFFLES if folds > 1 else 0):
            for strangers in map(set, np.array_split(rng.permutation(people), folds)):
                self.fit([each for each in known if each.person not in strangers])
                held_out = [each for each in known if each.person in strangers]
                groups.append((held_out, self.embed(held_out)))
        return groups

    def _some_frames(self, prepared: Prepared, frames: int) -> Prepared:
        preparation = self._model.preparation
        count = preparation.frame_count(prepared)
        if isinstance(self._stage, Adaptation) and self._stage.frames:
            return {
                name: each[spread(count, self._stage.frames)] for name, each in prepared.items()
            }
        start = max(count - frames, 0) // 2
        return preparation.cut(prepared, start, start + frames)
