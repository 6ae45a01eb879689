"""A convolution and its batch normalisation, as one operation wherever they can be."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="keras_reid")
class ConvNorm(keras.layers.Layer):
    """Convolution, padded symmetrically as in PyTorch, then batch normalisation.

    Outside training the normalisation is folded into the kernel, which saves two passes over
    the activations and lets TensorFlow fuse the bias and the activation that follows. Gradients
    still reach every weight, so calling it that way fine-tunes with frozen statistics.

    Args:
        filters: Output channels.
        size: The kernel's side, odd.
        stride: The step in both directions.
    """

    def __init__(self, filters: int, size: int, stride: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.size = size
        self.stride = stride
        has_replicas = keras.backend.backend() == "tensorflow"
        self.norm = keras.layers.BatchNormalization(
            momentum=0.9, epsilon=1e-5, synchronized=has_replicas, name="norm"
        )

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        shape = (self.size, self.size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(shape, "he_uniform", autocast=False, name="kernel")
        self.norm.build((None, None, None, self.filters))

    def call(self, images: Any, training: bool = False) -> Any:
        norm = self.norm
        if training:
            return norm(self._convolve(images, self.kernel), training=True)
        scale = norm.gamma * ops.rsqrt(norm.moving_variance + norm.epsilon)
        bias = ops.cast(norm.beta - norm.moving_mean * scale, self.compute_dtype)
        return ops.add(self._convolve(images, self.kernel * scale), bias)

    def _convolve(self, images: Any, kernel: Any) -> Any:
        padding = "same"
        if self.stride > 1 and self.size > 1:
            # With a stride, "same" pads only the bottom and the right.
            half = [self.size // 2] * 2
            images, padding = ops.pad(images, [[0, 0], half, half, [0, 0]]), "valid"
        return ops.conv(images, ops.cast(kernel, self.compute_dtype), self.stride, padding)

    def get_config(self) -> dict[str, Any]:
        own = {"filters": self.filters, "size": self.size, "stride": self.stride}
        return super().get_config() | own
