"""Making the model that a recipe describes."""

import keras
import tensorflow as tf

from data_pipelines.errors import InputError
from data_pipelines.settings import Settings
from keras_reid import models
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import MetricLoss
from keras_reid.plugins import find_class, find_plugin
from keras_reid.recipes.recipe import Recipe


def model_class(name: str) -> type[ReidModel]:
    """The model that `keras_reid/models/<name>.py` defines, or the user's own."""
    return find_class(name, ReidModel, models, "model")


def loss_function(name: str) -> MetricLoss:
    """The user's own loss, as `train.losses` names it."""
    loss = find_plugin(name, "loss")
    return loss() if isinstance(loss, type) else loss


def resolve_model(recipe: Recipe) -> Recipe:
    """Checks the recipe's `model` section, and writes out its defaults."""
    name = recipe.model["name"]
    cls = model_class(name)
    if cls.input_kind != recipe.input.kind:
        raise InputError(f"The model '{name}' reads {cls.input_kind}, not {recipe.input.kind}.")
    for loss in recipe.train.losses:
        loss_function(loss)
    settings = model_settings(recipe).model_dump(mode="json")
    return recipe.model_copy(update={"model": {"name": name, **settings}})


def build_model(recipe: Recipe, people: int) -> ReidModel:
    """A model at its initial weights: seeded, and pretrained where the recipe names some."""
    keras.utils.set_random_seed(recipe.train.seed)
    cls, policy = model_class(recipe.model["name"]), keras.config.dtype_policy()
    if recipe.train.mixed_precision and cls.allows_float16 and has_gpu():
        keras.config.set_dtype_policy("mixed_float16")
    try:
        model = cls(recipe.input, model_settings(recipe), people)
        model.create_weights()
    finally:
        keras.config.set_dtype_policy(policy)
    model.load_pretrained()
    return model


def has_gpu() -> bool:
    """Whether float16 would be faster than float32."""
    return bool(tf.config.list_logical_devices("GPU"))


def model_settings(recipe: Recipe) -> Settings:
    """The recipe's `model` section, as its model reads it."""
    values = dict(recipe.model)
    return model_class(values.pop("name")).settings_type.parse(values, "The recipe's model")
