"""Training with Keras's own `fit`, and keeping the result."""

import numpy as np
import pytest

import keras_reid
from data_pipelines.synthetic.dataset import write_walkers
from tests.tiny_recipes import tiny_recipe

RECIPE = tiny_recipe("video", {"model.guide": None, "model.main.taps": [0], "input.flow": False})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_walkers(tmp_path_factory.mktemp("walkers"), "video", people=4, frames=4)


@pytest.fixture(scope="module")
def batches(data):
    clips, cache = keras_reid.open_dataset(data).train, keras_reid.ClipCache(RECIPE.input)
    return keras_reid.TrainingBatches(clips, cache, RECIPE.augment, batch_size=4)


@pytest.fixture(scope="module")
def network(batches):
    network = keras_reid.build_model(RECIPE, len(batches.people))
    network.compile("adamw")
    network.fit(
        batches.dataset(0, 3), validation_data=batches.dataset(3, 5), verbose=0, shuffle=False
    )
    return network


def test_evaluate_gives_the_mean_loss_and_changes_no_weight(network, batches):
    (validated,), before = network.history.history["val_loss"], network.get_weights()
    each = [network.measure(batches.batch(step), training=False)["loss"] for step in (3, 4)]
    loss = network.evaluate(batches.dataset(3, 5), verbose=0)
    assert loss == pytest.approx(np.mean(each), rel=1e-4) == validated
    np.testing.assert_equal(network.get_weights(), before)


@pytest.mark.parametrize("ignored", [{"loss": "mse"}, {"metrics": ["accuracy"]}])
def test_what_compile_would_ignore_is_refused(network, ignored):
    with pytest.raises(keras_reid.InputError, match="metric_losses"):
        network.compile("adam", **ignored)


def test_a_fitted_model_becomes_a_run_that_enrols(network, data, tmp_path):
    before = network.get_weights()
    run = keras_reid.save_run(network, RECIPE, data, tmp_path / "run")
    assert run.metrics["queries"]
    gallery = keras_reid.Gallery(tmp_path / "people.db", run.path)
    gallery.enroll("ann", next(data.parent.glob("walker*/*/*")))
    assert gallery.people() == {"ann": 1}
    np.testing.assert_equal(gallery.embedder.model.get_weights(), before)

    with pytest.raises(keras_reid.InputError, match="holds a run already"):
        keras_reid.save_run(network, RECIPE, data, run.path)
    with pytest.raises(keras_reid.InputError, match="not built from this recipe"):
        keras_reid.save_run(network, tiny_recipe("video"), data, tmp_path / "other")
