"""The two halves of the 4D convolutional autoencoder."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from pydantic import PositiveInt

from data_pipelines.settings import Settings
from keras_reid.layers.conv4d import Conv4D

PerAxis = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
"""A length along y, x, z and t."""


class Convolution(Settings):
    """One layer of the encoder. A kernel or stride longer than its axis is cut to fit.

    Attributes:
        filters: Its output channels.
        kernel: The kernel's length along y, x, z and t.
        stride: The step along each.
    """

    filters: PositiveInt
    kernel: PerAxis = (3, 3, 3, 3)
    stride: PerAxis = (1, 1, 1, 1)


def make_encoder(
    shape: Sequence[int],
    convolutions: Sequence[Convolution],
    code: int,
    batch_norm: bool = False,
    centre_code: bool = False,
) -> keras.Sequential:
    """From glimpses of `shape` (y, x, z, t, channels) to codes.

    A code is scaled by its own spread. Most of that can be what all glimpses share, which drowns
    the rest, so `centre_code` standardises each component over the glimpses instead.
    """
    layers = keras.layers
    over_glimpses = partial(layers.BatchNormalization, momentum=0.9, synchronized=True)
    encoder = keras.Sequential([keras.Input(shape)], name="encoder")
    sizes = shape[:4]
    for layer in convolutions:
        kernel, stride = (
            tuple(map(min, each, sizes, strict=True)) for each in (layer.kernel, layer.stride)
        )
        encoder.add(Conv4D(layer.filters, kernel, stride, None if batch_norm else "relu"))
        sizes = encoder.output_shape[1:5]
        if batch_norm:
            encoder.add(over_glimpses())
            encoder.add(layers.ReLU())
    encoder.add(layers.Flatten())
    encoder.add(layers.Dense(code))
    encoder.add(over_glimpses() if centre_code else layers.LayerNormalization())
    return encoder


def make_decoder(encoder: keras.Sequential) -> keras.Sequential:
    """The encoder's mirror image, from codes to glimpses."""
    convolutions = [layer for layer in encoder.layers if isinstance(layer, Conv4D)]
    shapes = [encoder.input_shape]
    for layer in convolutions:
        shapes.append(layer.compute_output_shape(shapes[-1]))
    innermost = shapes.pop()[1:]
    layers = [keras.layers.Dense(math.prod(innermost), "relu"), keras.layers.Reshape(innermost)]
    for layer, shape in zip(reversed(convolutions), reversed(shapes), strict=True):
        kernel = [math.ceil(k / s) for k, s in zip(layer.kernel_size, layer.strides, strict=True)]
        activation = None if layer is convolutions[0] else "relu"
        layers.append(Conv4D(shape[-1] * math.prod(layer.strides), kernel, activation=activation))
        layers.append(_ChannelsToSpace(layer.strides, shape[1:5]))
    return keras.Sequential([keras.Input(encoder.output_shape[1:]), *layers], name="decoder")


class _ChannelsToSpace(keras.layers.Layer):
    """Undoes a stride: spreads each position's channels over a block, then crops to `sizes`."""

    def __init__(self, block: Sequence[int], sizes: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.block, self.sizes = block, sizes

    def call(self, values: tf.Tensor) -> tf.Tensor:
        for axis, (factor, size) in enumerate(zip(self.block, self.sizes, strict=True), 1):
            _, *shape = values.shape
            after, channels = math.prod(shape[axis:-1]), shape[-1] // factor
            values = tf.transpose(tf.reshape(values, [-1, after, factor, channels]), [0, 2, 1, 3])
            shape[axis - 1], shape[-1] = shape[axis - 1] * factor, channels
            values = tf.reshape(values, [-1, *shape])[(slice(None),) * axis + (slice(size),)]
        return values
