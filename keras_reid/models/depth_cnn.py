"""Baselines without attention: 2D and 3D CNNs on the whole body."""

from typing import Any, Literal

import keras
import tensorflow as tf
from pydantic import Field, PositiveFloat, PositiveInt

from data_pipelines.preparation import Preparation
from data_pipelines.settings import Settings
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.looping import never_alone
from keras_reid.layers.voxels import Voxelizer
from keras_reid.layers.windowing import over_time
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors


class DepthCnnSettings(Settings):
    """A stack of convolutions of stride 2. With windows of one frame, the frames vote.

    Attributes:
        rank: 2 reads front-view depth images, 3 voxels.
        extent: The grid's height, width and depth in metres.
        cell: A cell's side in metres.
        filters: The channels of each convolution.
        over_time: How the frames of a window are combined.
        width: The width of the embedding.
        label_smoothing: Of the cross-entropy.
    """

    rank: Literal[2, 3]
    extent: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (2.24, 1.28, 1.28)
    cell: PositiveFloat
    filters: tuple[PositiveInt, ...]
    over_time: Literal["mean", "lstm"] = "mean"
    width: int = Field(128, gt=0, le=MAX_WIDTH)
    label_smoothing: float = Field(0.05, ge=0, lt=1)


@keras.saving.register_keras_serializable("keras_reid")
class DepthCnn(ReidModel):
    """Classifies each window from every cell of every frame."""

    settings_type = DepthCnnSettings
    input_kind = "depth"
    classifies = True

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        windows, layers = preparation.windows, keras.layers
        self.voxelizer = Voxelizer(
            settings.extent, settings.cell, windows.length, windows.step, flat=settings.rank == 2
        )
        convolution = layers.Conv2D if settings.rank == 2 else layers.Conv3D
        self.trunk = keras.Sequential()
        for filters in settings.filters:
            self.trunk.add(convolution(filters, 3, 2, "same", use_bias=False))
            self.trunk.add(layers.BatchNormalization(momentum=0.9, synchronized=True))
            self.trunk.add(layers.ReLU())
        self.trunk.add(layers.Flatten())
        self.trunk.add(layers.Dense(settings.width))
        self.over_time = over_time(settings.over_time == "lstm", settings.width)
        self.classifier = layers.Dense(people)

    def encode(self, batch: Tensors, training: bool = False) -> Tensors:
        voxels = self.voxelizer(batch["points"], batch["count"])
        shape = (*self.voxelizer.grid[: self.settings.rank], 1)
        frames = tf.reshape(self.voxelizer.densify(voxels), [-1, *shape])
        if training or self.settings.rank == 3:
            codes = self.trunk(frames, training=training)
        else:
            codes = never_alone(self.trunk, frames)
        codes = tf.reshape(codes, [-1, self.voxelizer.length, self.width])
        return self.by_clip({"code": self.over_time(codes)}, voxels.counts)

    def head(self, features: Tensors) -> Tensors:
        code = features["code"]
        return self.outputs(features["count"], code, logits=self.classifier(code))

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        codes = self.encode(batch, training)["code"][:, 0]
        logits = self.classifier(codes)
        target = tf.one_hot(batch["label"], self.people)
        loss = keras.losses.categorical_crossentropy(
            target, logits, from_logits=True, label_smoothing=self.settings.label_smoothing
        )
        accuracy = keras.metrics.categorical_accuracy(target, logits)
        return {"loss": loss, "accuracy": accuracy, "vectors": codes}
