"""Baselines: the gait energy image (Han and Bhanu, 2006) and volume (Sivapalan et al., 2011)."""

from collections.abc import Sequence
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field, PositiveFloat

from data_pipelines.preparation import Preparation
from data_pipelines.settings import Settings
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.voxels import Voxelizer
from keras_reid.metric.whitening import fit_whitening
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors
from keras_reid.models.stages import ClosedFormFit, Stage


class GaitEnergySettings(Settings):
    """The grid that is averaged, and how much of it is kept.

    Attributes:
        rank: 2 averages silhouettes, and 3 volumes.
        extent: The grid's height, width and depth in metres.
        cell: A cell's side in metres.
        width: The most principal components.
    """

    rank: Literal[2, 3]
    extent: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (2.2, 1.0, 1.0)
    cell: PositiveFloat
    width: int = Field(128, gt=0, le=MAX_WIDTH)


@keras.saving.register_keras_serializable("keras_reid")
class GaitEnergy(ReidModel):
    """Each cell's share of a window's frames, reduced to its principal components."""

    settings_type = GaitEnergySettings
    input_kind = "depth"

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        windows = preparation.windows
        self.voxelizer = Voxelizer(
            settings.extent, settings.cell, windows.length, windows.step, flat=settings.rank == 2
        )
        self.projection = keras.layers.Dense(settings.width)

    def stages(self) -> list[Stage]:
        return [ClosedFormFit()]

    def encode(self, batch: Tensors) -> Tensors:
        voxels = self.voxelizer(batch["points"], batch["count"])
        energy = tf.reduce_mean(tf.sign(self.voxelizer.densify(voxels)), axis=1)
        energy = tf.reshape(energy, [-1, np.prod(self.voxelizer.grid)])
        return self.by_clip({"energy": energy}, voxels.counts)

    def head(self, features: Tensors) -> Tensors:
        return self.outputs(features["count"], self.projection(features["energy"]))

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        energy = [clip["energy"] for clip in features]
        mean, components, _ = fit_whitening(energy, labels, self.width, shrinkage=1)
        self.projection.set_weights([components, -mean @ components])
