import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

from data_pipelines.preparation import collate
from keras_reid.models.factory import build_model
from keras_reid.ready.depth.fitting import Schedule, fit, own_tensors
from keras_reid.ready.depth.lessons import LEVELS, VIEWS, Lessons, mirror
from keras_reid.ready.depth.people import filmed, landmarks
from keras_reid.recipes.recipe import load_recipe
from tests.manikin import manikin

SMALL = {
    "input.spacing": 0.04,
    "model": {"cell": 0.05, "bins": [8, 8, 4, 2], "code": 16, "core": 16, "traits": 4, "width": 64},
    "model.encoder": [{"filters": 8, "stride": [2, 2, 1, 2]}],
}
SCHEDULE = Schedule(people=44, whitening_people=12, takes=4, steps=400, batch=8, learning_rate=0.01)
SIZES = np.random.default_rng(0).uniform(0.75, 1.15, 56)


def small(weights=None):
    return build_model(load_recipe("depth", SMALL | {"model.weights": weights}), people=1)


@pytest.fixture(scope="module")
def people():
    preparation = load_recipe("depth", SMALL).input
    return list(filmed(map(manikin, SIZES), preparation, SCHEDULE.takes, workers=1))


@pytest.fixture(scope="module")
def lessons(people):
    return Lessons.of(small(), people, len(people))


@pytest.fixture(scope="module")
def fitted(people, tmp_path_factory):
    """The model as fitting left it, and as its file gives it back."""
    model, path = small(), tmp_path_factory.mktemp("fitted") / "ours.safetensors"
    fit(model, iter(people), SCHEDULE)
    safetensors.numpy.save_file(own_tensors(model), path)
    return model, small(str(path))


@pytest.fixture(scope="module")
def unseen(people):
    return [take for person in people[SCHEDULE.people :] for take in person.takes]


def test_the_first_factor_is_size(lessons):
    assert abs(np.corrcoef(lessons.factors[:, 0], SIZES)[0, 1]) > 0.99


def test_glimpses_are_taken_near_the_landmarks(people, lessons):
    places = small().eye.to_metres(tf.constant(lessons.centres[:, :, 1:])).numpy()[..., 1:]
    marks = np.array([[landmarks(take) for take in person.takes] for person in people])
    assert np.median(abs(places - marks)) < 0.03


def test_a_batch_has_each_persons_views_in_a_row(lessons):
    (batch,) = next(lessons.batches(3, columns=32))
    factors = batch["factors"].reshape(3, VIEWS, -1)
    assert (factors == factors[:, :1]).all()
    assert len(np.unique(factors[:, 0, 0])) == 3
    assert len(np.unique(batch["aims"][:, 0, 0])) == 3 * VIEWS


def test_mirroring_a_lesson_is_mirroring_the_person(people, lessons):
    eye, batch = small().eye, {name: getattr(lessons, name)[0].copy() for name in lessons._fields}
    mirror(batch, np.arange(SCHEDULE.takes), columns=32)
    clips = [{"points": x.prepared["points"] * np.int16([1, -1, 1, 1])} for x in people[0].takes]
    seen = eye(eye.voxelizer(**collate(clips)), tf.constant(batch["centres"])).numpy()
    assert np.mean(abs(seen.ravel() - batch["glimpses"].ravel() / LEVELS) > 0.1) < 0.02


def test_the_policy_learns_to_find_the_neck_of_new_people(fitted, unseen):
    batch = collate([take.prepared for take in unseen])
    necks = np.array([landmarks(take)[1, 1] for take in unseen])
    before, after = (
        np.median(abs(model(batch)["attention"].numpy()[:, 0, 2, 2] - necks))
        for model in (small(), fitted[1])
    )
    assert after < 0.6 * before


def test_the_file_gives_back_traits_that_are_whitened(fitted, unseen):
    batch = collate([take.prepared for take in unseen])
    expected, found = (model.traits(model.encode(batch)["seen"][:, 0]).numpy() for model in fitted)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(found.mean(axis=0), 0, atol=1e-3)
    within = found.reshape(-1, SCHEDULE.takes, found.shape[1]).var(axis=1, ddof=1).mean(axis=0)
    assert ((within > 0.3) & (within < 1.001)).all()
    between = (found.var(axis=0) - within).clip(0)
    np.testing.assert_allclose(fitted[1].variances, between, atol=1e-3)
