"""Embedding with a ready model on LiteRT, without importing TensorFlow."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from data_pipelines.preparation import Batch, collate
from keras_reid.embedding.embedder import Embedder
from keras_reid.lite.compiled import Compiled, thread_budget
from keras_reid.ready.description import Description

_MOST_THREADS = 8
"""Each holds a copy of the weights."""


class ReadyEmbedder(Embedder):
    """One of `READY_MODELS`, which is fetched and compiled on first use."""

    def __init__(self, name: str) -> None:
        description = Description.of(name)
        self.card, self.address = description.card, name
        compiler = "keras_reid.ready.building", name
        self._run = Compiled(f"{name}-{self.card.fingerprint[:12]}", compiler, description.public)
        self._pool = ThreadPoolExecutor(min(thread_budget(), _MOST_THREADS))

    def predict(self, batch: Batch) -> Batch:
        frames = self._run("list", batch)
        counts = frames.pop("count")

        def encode(index: int) -> np.ndarray:
            return self._run("encode", {k: v[index, None] for k, v in frames.items()})["main"]

        rows = np.concatenate(list(self._pool.map(encode, range(counts.sum()))))
        return self._run(
            "head", collate([{"main": x} for x in np.split(rows, counts.cumsum()[:-1])])
        )
