import numpy as np
import pytest
import tensorflow as tf

from keras_reid.layers.conv4d import Conv4D
from keras_reid.layers.glimpse_coder import Convolution, make_decoder, make_encoder


def direct(inputs, kernel, bias, strides):
    sizes, lengths, strides = np.array(inputs.shape[1:5]), kernel.shape[:4], np.array(strides)
    positions = -(-sizes // strides)
    padding = np.maximum((positions - 1) * strides + lengths - sizes, 0)
    padded = np.pad(inputs, [(0, 0), *((p // 2, p - p // 2) for p in padding), (0, 0)])
    outputs = np.zeros((len(inputs), *positions, len(bias)))
    for place in np.ndindex(*positions):
        corner = place * strides
        block = padded[:, *map(slice, corner, corner + lengths, strict=True)]
        outputs[:, *place] = np.tensordot(block, kernel, axes=5) + bias
    return outputs


@pytest.mark.parametrize(
    ("shape", "kernel", "strides"),
    [
        ((4, 5, 3, 4), (3, 3, 3, 3), (1, 1, 1, 1)),
        ((4, 5, 4, 5), (3, 2, 3, 3), (2, 2, 2, 2)),
        ((4, 4, 3, 2), (3, 3, 3, 2), (2, 1, 3, 2)),
        ((4, 4, 3, 1), (3, 3, 3, 1), (1, 1, 1, 1)),
        ((4, 4, 1, 1), (3, 3, 1, 1), (1, 1, 1, 1)),
    ],
)
def test_equals_a_direct_convolution(shape, kernel, strides):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, *shape, 3)).astype(np.float32)
    layer = Conv4D(4, kernel, strides)
    layer.build(inputs.shape)
    layer.bias.assign(rng.normal(size=4))
    expected = direct(inputs, *layer.get_weights(), strides)
    np.testing.assert_allclose(layer(inputs), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 8, 8, 8, 2), (6, 5, 3, 1, 1)])
def test_the_decoder_restores_the_glimpse_shape(shape):
    encoder = make_encoder(shape, [Convolution(filters=4, stride=(2, 2, 2, 2))] * 2, code=6)
    glimpses = np.ones((3, *shape), np.float32)
    assert make_decoder(encoder)(encoder(glimpses)).shape == glimpses.shape


def test_eager_gradients_equal_those_of_a_graph():
    layer = Conv4D(2, (3, 3, 3, 3), (2, 2, 2, 2))
    inputs = tf.random.stateless_normal((1, 4, 4, 4, 4, 1), (0, 0))

    def gradient():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(inputs) ** 2)
        return tape.gradient(loss, layer.kernel.value)

    np.testing.assert_allclose(gradient(), tf.function(gradient, autograph=False)(), atol=1e-4)
