"""Sparse voxels: which cells of a 4D grid a person fills."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from data_pipelines.errors import InputError
from keras_reid.layers.looping import concat_map

MAX_WINDOW = 63
"""A cell's frames are the bits of one signed 64-bit integer."""

_MILLIMETRES = 1000
_STRIDE = 2**11
"""Keys leave this much room on each axis, so a patch past one edge never wraps onto another."""

MAX_CELLS = _STRIDE // 2
"""The longest side of a grid or of a patch."""


def cell_key(window: Any, y: Any, x: Any, z: Any) -> Any:
    """Orders cells by window, then y, x and z. It is linear, so keys of offsets can be added."""
    return ((window * _STRIDE + y) * _STRIDE + x) * _STRIDE + z


class Voxels(NamedTuple):
    """The occupied cells of a batch's windows. A cell is listed once, however long it is filled.

    Attributes:
        keys: (cells,), each cell's `cell_key`, in increasing order.
        frames: (cells,), with bit t set if the cell is occupied in frame t of its window.
        nearness: (cells,), from 0 at the back of the grid to 1 at its front, if the grid is flat.
        counts: (clips,), how many windows each clip has. Windows are numbered clip by clip.
    """

    keys: tf.Tensor
    frames: tf.Tensor
    nearness: tf.Tensor | None
    counts: tf.Tensor

    def cells(self) -> tf.RaggedTensor:
        """(windows, cells, 3): the y, x and z of each window's cells, from the lowest up."""
        bits = _STRIDE.bit_length() - 1
        window, *cell = (tf.bitwise.right_shift(self.keys, bits * axis) for axis in (3, 2, 1, 0))
        cells = tf.cast(tf.bitwise.bitwise_and(tf.stack(cell, 1), _STRIDE - 1), tf.int32)
        return tf.RaggedTensor.from_value_rowids(
            cells, tf.cast(window, tf.int32), tf.reduce_sum(self.counts), validate=False
        )


@keras.saving.register_keras_serializable("keras_reid")
class Voxelizer(keras.layers.Layer):
    """Cuts padded clips of points into windows of `Voxels`.

    The grid stands on the floor and is centred on the person. Points outside it are dropped.

    Args:
        extent: The grid's height, width and depth in metres.
        cell: A cell's side in metres.
        length: Frames in a window. A shorter clip repeats its last frame.
        step: Frames from one window to the next.
        flat: Whether to keep only the front view, as a depth image.
    """

    def __init__(
        self,
        extent: tuple[float, float, float],
        cell: float,
        length: int,
        step: int,
        flat: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.extent, self.cell, self.flat = tuple(extent), cell, flat
        self.length, self.step = length, step
        height, width, self._depth = (max(round(side / cell), 1) for side in extent)
        self.grid = (height, width, 1 if flat else self._depth)
        if length > MAX_WINDOW or max(self.grid) > MAX_CELLS:
            raise InputError(
                f"A window has at most {MAX_WINDOW} frames and {MAX_CELLS} cells a side. "
                f"Received: length={length}, grid={self.grid}"
            )
        self.built = True

    def call(self, points: tf.Tensor, count: tf.Tensor) -> Voxels:
        first, stop, counts = self._frame_bounds(points[..., 0], count)
        # Gathering each point as one 64-bit word is several times faster than as four.
        words = tf.reshape(tf.bitcast(points, tf.int64), [-1])

        def voxelize(window: tf.Tensor) -> list[tf.Tensor]:
            rows = tf.ragged.range(first[window], stop[window], row_splits_dtype=tf.int32)
            own = tf.bitcast(tf.gather(words, rows.values), tf.int16)
            return self._cells(tf.cast(window, tf.int64), own, row_ids(rows))

        specs = [tf.TensorSpec([None], dtype) for dtype in (tf.int64, tf.int64, tf.float32)]
        keys, frames, *nearness = concat_map(voxelize, tf.shape(first)[0], specs[: 2 + self.flat])
        return Voxels(keys, frames, nearness[0] if self.flat else None, counts)

    def _cells(self, window: tf.Tensor, points: tf.Tensor, time: tf.Tensor) -> list[tf.Tensor]:
        """One window's `keys` and `frames`, and its `nearness` if the grid is flat."""
        _, x, y, z = tf.unstack(tf.transpose(points))
        height, width, _ = self.grid
        y, x, z = (tf.cast(axis, tf.float32) / (self.cell * _MILLIMETRES) for axis in (y, x, z))
        x, z = x + width / 2, z + self._depth / 2
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width) & (z >= 0) & (z < self._depth)

        cells = (tf.cast(axis, tf.int64) for axis in (y, x, tf.zeros_like(z) if self.flat else z))
        outside = tf.constant(-1, tf.int64)
        keys, cell = tf.unique(tf.where(inside, cell_key(window, *cells), outside))
        size = tf.size(keys)
        filled = tf.math.unsorted_segment_max(
            tf.ones_like(cell, tf.uint8), cell * self.length + time, size * self.length
        )
        filled = tf.cast(tf.reshape(filled, [size, self.length]), tf.int64)
        frames = tf.reduce_sum(filled * (1 << np.arange(self.length)), axis=1)

        columns = [keys, frames]
        if self.flat:
            columns.append(1 - tf.math.unsorted_segment_min(z, cell, size) / self._depth)
        order = tf.argsort(keys)[tf.cast(tf.reduce_any(keys < 0), tf.int32) :]
        return [tf.gather(column, order) for column in columns]

    def densify(self, voxels: Voxels) -> tf.Tensor:
        """(windows, frames, y, x, z), for baselines whose cells are coarse enough to afford it."""
        cells = voxels.cells()
        bits = tf.bitwise.right_shift(voxels.frames[:, None], np.arange(self.length))
        values = tf.cast(tf.bitwise.bitwise_and(bits, 1), tf.float32)
        if voxels.nearness is not None:
            values *= voxels.nearness[:, None]
        places = tf.concat([cells.value_rowids()[:, None], cells.values], axis=1)
        dense = tf.scatter_nd(places, values, [cells.nrows(), *self.grid, self.length])
        return tf.transpose(dense, [0, 4, 1, 2, 3])

    def _frame_bounds(self, frame: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """The flat index where each window's each frame begins and ends, and the clips' windows."""
        padded = tf.shape(frame)[1]
        frame = tf.where(tf.sequence_mask(count, padded), tf.cast(frame, tf.int32), tf.int32.max)
        last = tf.gather(frame, count - 1, batch_dims=1)
        counts = tf.maximum(last + 1 - self.length, 0) // self.step + 1

        windows = tf.range(tf.reduce_max(counts))
        wanted = tf.reshape(windows[:, None] * self.step + tf.range(self.length), [1, -1])
        wanted = tf.minimum(wanted, last[:, None])
        real = tf.sequence_mask(counts * self.length, tf.shape(wanted)[1])
        offset = tf.range(tf.size(count))[:, None] * padded
        first, stop = (
            tf.boolean_mask(tf.searchsorted(frame, wanted, side) + offset, real)
            for side in ("left", "right")
        )
        return tf.reshape(first, [-1, self.length]), tf.reshape(stop, [-1, self.length]), counts

    def get_config(self) -> dict[str, Any]:
        names = ("extent", "cell", "length", "step", "flat")
        return super().get_config() | {name: getattr(self, name) for name in names}


def row_ids(ragged: tf.RaggedTensor) -> tf.Tensor:
    """`ragged.value_rowids()`, in two cheap passes."""
    ends = ragged.row_splits[1:]
    return tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(ends), ends, ends[-1] + 1)[:-1])
