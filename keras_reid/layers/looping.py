"""Working on one part of a tensor at a time, inside a graph."""

from collections.abc import Callable, Sequence

import tensorflow as tf


def concat_map(
    work: Callable[[tf.Tensor], Sequence[tf.Tensor]],
    parts: tf.Tensor,
    specs: Sequence[tf.TensorSpec],
) -> list[tf.Tensor]:
    """Joins the rows of `work(0)`, `work(1)` and so on. Each result is as `specs` describe.

    Small parts stay in the processor's cache, and two can run at once.
    """

    def step(index: tf.Tensor, done: list[tf.TensorArray]) -> tuple[tf.Tensor, list]:
        results = zip(done, work(index), strict=True)
        return index + 1, [array.write(index, rows) for array, rows in results]

    empty = [
        tf.TensorArray(spec.dtype, parts, element_shape=spec.shape, infer_shape=False)
        for spec in specs
    ]
    _, done = tf.while_loop(lambda i, _: i < parts, step, (0, empty), parallel_iterations=2)
    return [array.concat() for array in done]


def never_alone(work: Callable[[tf.Tensor], tf.Tensor], images: tf.Tensor) -> tf.Tensor:
    """`work(images)`, with a blank beside a lone one, which oneDNN convolves far more slowly."""
    count = tf.shape(images)[0]
    padded = tf.pad(images, [(0, tf.maximum(2 - count, 0)), (0, 0), (0, 0), (0, 0)])
    return work(tf.ensure_shape(padded, [None, *images.shape[1:]]))[:count]
