"""A backbone and a loss of your own, used by `own_parts.yaml` with no edit to the package.

export KERAS_REID_PLUGINS=examples/own_parts.py
keras-reid train examples/own_parts.yaml --out runs/own
keras-reid export runs/own --out exports/own    # An export needs this file no more.
"""

from typing import Any

import keras
from keras import ops

import keras_reid


class SmallNetSettings(keras_reid.BackboneSettings):
    """What a recipe can set, beside the stream's own keys."""

    filters: tuple[int, ...] = (16, 32)


@keras_reid.register
class SmallNet(keras_reid.Backbone):
    """A few strided convolutions. The stream pools every map that it returns."""

    settings_type = SmallNetSettings

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(settings, **kwargs)
        self.convolutions = [
            keras.layers.Conv2D(filters, 3, strides=2, padding="same", activation="relu")
            for filters in self.settings.filters
        ]

    def call(self, images: Any, training: bool = False) -> list[Any]:
        maps = [images]
        for convolution in self.convolutions:
            maps.append(convolution(maps[-1]))
        return maps[1:]


@keras_reid.register
def contrastive(labels: Any, vectors: Any) -> Any:
    """Pulls one person's unit vectors together, and pushes others' below a cosine of 0.2."""
    cosines = vectors @ ops.transpose(vectors)
    is_same = labels[:, None] == labels[None]
    return ops.mean(ops.where(is_same, 1 - cosines, ops.relu(cosines - 0.2)), axis=1)
