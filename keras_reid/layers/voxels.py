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
_EXACT_BITS = 24
_STRIDE = 2**11
"""Keys leave this much room on each axis, so a patch past one edge never wraps onto another."""

MAX_CELLS = _STRIDE // 2
"""The longest side of a grid or of a patch."""


def cell_key(window: Any, y: Any, x: Any, z: Any) -> Any:
    """Orders cells by window, then y, x and z. It is linear, so keys of offsets can be added."""
    return ((window * _STRIDE + y) * _STRIDE + x) * _STRIDE + z


def key_cell(keys: tf.Tensor) -> list[tf.Tensor]:
    """The inverse of `cell_key`: window, y, x and z."""
    bits = _STRIDE.bit_length() - 1
    window, *cell = (tf.bitwise.right_shift(keys, bits * axis) for axis in (3, 2, 1, 0))
    return [window, *(tf.bitwise.bitwise_and(each, _STRIDE - 1) for each in cell)]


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

    def bounds(self) -> tf.Tensor:
        """(windows + 1,): where each window's cells begin, and where the last one's end."""
        windows = tf.range(tf.cast(tf.reduce_sum(self.counts), tf.int64) + 1)
        return tf.searchsorted(self.keys, cell_key(windows, 0, 0, 0), out_type=tf.int64)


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
        # Moving each point as one 64-bit word is several times faster than as four.
        words = tf.bitcast(tf.cast(points, tf.int16), tf.int64)
        spans, counts = self._spans(words, count)
        words = tf.reshape(words, [-1])

        def voxelize(window: tf.Tensor) -> list[tf.Tensor]:
            first, stop, start, last = tf.unstack(spans[window])
            frame, *xyz = (_field(words[first:stop], index) for index in range(4))
            time = tf.clip_by_value(frame - start, 0, self.length - 1)
            return self._cells(tf.cast(window, tf.int64), xyz, time, last - start)

        specs = [tf.TensorSpec([None], dtype) for dtype in (tf.int64, tf.int64, tf.float32)]
        keys, frames, *nearness = concat_map(voxelize, tf.shape(spans)[0], specs[: 2 + self.flat])
        return Voxels(keys, frames, nearness[0] if self.flat else None, counts)

    def _cells(
        self, window: tf.Tensor, xyz: list[tf.Tensor], time: tf.Tensor, last: tf.Tensor
    ) -> list[tf.Tensor]:
        """One window's `keys` and `frames`, and its `nearness` if the grid is flat."""
        height, width, _ = self.grid
        x, y, z = (tf.cast(axis, tf.float32) / (self.cell * _MILLIMETRES) for axis in xyz)
        x, z = x + width / 2, z + self._depth / 2
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width) & (z >= 0) & (z < self._depth)

        cells = (tf.cast(axis, tf.int64) for axis in (y, x, tf.zeros_like(z) if self.flat else z))
        outside = tf.constant(-1, tf.int64)
        keys, cell = tf.unique(tf.where(inside, cell_key(window, *cells), outside), tf.int64)
        size = tf.size(keys, tf.int64)
        hits = tf.math.unsorted_segment_sum(
            tf.ones_like(z), cell * self.length + time, size * self.length
        )
        frames = _as_bits(tf.reshape(tf.minimum(hits, 1), [size, self.length]))

        columns = [keys, self._repeat(frames, last)]
        if self.flat:
            columns.append(1 - tf.math.unsorted_segment_min(z, cell, size) / self._depth)
        order = tf.argsort(keys)[tf.cast(tf.reduce_any(keys < 0), tf.int32) :]
        return [tf.gather(column, order) for column in columns]

    def _repeat(self, frames: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
        """Copies bit `last` into the window's later bits."""
        last = tf.minimum(last, self.length - 1)
        from_last = tf.bitwise.left_shift(tf.constant(-1, tf.int64), last)
        later = tf.bitwise.bitwise_and(from_last, 2**self.length - 1)
        return tf.bitwise.bitwise_or(frames, tf.bitwise.right_shift(frames, last) * later)

    def densify(self, voxels: Voxels) -> tf.Tensor:
        """(windows, frames, y, x, z), for baselines whose cells are coarse enough to afford it."""
        bits = tf.bitwise.right_shift(voxels.frames[:, None], np.arange(self.length))
        values = tf.cast(tf.bitwise.bitwise_and(bits, 1), tf.float32)
        if voxels.nearness is not None:
            values *= voxels.nearness[:, None]
        shape = [tf.cast(tf.reduce_sum(voxels.counts), tf.int64), *self.grid, self.length]
        dense = tf.scatter_nd(tf.stack(key_cell(voxels.keys), axis=1), values, shape)
        return tf.transpose(dense, [0, 4, 1, 2, 3])

    def _spans(self, words: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """A row for each window, and how many windows each clip has.

        A row holds the flat indices where the window's points begin and end, its first frame and
        its clip's last.
        """
        clips, padded = tf.unstack(tf.shape(words, tf.int64))
        count = tf.cast(count, tf.int64)
        frame = tf.where(tf.sequence_mask(count, padded), _field(words, 0), tf.int64.max)
        last = tf.gather(frame, count[:, None] - 1, batch_dims=1)
        counts = tf.maximum(last[:, 0] + 1 - self.length, 0) // self.step + 1

        start = tf.range(tf.reduce_max(counts)) * self.step + tf.zeros_like(last)
        first, stop = (
            tf.searchsorted(frame, bound, out_type=tf.int64) + tf.range(clips)[:, None] * padded
            for bound in (start, start + self.length)
        )
        spans = tf.stack([first, stop, start, last + tf.zeros_like(start)], axis=-1)
        return tf.boolean_mask(spans, tf.sequence_mask(counts)), tf.cast(counts, tf.int32)

    def get_config(self) -> dict[str, Any]:
        names = ("extent", "cell", "length", "step", "flat")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _field(words: tf.Tensor, index: int) -> tf.Tensor:
    """One of the four signed 16-bit numbers in each word."""
    return tf.bitwise.right_shift(tf.bitwise.left_shift(words, 48 - 16 * index), 48)


def _as_bits(flags: tf.Tensor) -> tf.Tensor:
    """Each row of zeros and ones as the bits of an integer, in parts that float32 holds exactly."""
    part, bit = np.divmod(np.arange(flags.shape[1]), _EXACT_BITS)
    powers = (np.eye(part[-1] + 1)[part] * 2.0 ** bit[:, None]).astype(np.float32)
    parts = tf.unstack(tf.cast(tf.matmul(powers, flags, True, True), tf.int64))
    return sum(each * 2 ** (_EXACT_BITS * index) for index, each in enumerate(parts))
