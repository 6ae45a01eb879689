"""Convolution over (y, x, z, t), which TensorFlow lacks."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from keras_reid.layers.looping import never_alone


@keras.saving.register_keras_serializable("keras_reid")
class Conv4D(keras.layers.Layer):
    """A 4D convolution as a sum of 3D ones over time offsets.

    The offsets are laid side by side as channels, so one Conv3D does the whole sum. Axes are
    padded as `"same"` pads them, so a kernel and stride as long as an axis collapse it. Where z
    and t both collapse, or have length one, a Conv2D does the same work faster.

    Args:
        filters: Output channels.
        kernel_size: The kernel's length along y, x, z and t.
        strides: The step along each.
        activation: Applied to the result.

    Input shape:
        (batch, y, x, z, t, channels)
    """

    def __init__(
        self,
        filters: int,
        kernel_size: Sequence[int],
        strides: Sequence[int] = (1, 1, 1, 1),
        activation: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.activation = filters, activation
        self.kernel_size, self.strides = tuple(kernel_size), tuple(strides)

    def build(self, input_shape: tuple[int, ...]) -> None:
        shape = (*self.kernel_size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(name="kernel", shape=shape, initializer="he_normal")
        self.bias = self.add_weight(name="bias", shape=[self.filters], initializer="zeros")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        _, height, width, depth, frames, channels = inputs.shape
        _, *positions, _ = self.compute_output_shape(inputs.shape)
        if (depth, frames) == self.kernel_size[2:] and positions[2:] == [1, 1]:
            planes = tf.reshape(inputs, [-1, height, width, depth * frames * channels])
            outputs = never_alone(partial(self._convolve, axes=2), planes)
            return tf.reshape(outputs, [-1, *positions, self.filters])

        length, stride, times = self.kernel_size[3], self.strides[3], positions[3]
        padding = max((times - 1) * stride + length - frames, 0)
        inputs = tf.pad(inputs, [(0, 0)] * 4 + [(padding // 2, padding - padding // 2), (0, 0)])
        volumes = tf.stack([inputs[..., t * stride :, :][..., :length, :] for t in range(times)])
        volumes = tf.reshape(volumes, [-1, height, width, depth, length * channels])
        outputs = self._convolve(volumes, axes=3)
        outputs = tf.reshape(outputs, [times, -1, *positions[:3], self.filters])
        return tf.transpose(outputs, [1, 2, 3, 4, 0, 5])

    def _convolve(self, inputs: tf.Tensor, axes: int) -> tf.Tensor:
        """Convolves over the first `axes` axes; the kernel's others are read as channels."""
        kernel = tf.reshape(self.kernel, [*self.kernel_size[:axes], -1, self.filters])
        # Without a named layout, the eager gradient of Conv3D crashes.
        layout = "NDHWC" if axes == 3 else "NHWC"
        outputs = tf.nn.convolution(inputs, kernel, self.strides[:axes], "SAME", layout)
        return keras.activations.get(self.activation)(tf.nn.bias_add(outputs, self.bias))

    def compute_output_shape(self, input_shape: Sequence[Any]) -> tuple[Any, ...]:
        batch, *sizes, _ = input_shape
        positions = (math.ceil(size / step) for size, step in zip(sizes, self.strides, strict=True))
        return (batch, *positions, self.filters)

    def get_config(self) -> dict[str, Any]:
        names = ("filters", "kernel_size", "strides", "activation")
        return super().get_config() | {name: getattr(self, name) for name in names}
