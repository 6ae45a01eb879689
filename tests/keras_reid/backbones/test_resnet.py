import numpy as np
import pytest
import safetensors.numpy

from data_pipelines.errors import InputError
from keras_reid.backbones.resnet import STAGES, ResNet

IMAGES = np.sin(0.37 * np.arange(2 * 64 * 32 * 3)).reshape(2, 64, 32, 3).astype(np.float32)

# timm 1.0.32's `forward_features` of IMAGES, channels last, summed in eight equal parts.
FROM_TIMM = {
    (18, "timm/resnet18.a1_in1k"): (
        [7.2263, 16.7625, 19.5142, 31.993, 5.845, 14.6352, 16.9583, 26.9957]
    ),
    (50, "timm/resnet50.tv_in1k"): (
        [423.4495, 396.6304, 454.1024, 414.386, 420.5956, 395.0222, 455.6383, 413.7113]
    ),
}


def built(depth, last, weights, channels=3):
    resnet = ResNet({"depth": depth, "taps": [last], "weights": weights})
    resnet.build((None, None, None, channels))
    return resnet


@pytest.fixture
def checkpoint():
    """A ResNet-18's stem, and a trace of each of its blocks."""
    rng = np.random.default_rng(0)
    tensors = {f"layer{s}.{i}.bn1.bias": np.zeros(1) for s in (1, 2, 3, 4) for i in (0, 1)}
    for name in ("weight", "bias", "running_mean", "running_var"):
        tensors[f"bn1.{name}"] = rng.random(64, np.float32)
    return tensors | {"conv1.weight": rng.random((64, 3, 7, 7), np.float32)}


@pytest.fixture
def save(tmp_path):
    def write(tensors):
        safetensors.numpy.save_file(tensors, tmp_path / "net.safetensors")
        return str(tmp_path / "net.safetensors")

    return write


@pytest.mark.parametrize(("depth", "name"), FROM_TIMM)
def test_the_loaded_trunk_gives_timms_outputs(depth, name):
    resnet = built(depth, sum(STAGES[depth]), name)
    try:
        resnet.load_pretrained()
    except InputError as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip("needs huggingface.co")
    sums = resnet(IMAGES)[0].numpy().reshape(8, -1).sum(axis=1)
    np.testing.assert_allclose(sums, FROM_TIMM[depth, name], rtol=2e-4)


@pytest.mark.parametrize(("has_colour", "gain"), [(True, 0.1), (False, 1)])
def test_a_wider_stem_takes_the_colours_in_turn(checkpoint, save, has_colour, gain):
    resnet = built(18, 0, save(checkpoint), channels=5)
    resnet.load_pretrained(has_colour)
    expected = checkpoint["conv1.weight"][:, [0, 1, 2, 0, 1]].transpose(2, 3, 1, 0)
    np.testing.assert_allclose(resnet.stem.kernel, expected * np.c_[[1, 1, 1, gain, gain]], 1e-6)


@pytest.mark.parametrize("fault", [None, np.ones(63, np.float32), np.full(64, np.nan, np.float32)])
def test_one_faulty_tensor_loads_nothing(checkpoint, save, fault):
    checkpoint["bn1.running_var"] = fault
    resnet = built(18, 0, save({k: v for k, v in checkpoint.items() if v is not None}))
    before = resnet.get_weights()
    with pytest.raises(InputError, match=r"bn1\.running_var"):
        resnet.load_pretrained()
    np.testing.assert_equal(resnet.get_weights(), before)


def test_another_depth_is_refused_even_if_the_stem_fits(checkpoint, save):
    with pytest.raises(InputError, match="ResNet-50: it has 8 residual blocks"):
        built(50, 0, save(checkpoint)).load_pretrained()


def test_the_stated_shapes_are_those_of_the_maps():
    resnet = ResNet({"depth": 18, "taps": [0, 3, 5], "weights": None})
    images = np.zeros((1, 37, 21, 3), np.float32)
    assert resnet.compute_output_shape(images.shape) == [each.shape for each in resnet(images)]
