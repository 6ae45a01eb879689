"""A dense layer with a low-rank adapter beside it."""

from typing import Any

import keras
from keras import ops


class AdaptedDense(keras.layers.Layer):
    """Computes `inputs @ (kernel + down @ up) + bias`, where `up` starts at zero.

    Keras's own adapters are added to the kernel first, so their gradient costs as much as the
    whole kernel's would.

    Args:
        units: Output channels.
        rank: The width of `down`. With 0 there is no adapter.
    """

    def __init__(self, units: int, rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.rank = rank

    def build(self, input_shape: tuple[Any, ...]) -> None:
        size = input_shape[-1]
        self.kernel = self.add_weight((size, self.units), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")
        if self.rank:
            self.down = self.add_weight((size, self.rank), "lecun_normal", name="down")
            self.up = self.add_weight((self.rank, self.units), "zeros", name="up")

    def call(self, inputs: Any) -> Any:
        rows = ops.reshape(inputs, (-1, inputs.shape[-1]))
        outputs = ops.add(ops.matmul(rows, self.kernel), self.bias)
        if self.rank:
            outputs += ops.matmul(ops.matmul(rows, self.down), self.up)
        return ops.reshape(outputs, (-1, *inputs.shape[1:-1], self.units))
