import numpy as np
import pytest
import safetensors.numpy
from scipy.special import logsumexp

from data_pipelines.errors import InputError
from keras_reid.backbones.body_parts import BodyParts, BodyPartsSettings
from keras_reid.ready import fitting
from keras_reid.ready.crowds import CAMERAS, batches, filmed
from tests.hub import skip_without_hub

SIZE = 56, 28
SCHEDULE = fitting.Schedule(steps=12, sites=1, rank=2, learning_rate=0.01, whitening_sites=1)
SETTINGS = {
    "weights": None,
    "dinov2": {"taps": [1]},
    "resnet": {"weights": "timm/resnet18.tv_in1k", "depth": 18, "taps": [0]},
    "channels": (4, 4),
    "width": 8,
}


@pytest.fixture(scope="module")
def site():
    (crops,) = filmed(1, 6, SIZE, workers=1)
    return crops


@pytest.fixture(scope="module")
def fitted(site, tmp_path_factory):
    """The weights' file, and the backbone as fitting left it, with its adapters apart."""
    made = []
    with pytest.MonkeyPatch.context() as patch, skip_without_hub():
        patch.setattr(fitting, "BodyParts", lambda s: made.append(BodyParts(s)) or made[0])
        tensors = fitting.fit(BodyPartsSettings(**SETTINGS), [site] * 14, SCHEDULE)
    path = tmp_path_factory.mktemp("fitted") / "ours.safetensors"
    safetensors.numpy.save_file(tensors, path)
    return str(path), made[0]


def loaded(path, **changes):
    backbone = BodyParts(SETTINGS | {"weights": path} | changes)
    backbone.build((None, *SIZE, 3))
    backbone.load_pretrained()
    return backbone


def test_the_file_gives_back_what_was_fitted(fitted, site):
    path, trained = fitted
    images = trained.preprocess(site["frames"])
    (expected,), (found,) = trained(images), loaded(path)(images)
    np.testing.assert_allclose(found, expected, atol=0.05)
    assert all(np.any(dense.lora_kernel_b) for _, dense in trained.adapted())


def test_fitting_learns_the_people_and_their_parts(fitted, site):
    backbone = fitted[1]
    logits, streams = backbone.describe(backbone.preprocess(site["frames"]))
    chance = np.log(len(site["frames"]) - CAMERAS + 1)
    assert all(fitting.contrast(each, SCHEDULE.temperature) < 0.9 * chance for each in streams)
    truth = site["parts"][:, 3::7, 3::7]
    assert np.mean(np.argmax(logits, -1) == truth) > np.mean(truth == 0)


def test_the_channels_are_centred_and_have_the_stated_variances(fitted, site):
    backbone = fitted[1]
    channels = backbone(backbone.preprocess(site["frames"]))[0].numpy()[:, 0, 0]
    expected = np.diag(backbone.variances)
    np.testing.assert_allclose(channels.T @ channels / len(channels), expected, atol=0.02)


@pytest.mark.parametrize("changes", [{"channels": (4, 5)}, {"dinov2": {"taps": [2]}}])
def test_weights_of_another_shape_are_refused(fitted, changes):
    with pytest.raises(InputError, match="does not fit this backbone"):
        loaded(fitted[0], **changes)


def test_the_loss_is_each_pairs_cross_entropy_among_strangers():
    vectors = np.random.default_rng(0).normal(size=(3 * CAMERAS, 5)).astype(np.float32)
    logits, who = vectors @ vectors.T / 0.5, np.arange(len(vectors)) // CAMERAS
    losses = [
        logsumexp([logits[one, other], *logits[one, who != who[one]]]) - logits[one, other]
        for one, other in np.argwhere(who[:, None] == who)
        if one != other
    ]
    assert float(fitting.contrast(vectors, 0.5)) == pytest.approx(np.mean(losses), rel=1e-5)


def test_a_batch_holds_a_new_site_and_different_earlier_ones():
    sites = ({"frames": np.array([number])} for number in range(20))
    for newest, (batch,) in enumerate(batches(sites, 3), start=2):
        assert batch["frames"][0] == newest == batch["frames"].max()
        assert len(set(batch["frames"])) == 3
    assert newest == 19
