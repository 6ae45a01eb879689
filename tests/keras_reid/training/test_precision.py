"""What a GPU would change, forced on the CPU."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from data_pipelines.preparation import collate
from keras_reid.layers.windowing import over_time
from keras_reid.models import factory
from keras_reid.recipes.recipe import load_recipe
from tests.tiny_recipes import tiny_recipe

MIXED = {"train.mixed_precision": True}


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(factory, "has_gpu", lambda: True)


def change_in_one_step(recipe, loss_weight=1.0):
    model = factory.build_model(recipe, people=2)
    measure = model.measure
    model.measure = lambda batch: {"loss": loss_weight * measure(batch)["loss"]}
    model.compile(keras.optimizers.SGD(1 / loss_weight))
    clips = [recipe.input.example(recipe.input.windows.length + more) for more in (0, 1)]
    rng = np.random.default_rng(0)
    batch = collate([recipe.augment(clip, recipe.input, rng) for clip in clips * 2])
    batch |= {"label": np.int32([0, 1, 0, 1]), "seed": np.arange(8).reshape(4, 2)}
    first = model.trainable_weights[0]
    before = first.numpy()
    model.train_step(tf.nest.map_structure(tf.constant, batch))
    return first.numpy() - before


def test_gradients_too_faint_for_float16_still_reach_a_colour_trunk():
    changes = {"model.guide": None, "model.main.taps": [0], "model.batch_statistics": False}
    exact, mixed = (
        change_in_one_step(tiny_recipe("video", changes | each), 1e-7) for each in ({}, MIXED)
    )
    assert not np.array_equal(mixed, exact)
    assert np.linalg.norm(mixed - exact) < 0.2 * np.linalg.norm(exact)


@pytest.mark.parametrize("name", ["depth", "skeleton-lstm"])
def test_other_models_train_in_float32(name):
    recipe = tiny_recipe(name, MIXED) if name == "depth" else load_recipe(name, MIXED)
    assert np.abs(change_in_one_step(recipe)).max() > 0


def test_an_lstm_is_never_traced_with_cudnn(monkeypatch):
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind=None: ["GPU"])
    lstm = over_time(is_lstm=True, width=4)
    graph = tf.function(lstm).get_concrete_function(tf.TensorSpec((None, 3, 2))).graph
    assert "CudnnRNN" not in str(graph.as_graph_def())
