"""A depth model without TensorFlow."""

import numpy as np

from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedder
from tests.depth_scenes import PREPARATION
from tests.keras_reid.matching.fakes import unit
from tests.keras_reid.matching.pixel_model import STRANGERS


class Yardstick(Embedder):
    """Embeds a clip as the height of its person."""

    address = "yardstick"
    card = ModelCard(
        fingerprint=address, preparation=PREPARATION, width=96, top_fraction=1, strangers=STRANGERS
    )

    def predict(self, batch):
        heights = batch["points"][..., 2].max(axis=1)
        bumps = np.exp(-(((heights[:, None] - np.linspace(1200, 2100, 96)) / 40) ** 2))
        count = np.array([PREPARATION.windows.count(x + 1) for x in batch["points"][..., 0].max(1)])
        vectors = unit(bumps)[:, None].astype(np.float32).repeat(count.max(), axis=1)
        return {"embeddings": vectors, "embedding_count": count, "attention": vectors[..., :1]}
