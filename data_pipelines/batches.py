"""Streaming training batches with tf.data."""

import os
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import tensorflow as tf

from data_pipelines.cache import ClipCache
from data_pipelines.preparation import Augmentation, Batch, collate
from data_pipelines.records import Tracklet
from data_pipelines.sampler import PersonSampler

_OPEN_CLIPS = 128
"""How many clips stay mapped. Each holds a file descriptor."""


class TrainingBatches:
    """Batches that are a pure function of the seed and the step.

    A resumed run therefore sees what an unbroken one would, and each replica can make its own
    rows of a batch without changing them. Clips are read from the cache as they are needed.

    Attributes:
        people: The name of each label.
    """

    def __init__(
        self,
        tracklets: Sequence[Tracklet],
        cache: ClipCache,
        augmentation: Augmentation,
        batch_size: int = 16,
        clips_per_person: int = 2,
        seed: int = 0,
    ) -> None:
        self.people = sorted({tracklet.person for tracklet in tracklets})
        self.batch_size = batch_size
        self._labels = {person: label for label, person in enumerate(self.people)}
        self._sampler = PersonSampler(tracklets, clips_per_person)
        self._preparation = cache.preparation
        self._load = lru_cache(_OPEN_CLIPS)(cache.load)
        self._augmentation = augmentation
        self._seed = seed

    def batch(self, step: int, replica: int = 0, replicas: int = 1) -> Batch:
        """One replica's rows of the batch of `step`, with `label` and `seed` beside the input."""
        rng = np.random.default_rng([self._seed, step])
        tracklets = self._sampler.draw(self.batch_size, rng)
        seeds = rng.integers(2**31, size=(self.batch_size, 2), dtype=np.int32)
        rows = np.split(np.arange(self.batch_size), replicas)[replica]
        examples = [
            self._augmentation(
                self._load(tracklets[row]),
                self._preparation,
                np.random.default_rng(seeds[row]),
            )
            for row in rows
        ]
        labels = np.array([self._labels[tracklets[row].person] for row in rows], np.int32)
        return collate(examples) | {"label": labels, "seed": seeds[rows]}

    def dataset(
        self, start: int, stop: int, context: tf.distribute.InputContext | None = None
    ) -> tf.data.Dataset:
        """The batches of steps `start` to `stop`, for each of this worker's replicas in turn."""
        context = context or tf.distribute.InputContext()
        replicas = context.num_replicas_in_sync
        local = replicas // context.num_input_pipelines
        first = context.input_pipeline_id * local
        example = self.batch(0, 0, replicas)
        varying = self._preparation.arrays

        def make(index: int) -> list[np.ndarray]:
            step, replica = divmod(int(index), local)
            return list(self.batch(step, first + replica, replicas).values())

        def load(index: tf.Tensor) -> dict[str, tf.Tensor]:
            tensors = tf.numpy_function(make, [index], [each.dtype for each in example.values()])
            for tensor, (name, array) in zip(tensors, example.items(), strict=True):
                rows, *rest = array.shape
                tensor.set_shape([rows, None, *rest[1:]] if name in varying else array.shape)
            return dict(zip(example, tensors, strict=True))

        indices = tf.data.Dataset.range(start * local, stop * local)
        # With AUTOTUNE, dropping the dataset waits up to a minute for its tuner to wake.
        threads = os.process_cpu_count() if self._augmentation.gains_from_threads else 1
        return indices.map(load, threads, deterministic=True).prefetch(2 * local)
