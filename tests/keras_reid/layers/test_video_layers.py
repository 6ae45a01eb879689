import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.video.preparation import VideoPreparation
from keras_reid.backbones.conv_norm import ConvNorm
from keras_reid.backbones.resnet import ResNet
from keras_reid.layers.co_attention import CoAttention
from keras_reid.layers.instance_matching import InstanceMatching
from keras_reid.layers.pose_maps import LIMBS, PoseMaps
from keras_reid.layers.stream import Stream

STREAM = {
    "inputs": ["rgb", "flow", "pose"],
    "depth": 18,
    "weights": None,
    "taps": [0],
    "stripes": 3,
}


def frames_of(count, mirrored=False):
    frames = VideoPreparation(height=32, width=16, flow=True, pose="files").example(count)
    return tf.nest.map_structure(tf.constant, frames | {"mirrored": np.full(count, mirrored)})


@pytest.fixture(scope="module")
def stream():
    layer = Stream(STREAM | {"pooling": "centred"}, (32, 16), 8)
    layer.build()
    return layer


@given(st.integers(1, 9), st.floats(0, 20), st.integers(1, 3))
def test_attention_equals_a_plain_loop(length, sharpness, snippets):
    values, guides = np.random.default_rng(0).normal(0, 0.5, (2, 1, 2, 9, 4)).astype(np.float32)
    weights = CoAttention(sharpness, snippets)(values, guides, np.int32([length]))[0].numpy()
    assert not weights[..., length:].any()
    for window, snippet in np.ndindex(2, snippets):
        query = sum(guides[0, window, :length]) / length
        scores = [
            np.exp(sharpness * float(query @ key))
            * (11 if snippet * length <= frame * snippets < (snippet + 1) * length else 1)
            for frame, key in enumerate(values[0, window, :length])
        ]
        expected = np.array(scores) / sum(scores)
        np.testing.assert_allclose(weights[window, snippet, :length], expected, atol=1e-5)


@pytest.mark.parametrize(("size", "stride"), [(1, 2), (3, 1), (3, 2)])
def test_folded_normalisation_equals_the_two_steps(size, stride):
    rng = np.random.default_rng(0)
    images = rng.normal(size=(2, 8, 6, 3)).astype(np.float32)
    unit = ConvNorm(4, size, stride)
    unit.build(images.shape)
    unit.norm.set_weights(rng.uniform(0.5, 2, (4, 4)))
    padded = np.pad(images, [(0, 0), (size // 2,) * 2, (size // 2,) * 2, (0, 0)])
    expected = unit.norm(tf.nn.conv2d(padded, unit.kernel, stride, "VALID"))
    np.testing.assert_allclose(unit(images), expected, atol=1e-5)


def test_pose_maps_fall_off_with_the_distance_to_each_limb():
    joints = np.random.default_rng(0).random((1, 17, 3), np.float32)
    maps = PoseMaps(32, 16, thickness=0.05)(joints).numpy()[0]
    pixels = np.dstack(np.meshgrid(np.arange(16), np.arange(32))) + 0.5
    for channel, limbs in enumerate(LIMBS):
        expected = np.zeros((32, 16))
        for one, other in joints[0, np.array(limbs)]:
            line = np.linspace(one[:2], other[:2], 400) * (16, 32)
            distance = np.linalg.norm(pixels[:, :, None] - line, axis=-1).min(axis=-1)
            glow = min(one[2], other[2]) * np.exp(-0.5 * (distance / 1.6) ** 2)
            expected = np.maximum(expected, glow)
        np.testing.assert_allclose(maps[..., channel], expected, atol=1e-3)
    swapped = joints[:, [0, *(joint + (1 if joint % 2 else -1) for joint in range(1, 17))]]
    np.testing.assert_allclose(PoseMaps(32, 16, thickness=0.05)(swapped)[0], maps, atol=1e-5)


def test_instance_matching_keeps_a_running_direction_for_each_person():
    layer = InstanceMatching(3, scale=2.0)
    layer.build((None, 2))
    layer.remember(tf.constant([[1.0, 0], [0, 1], [0, 1]]), tf.constant([0, 1, 1]))
    layer.remember(tf.constant([[0.0, 1]]), tf.constant([0]))
    np.testing.assert_allclose(layer(tf.constant([[0.0, 1]])), [[2**0.5, 2, 0]], atol=1e-6)


def test_the_mirror_flag_equals_mirrored_inputs(stream):
    frames = frames_of(2)
    turned = frames | {
        "frames": frames["frames"][:, :, ::-1],
        "flow": frames["flow"].numpy()[:, :, ::-1] * np.int8([-1, 1]),
        "keypoints": frames["keypoints"] * (-1, 1, 1) + (1, 0, 0),
    }
    np.testing.assert_allclose(stream.features(frames_of(2, True)), stream.features(turned), 1e-4)


def test_chunks_do_not_change_the_features(stream, monkeypatch):
    monkeypatch.setattr("keras_reid.layers.stream._CHUNK_PIXELS", 3 * 32 * 16)
    chunked = tf.function(stream.features_in_chunks, autograph=False)(frames_of(7))
    np.testing.assert_allclose(chunked, stream.features(frames_of(7)), 1e-4)


def test_stripes_are_area_averages_even_if_they_do_not_divide_the_height():
    maps = np.random.default_rng(0).random((1, 8, 4, 2), np.float32)
    expected = cv2.resize(maps[0], (1, 3), interpolation=cv2.INTER_AREA)[:, 0]
    np.testing.assert_allclose(
        Stream(STREAM, (32, 16), 8)._pool(tf.constant(maps))[0], expected, 1e-5
    )


@pytest.mark.parametrize(
    "layer",
    [
        CoAttention(3.0, 2),
        ConvNorm(4, 3, 2),
        InstanceMatching(3, 2.0, 0.1),
        PoseMaps(8, 4, 0.1),
        ResNet({"depth": 50, "taps": [0, 1], "weights": None}),
        Stream(STREAM, (32, 16), 8),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_a_layer_is_rebuilt_from_its_config(layer):
    rebuilt = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    assert rebuilt.get_config() == layer.get_config()
