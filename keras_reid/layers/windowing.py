"""Dividing per-frame features into the windows of `data_pipelines.windows`, and pooling those."""

import keras
import tensorflow as tf

from data_pipelines.windows import Windows


def gather_windows(
    frames: tf.Tensor, count: tf.Tensor, windows: Windows
) -> tuple[tf.Tensor, tf.Tensor]:
    """(batch, frames, ...) as (batch, windows, length, ...), with each clip's number of windows."""
    counts = tf.maximum(count - windows.length, 0) // windows.step + 1
    wanted = tf.range(tf.reduce_max(counts))[:, None] * windows.step + tf.range(windows.length)
    return tf.gather(frames, tf.minimum(wanted, count[:, None, None] - 1), batch_dims=1), counts


def over_time(is_lstm: bool, width: int) -> keras.layers.Layer:
    """An LSTM's last state, or the mean. An export that used cuDNN would not run on a CPU."""
    layers = keras.layers
    return layers.LSTM(width, use_cudnn=False) if is_lstm else layers.GlobalAveragePooling1D()
