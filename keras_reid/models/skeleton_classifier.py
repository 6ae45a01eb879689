"""Baselines: a linear SVM and an LSTM on skeleton measurements."""

from typing import Any, Literal

import keras
import tensorflow as tf
from pydantic import Field

from data_pipelines.preparation import Preparation
from data_pipelines.settings import Settings
from data_pipelines.skeleton.measurements import MEASUREMENTS
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.windowing import gather_windows, over_time
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors


class SkeletonClassifierSettings(Settings):
    """A classifier of skeleton measurements.

    Attributes:
        method: `svm` is Crammer and Singer's, on a window's mean. `lstm` reads its frames.
        units: The width of the LSTM.
    """

    method: Literal["svm", "lstm"]
    units: int = Field(128, gt=0, le=MAX_WIDTH)


@keras.saving.register_keras_serializable("keras_reid")
class SkeletonClassifier(ReidModel):
    """Classifies each window from its standardised measurements."""

    settings_type = SkeletonClassifierSettings
    input_kind = "skeleton"
    classifies = True

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        layers = keras.layers
        # Lengths vary by millimetres, so Keras's usual epsilon would swamp their variance.
        self.standardise = layers.BatchNormalization(
            momentum=0.9, epsilon=1e-6, center=False, scale=False, synchronized=True
        )
        self.over_time = over_time(settings.method == "lstm", self.width)
        self.classifier = layers.Dense(people)

    @property
    def width(self) -> int:
        return self.settings.units if self.settings.method == "lstm" else MEASUREMENTS

    def encode(self, batch: Tensors, training: bool = False) -> Tensors:
        windows = self.preparation.windows
        frames, counts = gather_windows(batch["measurements"], batch["count"], windows)
        frames = tf.reshape(frames, [-1, windows.length, MEASUREMENTS])
        codes = self.over_time(self.standardise(frames, training=training))
        return {"code": tf.reshape(codes, [tf.size(counts), -1, self.width]), "count": counts}

    def head(self, features: Tensors) -> Tensors:
        code = features["code"]
        return self.outputs(features["count"], code, logits=self.classifier(code))

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        codes = self.encode(batch, training)["code"][:, 0]
        scores = self.classifier(codes)
        target = tf.one_hot(batch["label"], self.people)
        if self.settings.method == "svm":
            # Keras's `categorical_hinge` takes the best wrong score to be at least zero.
            loss = tf.reduce_max(scores + 1 - target, 1) - tf.reduce_sum(scores * target, 1)
        else:
            loss = keras.losses.categorical_crossentropy(target, scores, from_logits=True)
        accuracy = keras.metrics.categorical_accuracy(target, scores)
        return {"loss": loss, "accuracy": accuracy, "vectors": codes}
