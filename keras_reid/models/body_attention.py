"""The recurrent attention model, pre-trained on synthetic bodies: the ready model `depth`."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field, PositiveFloat, PositiveInt

from data_pipelines.downloads import read_weights
from data_pipelines.errors import InputError
from data_pipelines.preparation import Preparation
from data_pipelines.records import Tracklet
from keras_reid.backbones.shipped import own_weights
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.metric.losses import batch_hard_triplet
from keras_reid.metric.moments import Moments
from keras_reid.metric.nearness import metric, phases
from keras_reid.models.learner import Tensors
from keras_reid.models.recurrent_attention import (
    RecurrentAttention,
    RecurrentAttentionSettings,
    Walk,
)
from keras_reid.models.stages import Adaptation, Descent, Stage

_TRIPLET_MARGIN = 0.3
_RIDGE = 1e-3
_CERTAINTY = 10
"""The logit of a window that is just like its person's training windows."""


class BodyAttentionSettings(RecurrentAttentionSettings):
    """The network must be the one that `weights` were fitted for.

    Attributes:
        weights: The name of ours, or the path of a file from `python -m keras_reid.ready.depth`.
        traits: How many numbers describe a body.
        reach: The distance at which two bodies stop seeming alike, where people are 1 from their
            mean. Less rejects strangers better, and more ranks poor views better.
        width: The width of a path's embedding.
    """

    weights: str | None = None
    traits: PositiveInt = 64
    reach: PositiveFloat = 0.38
    width: int = Field(MAX_WIDTH, gt=1, le=MAX_WIDTH, multiple_of=2)


@keras.saving.register_keras_serializable("keras_reid")
class BodyAttention(RecurrentAttention):
    """Measures the traits of a body, and gives vectors that are alike where those are near."""

    settings_type = BodyAttentionSettings

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        self.traits = keras.layers.Dense(settings.traits, trainable=False)
        self.variances = self.add_weight((settings.traits,), "ones", trainable=False)
        self.waves = self.add_weight((settings.traits, self.width // 2), trainable=False)
        self.classifier = keras.layers.Dense(people, use_bias=False, trainable=False)

    def build(self, input_shape: Any = None) -> None:
        super().build(input_shape)
        self.traits.build((None, self.projection.kernel.shape[0]))
        self.classifier.build((None, self.width))

    @property
    def geometry(self) -> np.ndarray:
        """The settings that change what a glimpse shows, though perhaps no weight's shape."""
        names = ("extent", "cell", "bins", "bin_size", "scales", "snap_to_body")
        values = [getattr(self.settings, name) for name in names]
        return np.hstack([*values, self.preparation.windows.length], dtype=np.float32)

    def learnt(self) -> Iterator[tuple[str, keras.Variable]]:
        """The pre-trained weights, by their names in a file."""
        yield from (("variances", self.variances), ("waves", self.waves))
        layers = {name: getattr(self, name) for name in ("where", "core", "traits")}
        layers |= {f"encoder{at}": layer for at, layer in enumerate(self.encoder.layers)}
        layers |= {f"policy{at}": policy.mean for at, policy in enumerate(self.policies)}
        for name, layer in layers.items():
            yield from ((f"{name}/{weight.name}", weight) for weight in layer.weights)

    def load_pretrained(self) -> None:
        if not self.settings.weights:
            return
        tensors, own = read_weights(own_weights(self.settings.weights)), dict(self.learnt())
        sees_alike = np.array_equal(tensors.pop("geometry", ()), self.geometry)
        shapes = [{name: tuple(x.shape) for name, x in each.items()} for each in (tensors, own)]
        if not sees_alike or shapes[0] != shapes[1]:
            raise InputError(
                f"The weights '{self.settings.weights}' do not fit this network. To change the "
                "network or its windows' length, start from the recipe depth-scratch."
            )
        for name, weight in own.items():
            weight.assign(tensors[name].astype(np.float32))
        self._set_projection(None)

    def stages(self) -> list[Stage]:
        return [Adaptation(), Descent(then=Adaptation())]

    def head(self, features: Tensors) -> Tensors:
        vectors = self._embed(features["seen"])
        logits = self.classifier(vectors)
        return self.outputs(features["count"], vectors, features["attention"], logits)

    def adapt_head(
        self, features: Sequence[dict[str, np.ndarray]], tracklets: Sequence[Tracklet]
    ) -> None:
        """Discounts what changes between one person's clips, and learns the names.

        The training people's clips must come before those of any who were held out.
        """
        names = [each.person for each in tracklets]
        means = np.stack([clip["seen"].mean(axis=0) for clip in features])
        self._set_projection(Moments.of(self.traits(means).numpy(), np.array(names)))
        known = sorted(list(dict.fromkeys(names))[: self.people])
        self._set_classifier([list(compress(features, np.equal(names, x))) for x in known])

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        figures = super().measure(batch, training)
        traits = self.traits(figures["vectors"]) * tf.sqrt(self.variances / (1 + self.variances))
        figures["loss"] += tf.repeat(
            batch_hard_triplet(traits, batch["label"], _TRIPLET_MARGIN), self.settings.paths
        )
        return figures

    def follow(
        self, centres: tf.Tensor, glimpses: tf.Tensor, training: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Takes given glimpses (windows, glimpses, ...) in place of those that it would choose.

        Returns:
            What it saw, as `encode` gives it, and where each policy would have aimed.
        """
        count = self.settings.glimpses
        codes = self.encoder(tf.reshape(glimpses, [-1, *self.eye.shape]), training=training)
        codes = tf.unstack(tf.reshape(codes, [-1, count, self.settings.code]), axis=1)
        places, states = tf.unstack(centres, count, axis=1), []
        memory = self.core.get_initial_state(tf.shape(centres)[0])
        for code, place in zip(codes, places, strict=True):
            state, memory = self._remember(code, place, memory)
            states.append(state)
        aims = [policy(state) for policy, state in zip(self.policies, states, strict=False)]
        return self._seen(Walk(places, [], codes, states)), tf.stack(aims, axis=1)

    def _embed(self, seen: Any) -> tf.Tensor:
        return tf.cos(self.projection(seen)) * (2 / self.width) ** 0.5

    def _set_projection(self, site: Moments | None) -> None:
        """Folds the traits, the metric and the waves into one layer."""
        kernel, bias = phases(self.waves.numpy() / self.settings.reach)
        kernel = metric(self.variances.numpy(), site) @ kernel
        own_kernel, own_bias = self.traits.get_weights()
        self.projection.set_weights([own_kernel @ kernel, own_bias @ kernel + bias])

    def _set_classifier(self, people: Sequence[Sequence[dict[str, np.ndarray]]]) -> None:
        """Ridge regression from vectors to people. Each counts once, however many their clips."""
        products = _RIDGE * len(people) * np.eye(self.width)
        means = np.zeros((self.width, self.people))
        for label, clips in enumerate(people):
            for vectors in (self._embed(clip["seen"]).numpy() for clip in clips):
                products += vectors.T @ vectors / (len(vectors) * len(clips))
                means[:, label] += vectors.mean(axis=0) / len(clips)
        self.classifier.kernel.assign(_CERTAINTY * np.linalg.solve(products, means))
