"""Baseline: skeleton measurements, matched by nearest neighbour."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_pipelines.preparation import Preparation
from data_pipelines.settings import Settings
from data_pipelines.skeleton.measurements import MEASUREMENTS
from keras_reid.layers.windowing import gather_windows
from keras_reid.metric.moments import Moments
from keras_reid.metric.whitening import Whitening
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors
from keras_reid.models.stages import ClosedFormFit, Stage


class SkeletonNearestSettings(Settings):
    """There is nothing to set."""


@keras.saving.register_keras_serializable("keras_reid")
class SkeletonNearest(ReidModel):
    """Standardises each measurement over the training frames, and compares by distance."""

    settings_type = SkeletonNearestSettings
    input_kind = "skeleton"

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        self.projection = keras.layers.Dense(self.width)

    @property
    def width(self) -> int:
        return MEASUREMENTS + 1

    def stages(self) -> list[Stage]:
        return [ClosedFormFit()]

    def encode(self, batch: Tensors) -> Tensors:
        frames, count = batch["measurements"], batch["count"]
        windows, counts = gather_windows(frames, count, self.preparation.windows)
        return {"mean": tf.reduce_mean(windows, axis=2), "count": counts}

    def head(self, features: Tensors) -> Tensors:
        return self.outputs(features["count"], self.projection(features["mean"]))

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        moments = Moments.of_clips([clip["mean"] for clip in features], labels)
        scale = 1 / np.sqrt(moments.variances).clip(1e-4)
        standard = Whitening(moments.mean, np.diag(scale), moments.variances * scale**2)
        self.projection.set_weights(standard.by_distance(lift=10))
