import numpy as np
import pytest
import safetensors.numpy

from data_pipelines.errors import InputError
from keras_reid.backbones.dinov2 import DinoV2
from tests.hub import skip_without_hub

# transformers 5.27.1's hidden states after blocks 3, 9 and 12, each through the final
# normalisation: every 4,001st value of the patch tokens.
FROM_TRANSFORMERS = {
    (168, 70): [
        [1.076, 2.218, -0.711, 0.253, -4.193, 2.059],
        [0.228, 1.314, -0.255, 0.045, -3.106, 0.67],
        [0.37, -1.161, -0.947, -2.445, -3.909, 1.617],
    ],
    (224, 84): [
        [0.338, 0.024, 0.941, 0.234, -1.831, 0.427],
        [0.317, 1.361, -0.42, 1.234, -3.545, 1.545],
        [-0.712, -1.097, -2.166, -2.279, -3.792, 2.551],
    ],
}


def test_the_loaded_network_gives_transformers_outputs():
    network = DinoV2({"taps": [3, 9, 12]})
    network.build((None, 14, 14, 3))
    with skip_without_hub():
        network.load_pretrained()
    for size, expected in FROM_TRANSFORMERS.items():
        images = np.sin(0.37 * np.arange(np.prod(size) * 3)).reshape(1, *size, 3)
        maps = network(images.astype(np.float32))
        assert [each.shape for each in maps] == network.compute_output_shape(images.shape)
        found = [each.numpy().ravel()[::4001][:6] for each in maps]
        np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(None, 128, 64, 3), (None, 28, 14, 5)])
def test_images_that_are_not_whole_patches_of_colour_are_refused(shape):
    with pytest.raises(InputError, match="multiples of 14"):
        DinoV2({"taps": [1], "weights": None}).build(shape)


def test_another_networks_weights_are_refused(tmp_path):
    path = tmp_path / "other.safetensors"
    safetensors.numpy.save_file({"embeddings.cls_token": np.zeros((1, 1, 768), np.float32)}, path)
    network = DinoV2({"taps": [1], "weights": str(path)})
    network.build((None, 14, 14, 3))
    with pytest.raises(InputError, match=r"embeddings\.cls_token"):
        network.load_pretrained()
