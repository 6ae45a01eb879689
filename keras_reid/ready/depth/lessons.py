"""Glimpses at the landmarks of synthetic people. They are taken once, and studied many times."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from data_pipelines.preparation import collate
from keras_reid.layers.body import Body
from keras_reid.models.body_attention import BodyAttention
from keras_reid.ready.depth.people import SEED, Person, landmarks

LEVELS = 63
"""Glimpses lie between -2 and 2, and are kept as bytes in so many steps to the unit."""

VIEWS = 4
"""Of each person in a batch."""

_AIM_ERROR = 0.02  # Metres. A policy will not land on the landmark either.
_FACTORS = 40
_RANKS = 4
"""A batch is one of so many ranks by size, so that stature alone does not tell people apart."""


class Lessons(NamedTuple):
    """Everything about each person, along the first axis.

    Attributes:
        glimpses: (people, takes, glimpses, ...), in `LEVELS`. The first is anywhere on the body.
        centres: (people, takes, glimpses, 4), where they were taken.
        aims: (people, takes, glimpses - 1, 4), the locations of the landmarks.
        factors: (people, factors), the principal components of their true shapes.
    """

    glimpses: np.ndarray
    centres: np.ndarray
    aims: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, model: BodyAttention, people: Iterable[Person], count: int) -> Self:
        """Looks at `count` people through the model's eye."""
        eye, rng = model.eye, np.random.default_rng(SEED)
        specs = [model.input_signature, tf.TensorSpec([None, 1, 2]), tf.TensorSpec([None, 3, 4])]

        @tf.function(input_signature=specs, autograph=False)
        def look(batch: dict, shares: tf.Tensor, aims: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            voxels = eye.voxelizer(batch["points"], batch["count"])
            aimed = eye.aim(tf.reshape(aims, [-1, 4]), aims.shape[1], None)
            centres = tf.concat([eye.on_body(Body(voxels), shares), aimed], axis=1)
            glimpses = tf.cast(tf.round(LEVELS * eye(voxels, centres)), tf.int8)
            return tf.reshape(glimpses, [-1, centres.shape[1], *eye.shape]), centres

        def locations(marks: np.ndarray) -> np.ndarray:
            cells = marks[..., [1, 0, 2]] * 2 / eye.voxelizer.extent - [1, 0, 0]
            return np.insert(cells, 3, 0.5, axis=-1).astype(np.float32)

        columns: list[np.ndarray] = []
        for index, (shape, takes) in enumerate(people):
            marks = np.stack([landmarks(take) for take in takes])
            shares = rng.triangular(0, [0.5, 0.99], 0.999, (len(takes), 1, 2)).astype(np.float32)
            missed = locations(marks + rng.laplace(0, _AIM_ERROR, marks.shape))
            seen = look(collate([take.prepared for take in takes]), shares, missed)
            row = [*(each.numpy() for each in seen), locations(marks), shape]
            columns = columns or [np.empty((count, *each.shape), each.dtype) for each in row]
            for column, value in zip(columns, row, strict=True):
                column[index] = value
        glimpses, centres, aims, shapes = columns
        return cls(glimpses, centres, aims, _factors(shapes))

    def batches(self, people: int, columns: int) -> Iterator[tuple[dict[str, np.ndarray]]]:
        """Endless batches of `VIEWS` in a row of so many people, on a grid `columns` wide."""
        rng, (count, takes) = np.random.default_rng(SEED), self.centres.shape[:2]
        while True:
            order = rng.permutation(count)[: count - count % (_RANKS * people)]
            for block in order.reshape(-1, _RANKS * people):
                ranks = block[np.argsort(self.factors[block, 0])].reshape(_RANKS, people)
                for rank in rng.permutation(ranks):
                    views = rng.random((people, takes)).argsort(axis=1)[:, :VIEWS]
                    chosen = rank.repeat(VIEWS), views.ravel()
                    batch = {name: getattr(self, name)[chosen] for name in self._fields[:3]}
                    mirror(batch, np.flatnonzero(rng.random(people * VIEWS) < 0.5), columns)
                    yield (batch | {"factors": self.factors[chosen[0]]},)


def mirror(batch: dict[str, np.ndarray], flipped: np.ndarray, columns: int) -> None:
    """Swaps left and right in some of a batch's takes, on a grid `columns` wide."""
    batch["glimpses"][flipped] = np.flip(batch["glimpses"][flipped], axis=3)
    batch["centres"][flipped, :, 1] = columns - batch["centres"][flipped, :, 1]
    batch["aims"][flipped, :, 1] *= -1


def _factors(shapes: np.ndarray) -> np.ndarray:
    """Half whitened, so that the small ones count beside stature. Their mean length is about 1."""
    from sklearn.utils.extmath import randomized_svd

    rows = shapes.reshape(len(shapes), -1)
    factors, spreads, _ = randomized_svd(rows - rows.mean(axis=0), _FACTORS, random_state=SEED)
    return (factors * np.sqrt(len(rows) * spreads / spreads.sum())).astype(np.float32)
