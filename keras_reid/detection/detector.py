"""What tracking expects of a person detector, and the one that is used by default."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

Detector = Callable[[Sequence[np.ndarray]], list[np.ndarray]]
"""Finds the people in one or two RGB pictures of one size, which it should not scale down.

For each picture it gives (people, 5): left, top, width and height in pixels, and a confidence.
"""

LEAST_CONFIDENCE = 0.5


def find_people(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The default `Detector`: DETR, which is fetched and loaded on first use."""
    # oneDNN convolves a lone picture hundreds of times more slowly than two.
    batch = np.stack([*pictures, *pictures] if len(pictures) == 1 else pictures)
    size = np.array(batch.shape[2:0:-1])
    confidences, shares = (each.numpy() for each in _graph()(batch))
    corners = (shares[..., :2] - shares[..., 2:] / 2) * size
    found = np.concatenate([corners, shares[..., 2:] * size, confidences[..., None]], axis=-1)
    return [rows[rows[:, 4] >= LEAST_CONFIDENCE] for rows in found[: len(pictures)]]


@cache
def _graph() -> Callable:
    import tensorflow as tf

    from keras_reid.detection.detr import PERSON, Detr

    network = Detr()

    @tf.function(input_signature=[tf.TensorSpec((None, None, None, 3), "uint8")], autograph=False)
    def detect(pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        logits, boxes = network(pixels)
        return tf.nn.softmax(logits)[..., PERSON], boxes

    return detect
