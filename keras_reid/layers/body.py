"""Places on the body, for glimpses that are not left to the policy alone."""

from functools import cached_property

import tensorflow as tf

from keras_reid.layers.voxels import Voxels, key_cell


class Body:
    """Each window's occupied cells. An empty window has the grid's corner to stand on."""

    def __init__(self, voxels: Voxels) -> None:
        bounds = voxels.bounds()[:, None]
        self._first, self._counts = bounds[:-1], bounds[1:] - bounds[:-1]
        self._keys = tf.concat([tf.zeros([1], tf.int64), voxels.keys], axis=0)

    def at_share(self, shares: tf.Tensor) -> tf.Tensor:
        """(windows, places, 3): the cells that have `shares` of their window's cells below them."""
        return self._at(tf.cast(shares * tf.cast(self._counts, tf.float32), tf.int64))

    def nearest(self, places: tf.Tensor) -> tf.Tensor:
        """The occupied cell nearest to each of `places`, (windows, places, 3) whole cells."""
        cells, bias = self._padded
        return self._at(tf.argmax(tf.matmul(places, cells) + bias, axis=-1))

    def _at(self, index: tf.Tensor, axis: int = -1) -> tf.Tensor:
        """The y, x and z, along a new `axis`, of each window's cells number `index`."""
        keys = tf.gather(self._keys, tf.where(index < self._counts, self._first + index + 1, 0))
        return tf.stack([tf.cast(each, tf.float32) for each in key_cell(keys)[1:]], axis)

    @cached_property
    def _padded(self) -> tuple[tf.Tensor, tf.Tensor]:
        """All cells, (windows, 3, most), and what makes their product with a place a closeness."""
        index = tf.range(tf.reduce_max(self._counts) + 1)
        cells = self._at(index, axis=1)
        half_square = tf.reduce_sum(cells**2, axis=1) / 2
        return cells, tf.where(index < self._counts, -half_square, -1e9)[:, None]
