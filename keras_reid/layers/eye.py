"""Aiming glimpses: between the policy's locations, the grid's cells and metres."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_pipelines.errors import InputError
from keras_reid.layers.body import Body
from keras_reid.layers.glimpse import Glimpse
from keras_reid.layers.surface import Surface
from keras_reid.layers.voxels import Voxelizer, Voxels

_HEIGHT_WAVES = np.pi * np.array([1, 2, 4, 8], np.float32)


class Eye(keras.layers.Layer):
    """Takes glimpses of a grid in 2, 3 or 4 dimensions. It has no weights.

    A *centre* is a whole cell and frame (y, x, z, t), in a tensor (windows, paths, 4). A
    *location* is the same place on a scale from -1 to 1, with only `rank` components.

    Args:
        voxelizer: Makes the grid. It must be flat if `rank` is 2.
        rank: How many of the axes y, x, z and t are looked along.
        bins: As for `Glimpse`; axes past `rank` have one bin.
        bin_size: As for `Glimpse`.
        scales: As for `Glimpse`.
        surface: Whether glimpses pass through `Surface`. A depth image is a surface already.

    Attributes:
        shape: The shape of one glimpse.
    """

    def __init__(
        self,
        voxelizer: Voxelizer,
        rank: int,
        bins: Sequence[int],
        bin_size: Sequence[int],
        scales: Sequence[int],
        surface: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if rank < 4 and voxelizer.length > 1:
            raise InputError(
                f"A model of rank {rank} reads single frames. Set input.windows.length=1."
            )
        bins, bin_size = ((*each[:rank], *[1] * (4 - rank)) for each in (bins, bin_size))
        self.voxelizer = voxelizer
        # A thin surface fills less of a thicker bin. The gains give it one weight in every patch.
        gains = [scale * bin_size[2] for scale in scales] if rank > 2 else None
        self.glimpse = Glimpse(bins, bin_size, scales, gains)
        self.surface = Surface() if surface and rank > 2 else keras.layers.Identity()
        self.shape = self.surface.compute_output_shape((1, *bins, len(scales)))[1:]
        self._size = np.array([*voxelizer.grid, voxelizer.length], np.float32)
        self.built = True

    def call(self, voxels: Voxels, centres: tf.Tensor) -> tf.Tensor:
        return self.surface(self.glimpse(voxels, centres))

    def on_body(self, body: Body, shares: tf.Tensor) -> tf.Tensor:
        """Centres on the body, from (windows, paths, 2) shares of its cells and of its frames."""
        frames = tf.floor(shares[..., 1:] * self._size[3])
        return tf.concat([body.at_share(shares[..., 0]), frames], axis=-1)

    def aim(self, locations: tf.Tensor, paths: int, onto: Body | None) -> tf.Tensor:
        """Centres at (windows × paths, rank) `locations`, or at the nearest cells of `onto`."""
        locations = tf.pad(locations, [(0, 0), (0, 4 - locations.shape[1])])
        centres = tf.clip_by_value(tf.floor((locations + 1) / 2 * self._size), 0, self._size - 1)
        centres = tf.reshape(centres, [-1, paths, 4])
        if onto is None:
            return centres
        return tf.concat([onto.nearest(centres[..., :3]), centres[..., 3:]], axis=-1)

    def describe(self, centres: tf.Tensor) -> tf.Tensor:
        """Features of where glimpses were. Waves along y let a few centimetres of height count."""
        locations = (centres + 0.5) / self._size * 2 - 1
        angles = locations[..., :1] * _HEIGHT_WAVES
        return 2 * tf.concat([locations, tf.sin(angles), tf.cos(angles)], axis=-1)

    def to_metres(self, centres: tf.Tensor) -> tf.Tensor:
        """From centres to (frame, x, y, z) in the coordinates of the prepared clip."""
        middle = self._size * np.array([0, 0.5, 0.5, 0], np.float32)
        y, x, z, _ = tf.unstack((centres + 0.5 - middle) * self.voxelizer.cell, axis=-1)
        return tf.stack([centres[..., 3], x, y, z], axis=-1)
