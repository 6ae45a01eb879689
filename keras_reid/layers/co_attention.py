"""Pooling the frames of a window by attention."""

from typing import Any

import keras
import tensorflow as tf

_SPILL = 0.1
"""Before attention, the weight of a frame of another snippet; a snippet's own have one more."""


@keras.saving.register_keras_serializable(package="keras_reid")
class CoAttention(keras.layers.Layer):
    """Weights each frame by how well it agrees with a query that the whole window forms.

    The query is the mean of the guides, and the values are their own keys. A window may hold
    several snippets. Each prefers its own frames, but draws on the others' where its own disagree
    with the query, as they do while a tracker follows the wrong person.

    Args:
        sharpness: Multiplies the dot products before the softmax. Zero gives mean pooling.
        snippets: How many equal parts a window's frames are divided into.

    Call arguments:
        values: (batch, windows, frames, width).
        guides: The same shape.
        lengths: (batch,), how many frames of each window are real.

    Returns:
        The frames' weights, (batch, windows, snippets, frames).
    """

    def __init__(self, sharpness: float, snippets: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.sharpness = sharpness
        self.snippets = snippets

    def call(self, values: tf.Tensor, guides: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        # Not a matmul: oneDNN would fuse it with the sum below, and lose the snippets' axis.
        agreement = tf.reduce_sum(window_mean(guides, lengths) * values, axis=-1)[:, :, None]
        owner = tf.range(values.shape[2]) * self.snippets // lengths[:, None, None, None]
        is_own = tf.equal(owner, tf.range(self.snippets)[:, None])
        prior = tf.where(is_own, 1 + _SPILL, tf.where(owner < self.snippets, _SPILL, 0))
        return tf.nn.softmax(self.sharpness * agreement + tf.math.log(prior))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"sharpness": self.sharpness, "snippets": self.snippets}


def window_mean(frames: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """(batch, windows, 1, width), the mean of the first `lengths` frames of each window."""
    real = tf.sequence_mask(lengths, frames.shape[2], tf.float32)[:, None, :, None]
    return tf.reduce_sum(real * frames, 2, keepdims=True) / tf.reduce_sum(real, 2, keepdims=True)
