import numpy as np
import pytest
import safetensors.numpy
from scipy.special import logsumexp

from data_pipelines.errors import InputError
from keras_reid.backbones.body_parts import BodyParts, BodyPartsSettings
from keras_reid.backbones.dinov2 import DinoV2
from keras_reid.ready.colour.crowds import CAMERAS, batches, filmed
from keras_reid.ready.colour.fitting import Schedule, fit, own_tensors
from keras_reid.ready.contrast import contrast
from tests.hub import skip_without_hub

SIZE = 56, 28
SCHEDULE = Schedule(steps=12, sites=1, rank=2, learning_rate=0.01, whitening_sites=1)
SETTINGS = {
    "weights": None,
    "dinov2": {"taps": [1]},
    "resnet": {"weights": "timm/resnet18.tv_in1k", "depth": 18, "taps": [0]},
    "channels": 2,
}


@pytest.fixture(scope="module")
def site():
    (crops,) = filmed(range(1), 6, SIZE, workers=1)
    return crops


@pytest.fixture(scope="module")
def fitted(site, tmp_path_factory):
    """The weights' file, and the backbone as fitting left it, with its adapters apart."""
    sites = (site for _ in SCHEDULE.all_sites)
    with skip_without_hub():
        backbone = fit(BodyPartsSettings(**SETTINGS), SIZE, sites, SCHEDULE)
    path = tmp_path_factory.mktemp("fitted") / "ours.safetensors"
    safetensors.numpy.save_file(own_tensors(backbone), path)
    return str(path), backbone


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


def test_fitting_learns_where_the_parts_are(fitted, site):
    backbone = fitted[1]
    logits = backbone.finder(backbone.dinov2(backbone.preprocess(site["frames"]))[0])
    truth = site["parts"][:, 3::7, 3::7]
    assert np.mean(np.argmax(logits, -1) == truth) > np.mean(truth == 0) + 0.05


def test_fitting_changes_the_adapters_and_leaves_the_public_weights(fitted):
    public = DinoV2(SETTINGS["dinov2"])
    public.build((None, *SIZE, 3))
    public.load_pretrained()
    frozen = [each.numpy() for each in fitted[1].dinov2.non_trainable_weights]
    np.testing.assert_equal(frozen, public.get_weights())
    assert all(np.any(dense.up) for _, dense in fitted[1].adapted())


def test_the_channels_are_centred_and_have_the_stated_variances(fitted, site):
    backbone = fitted[1]
    channels = backbone(backbone.preprocess(site["frames"]))[0].numpy()[:, 0, 0]
    expected = np.diag(backbone.variances)
    np.testing.assert_allclose(channels.T @ channels / len(channels), expected, atol=0.02)


@pytest.mark.parametrize("changes", [{"channels": 3}, {"dinov2": {"taps": [2]}}])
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
    assert float(contrast(logits, CAMERAS)) == pytest.approx(np.mean(losses), rel=1e-5)


def test_a_batch_holds_a_new_site_and_different_earlier_ones():
    sites = ({"frames": np.array([number])} for number in range(20))
    for newest, (batch,) in enumerate(batches(sites, 3), start=2):
        assert batch["frames"][0] == newest == batch["frames"].max()
        assert len(set(batch["frames"])) == 3
    assert newest == 19
