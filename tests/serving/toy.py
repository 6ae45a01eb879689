"""A model that exports in a moment, for the tests that are about the wire and not the model."""

import keras
import numpy as np
import tensorflow as tf

from data_pipelines.preparation import collate
from data_pipelines.settings import Settings
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.windows import Windows
from keras_reid.embedding.card import ModelCard
from keras_reid.models.base import ReidModel
from keras_reid.runs.embedder import KerasEmbedder
from serving.export import export_model

PREPARATION = VideoPreparation(height=32, width=16, windows=Windows(length=1, step=1, limit=600))


class Toy(ReidModel):
    """One vector a frame: its mean colour, turned by a matrix."""

    def __init__(self, matrix):
        super().__init__(PREPARATION, Settings(), people=0)
        self.matrix = self.add_weight(shape=(3, 4), initializer=keras.initializers.Constant(matrix))

    def call(self, batch):
        colours = tf.reduce_mean(tf.cast(batch["frames"], tf.float32), axis=(2, 3)) - 127
        real = tf.sequence_mask(batch["count"], tf.shape(colours)[1], tf.float32)[..., None]
        vectors = tf.math.l2_normalize(tf.einsum("bfc,cw->bfw", colours, self.matrix), axis=-1)
        return {"embeddings": vectors * real, "embedding_count": batch["count"], "attention": real}


class Patches(ReidModel):
    """One vector a frame: the colours of its 8 × 4 patches. It is wide enough to give names."""

    def call(self, batch):
        patches = tf.nn.avg_pool3d(
            tf.cast(batch["frames"], tf.float32), (1, 4, 4), (1, 4, 4), "VALID"
        )
        vectors = tf.reshape(patches - 127, (tf.shape(patches)[0], -1, 96))
        return self.outputs(batch["count"], vectors)


def patches():
    model = Patches(PREPARATION, Settings(), people=0)
    model.create_weights()
    return KerasEmbedder(model, card(0).model_copy(update={"width": 96}), address="")


def matrix(seed):
    return np.random.default_rng(seed).normal(size=(3, 4)).astype(np.float32)


def card(seed):
    return ModelCard(fingerprint=f"toy{seed}", preparation=PREPARATION, width=4, top_fraction=1)


def embedder(seed):
    model = Toy(matrix(seed))
    model.create_weights()
    return KerasEmbedder(model, card(seed), address="")


def export(out, seed):
    return export_model(embedder(seed), out)


def clip(frames):
    shape = (frames, 32, 16, 3)
    return {"frames": np.random.default_rng(frames).integers(256, size=shape, dtype=np.uint8)}


def batch(*lengths):
    return collate([clip(frames) for frames in lengths])


def vectors(frames, seed):
    """What the model of `seed` makes of `clip(frames)`, by NumPy alone."""
    turned = (clip(frames)["frames"].mean(axis=(1, 2)) - 127) @ matrix(seed)
    return turned / np.linalg.norm(turned, axis=1, keepdims=True)
