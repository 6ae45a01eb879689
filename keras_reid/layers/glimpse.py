"""The multi-resolution glimpse, read straight from sparse voxels."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_pipelines.errors import InputError
from keras_reid.layers.voxels import MAX_CELLS, MAX_WINDOW, Voxels, cell_key

_OUTSIDE = -(2**30)


@keras.saving.register_keras_serializable("keras_reid")
class Glimpse(keras.layers.Layer):
    """Nested hypercubes around a point in (y, x, z, t), each averaged down to the same bins.

    The cells of one row of a patch are a contiguous run of the sorted keys, which a binary search
    finds. A table gives each cell's bin in space, and a bit count its share of each bin in time.
    So the work follows the surface inside the patch, not the patch's volume. Indices are int64,
    since a GPU leaves int32 arithmetic to the host.

    Args:
        bins: How many bins a patch has along y, x, z and t.
        bin_size: How many cells, or frames, a bin of the finest patch spans along each axis.
        scales: The side of each patch, as a multiple of that.
        gains: A factor for each patch's means.

    Call arguments:
        voxels: The windows.
        centres: (windows, paths, 4) integer cells and frames.

    Returns:
        (windows × paths, *bins, patches), the mean of each bin's cells.
    """

    def __init__(
        self,
        bins: Sequence[int],
        bin_size: Sequence[int],
        scales: Sequence[int],
        gains: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bins, self.bin_size, self.scales = tuple(bins), tuple(bin_size), tuple(scales)
        self.gains = gains
        sizes = np.outer(scales, bin_size)  # (patches, 4)
        sides = sizes * bins
        if sides.max() > MAX_CELLS:
            raise InputError(
                f"A patch has at most {MAX_CELLS} cells a side. Received: {sides.max()}"
            )
        _, bins_x, bins_z, bins_t = bins
        patches = len(scales)

        # One entry for each row of each patch.
        self._patch = np.repeat(np.arange(patches), sides[:, 0])
        y = np.concatenate([np.arange(side) for side in sides[:, 0]])
        top, left, front, _ = -(sides[self._patch] // 2).T
        self._row_start = cell_key(0, top + y, left, front)
        self._row_span = cell_key(0, 0, sides[self._patch, 1], 0)
        self._row_bin = y // sizes[self._patch, 0] * bins_x * bins_z * patches + self._patch

        # For each patch, from a key's distance past its row's start to its bin within the row.
        tables = []
        for (_, size_x, size_z, _), (_, side_x, side_z, _) in zip(sizes, sides, strict=True):
            x, z = np.ogrid[:side_x, :side_z]
            table = np.full(cell_key(0, 0, side_x, 0), _OUTSIDE)
            table[cell_key(0, 0, x, z)] = (x // size_x * bins_z + z // size_z) * patches
            tables.append(table)
        self._table = np.concatenate(tables)
        self._row_table = np.cumsum([0, *map(len, tables)])[self._patch]

        self._time_edges = (np.arange(bins_t + 1) * sizes[:, 3:] - sides[:, 3:] // 2).astype(
            np.int64
        )
        # One product turns sums into means, and their (patch, time) order into (time, patch).
        weights = np.repeat(np.array(gains or 1) / sizes.prod(axis=1), bins_t)
        order = np.arange(len(weights)).reshape(patches, bins_t).T.ravel()
        self._to_means = np.diag(weights)[:, order].astype(np.float32)
        self.built = True

    def call(self, voxels: Voxels, centres: tf.Tensor) -> tf.Tensor:
        y, x, z, t = tf.unstack(tf.cast(centres, tf.int64), axis=-1)
        window = tf.range(tf.shape(y, tf.int64)[0])[:, None]
        starts = (
            tf.reshape(cell_key(window, y, x, z), [-1, 1]) + self._row_start
        )  # (glimpses, rows)
        glimpses = tf.size(t, tf.int64)
        glimpse = tf.range(glimpses)[:, None]
        first, stop = (
            tf.searchsorted(voxels.keys, tf.reshape(bound, [-1]), out_type=tf.int64)
            for bound in (starts, starts + self._row_span)
        )
        cell, row = _unroll(first, stop)

        def of_row(values: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.reshape(values, [-1]), row)

        patches, size = len(self.scales), math.prod(self.bins[:3]) * len(self.scales)
        place = tf.gather(voxels.keys, cell) + of_row(self._row_table - starts)
        space_bin = tf.gather(self._table, place) + of_row(glimpse * size + self._row_bin)
        patch = of_row(glimpse * patches + self._patch)
        masks = tf.gather(self._time_masks(t), patch)  # (cells, time bins)
        frames = tf.bitwise.bitwise_and(masks, tf.gather(voxels.frames, cell)[:, None])
        counts = tf.cast(tf.raw_ops.PopulationCount(x=frames), tf.float32)
        if voxels.nearness is not None:
            counts *= tf.gather(voxels.nearness, cell)[:, None]
        sums = tf.math.unsorted_segment_sum(counts, space_bin, glimpses * size)
        means = tf.reshape(sums, [-1, len(self._to_means)]) @ self._to_means
        return tf.reshape(means, [-1, *self.bins, patches])

    def _time_masks(self, t: tf.Tensor) -> tf.Tensor:
        """(glimpses × patches, time bins), with the bits of each bin's frames set."""
        edges = tf.clip_by_value(tf.reshape(t, [-1, 1, 1]) + self._time_edges, 0, MAX_WINDOW)
        from_edge = tf.bitwise.left_shift(tf.constant(-1, tf.int64), edges)
        masks = tf.bitwise.bitwise_xor(from_edge[..., :-1], from_edge[..., 1:])
        return tf.reshape(masks, [-1, self.bins[3]])

    def get_config(self) -> dict[str, Any]:
        names = ("bins", "bin_size", "scales", "gains")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _unroll(first: tf.Tensor, stop: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Every index from each `first` to its `stop`, and the number of the run that it is in."""
    ends = tf.cumsum(stop - first)
    run = tf.cumsum(tf.scatter_nd(ends[:, None], tf.ones_like(ends), ends[-1:] + 1)[:-1])
    return tf.range(ends[-1]) + tf.gather(stop - ends, run), run
