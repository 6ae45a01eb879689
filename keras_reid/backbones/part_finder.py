"""Finding a body's parts in DINOv2's tokens, and pooling any map over them."""

from typing import Any

import keras
from keras import ops

from data_pipelines.synthetic.crowd.tubes import Part
from keras_reid.backbones.regridding import regrid

PARTS = len(Part) - 1
"""How many are pooled: all but the background."""

_CELLS = 2  # Parts are found in this many cells a side of each token.
_FAINT = 0.01
"""A part that covers less of the picture than this counts for less, and an unseen one for none."""


class PartFinder(keras.layers.Layer):
    """Maps (batch, rows, columns, channels) tokens to each `Part`'s logits, on a finer grid."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(_CELLS**2 * len(Part), kernel_initializer="zeros")

    def build(self, input_shape: tuple[Any, ...]) -> None:
        self.dense.build(input_shape)

    def call(self, tokens: Any) -> Any:
        rows, columns = tokens.shape[1:3]
        logits = ops.reshape(self.dense(tokens), (-1, rows, columns, _CELLS, _CELLS * len(Part)))
        shape = (-1, _CELLS * rows, _CELLS * columns, len(Part))
        return ops.cast(ops.reshape(ops.swapaxes(logits, 2, 3), shape), "float32")


def pool_parts(logits: Any, maps: Any) -> Any:
    """(batch, parts, channels), the mean of `maps` over each part but the background."""
    rows, columns = maps.shape[1:3]
    masks = regrid(ops.softmax(logits)[..., 1:], rows, columns)
    sums = ops.einsum("brcp,brcv->bpv", masks, ops.cast(maps, "float32"))
    return sums / (ops.sum(masks, axis=(1, 2))[..., None] + _FAINT * rows * columns)
