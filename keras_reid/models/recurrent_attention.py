"""The recurrent attention model for depth (Haque, Alahi and Fei-Fei, CVPR 2016)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field, PositiveFloat, PositiveInt

from data_pipelines.preparation import Preparation
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.eye import Eye
from keras_reid.layers.glimpse_coder import Convolution, PerAxis, make_encoder
from keras_reid.layers.noise import dropout, example_noise
from keras_reid.layers.policy import LocationPolicy
from keras_reid.layers.route import Exploration, Route, RouteSettings, by_path
from keras_reid.layers.voxels import Voxelizer, Voxels
from keras_reid.metric.moments import Moments
from keras_reid.metric.whitening import whiten
from keras_reid.models.autoencoder import GlimpseAutoencoder
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Learner, Tensors
from keras_reid.models.reinforce import ReinforceSettings, aim_loss, answer_loss
from keras_reid.models.stages import ClosedFormFit, Descent, Pretraining, Stage

_SHRINKAGE = 0.1
_UNSEEN_SHARE = 0.08
"""With less, more of the enrolled are named, but strangers fall onto the training people."""


class RecurrentAttentionSettings(ReinforceSettings, RouteSettings):
    """The network, beside where its glimpses go and how that is trained.

    The defaults are the paper's, or else its author's public code's.

    Attributes:
        extent: The grid's height, width and depth in metres.
        cell: A cell's side in metres.
        bins: A patch's resolution along y, x, z and t.
        bin_size: The cells, or frames, in one bin of the finest patch.
        scales: The side of each patch, as a multiple of the finest.
        surface: Whether a glimpse's z axis is reduced to coverage and depth.
        encoder: The convolutions that compress a glimpse.
        batch_norm: Whether each of them is batch-normalised.
        centre_code: Whether the code is batch-normalised, in place of layer normalisation.
        freeze_encoder: Whether the encoder learns in pre-training only.
        code: The width of a glimpse's code.
        core: The width of the LSTM.
        width: The width of a path's embedding.
        embedded_glimpses: How many of those after the first make the embedding; by default all.
        embedded_state: Whether the last state joins them. It tells the training people apart best.
    """

    extent: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (2.5, 1.0, 2.0)
    cell: PositiveFloat = 0.01
    bins: PerAxis = (8, 8, 8, 8)
    bin_size: PerAxis = (1, 1, 1, 1)
    scales: tuple[PositiveInt, ...] = Field((1, 2, 3, 4, 5), min_length=1)
    surface: bool = False
    encoder: tuple[Convolution, ...] = Field(min_length=1)
    batch_norm: bool = False
    centre_code: bool = False
    freeze_encoder: bool = True
    code: PositiveInt = 128
    core: PositiveInt = 256
    width: int = Field(128, gt=1, le=MAX_WIDTH)
    embedded_glimpses: PositiveInt | None = None
    embedded_state: bool = False


class Walk(NamedTuple):
    """What happened along the paths: for each glimpse, a tensor (windows × paths, ...)."""

    centres: list[tf.Tensor]
    glimpses: list[tf.Tensor]
    codes: list[tf.Tensor]
    states: list[tf.Tensor]


@keras.saving.register_keras_serializable("keras_reid")
class RecurrentAttention(ReidModel):
    """Looks at a few small regions of a window, choosing each from what it has seen so far."""

    settings_type = RecurrentAttentionSettings
    input_kind = "depth"
    kind = "glimpses"
    classifies = True

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        windows, rank = preparation.windows, settings.rank
        grid = Voxelizer(settings.extent, settings.cell, windows.length, windows.step, rank == 2)
        self.eye = Eye(
            grid, rank, settings.bins, settings.bin_size, settings.scales, settings.surface
        )
        self.encoder = make_encoder(
            self.eye.shape,
            settings.encoder,
            settings.code,
            settings.batch_norm,
            settings.centre_code,
        )
        self.encoder.trainable = not settings.freeze_encoder
        self.where = keras.layers.Dense(settings.code)
        self.core = keras.layers.LSTMCell(settings.core)
        self.policies = [
            LocationPolicy(start, settings.sigma, settings.drift_penalty)
            for start in settings.policy_starts
        ]
        self.action = keras.layers.Dense(people)
        self.projection = keras.layers.Dense(settings.width, trainable=False)
        self._embedded = slice(1, settings.embedded_glimpses and 1 + settings.embedded_glimpses)

    def build(self, input_shape: Any = None) -> None:
        settings, where = self.settings, self.eye.describe(tf.zeros([1, 4])).shape[1]
        self.where.build((None, where))
        self.core.build((None, settings.code))
        for layer in (*self.policies, self.action):
            layer.build((None, settings.core))
        glimpses = len(range(settings.glimpses)[self._embedded])
        state = [settings.core] * settings.embedded_state
        self._blocks = (glimpses * settings.code, glimpses * where, *state)
        self.projection.build((None, sum(self._blocks)))

    def create_weights(self) -> None:
        self.build()  # A call would do the same, but would add seconds to opening a run.

    def stages(self) -> list[Stage]:
        return [Pretraining(self._lend_encoder), Descent(then=ClosedFormFit())]

    def encode(self, batch: Tensors) -> Tensors:
        voxels = self.eye.voxelizer(batch["points"], batch["count"])
        walk = self._walk(voxels, Route(self.settings, self.eye, self.policies, voxels))
        rows = {
            "state": walk.states[-1],
            "attention": self.eye.to_metres(tf.stack(walk.centres, axis=1)),
            "seen": self._seen(walk),
        }
        return self.by_clip(rows, voxels.counts * self.settings.paths)

    def head(self, features: Tensors) -> Tensors:
        embeddings, logits = self.projection(features["seen"]), self.action(features["state"])
        return self.outputs(features["count"], embeddings, features["attention"], logits)

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        moments = Moments.of_clips([clip["seen"] for clip in features], labels)
        # What was seen, where, and the state get equal variance, whatever their widths.
        blocks = np.split(moments.variances, np.cumsum(self._blocks[:-1]))
        scale = np.concatenate([np.full(len(each), (each.sum() + 1e-6) ** -0.5) for each in blocks])
        moments = moments.scaled(scale)
        mean, kernel, _ = whiten(moments, self.width, _SHRINKAGE).levelled(moments, _UNSEEN_SHARE)
        self.projection.set_weights([scale[:, None] * kernel, -mean @ kernel])

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        settings = self.settings
        sizes = (settings.rank + 3, settings.code, settings.core)
        noise = example_noise(batch["seed"], (settings.paths, settings.glimpses, sum(sizes)))
        route_noise, code_noise, state_noise = tf.split(noise, sizes, axis=-1)
        voxels = self.eye.voxelizer(batch["points"], batch["count"])
        parts = settings, self.eye, self.policies, voxels
        if training:
            route = Exploration(*parts, route_noise, settings.random_glimpse_share)
            walk, trials = self._replay(self._walk(voxels, route), code_noise), route.trials
        else:
            walk, trials = self._walk(voxels, Route(*parts)), []

        states = tf.stack(walk.states, axis=1)
        thinned = dropout(states, by_path(state_noise), settings.dropout * training)
        target = tf.one_hot(tf.repeat(batch["label"], settings.paths), self.people)
        figures = aim_loss(settings, target, self.action(states), states, trials)
        figures["loss"] += answer_loss(settings, target, self.action(thinned))
        seen = self._seen(walk)
        vectors = tf.reduce_mean(tf.reshape(seen, [-1, settings.paths, seen.shape[1]]), axis=1)
        return figures | {"vectors": vectors}

    def _walk(self, voxels: Voxels, route: Route) -> Walk:
        """The paper's figure: aim, glimpse, encode, remember."""
        memory = self.core.get_initial_state(tf.reduce_sum(voxels.counts) * self.settings.paths)
        state, steps = memory[0], []
        for step in range(self.settings.glimpses):
            centres = route.centres(step, state)  # (windows, paths, 4)
            glimpse = self.eye(voxels, centres)  # (windows × paths, y, x, z, t, patches)
            code = self.encoder(glimpse)  # (windows × paths, code)
            state, memory = self._remember(code, by_path(centres), memory)
            steps.append((by_path(centres), glimpse, code, state))
        return Walk(*map(list, zip(*steps, strict=True)))

    def _replay(self, walk: Walk, noise: tf.Tensor) -> Walk:
        """The same walk in training mode.

        All glimpses are encoded as one batch, so that their statistics are those of inference.
        """
        codes, noise = walk.codes, by_path(noise)
        if self.encoder.trainable:
            together = self.encoder(tf.concat(walk.glimpses, axis=0), training=True)
            codes = tf.split(together, len(codes))
        states, memory = [], self.core.get_initial_state(tf.shape(noise)[0])
        for step, code in enumerate(codes):
            code = dropout(code, noise[:, step], self.settings.dropout)
            state, memory = self._remember(code, walk.centres[step], memory)
            states.append(state)
        return walk._replace(codes=codes, states=states)

    def _remember(self, code: tf.Tensor, centres: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        return self.core(code + self.where(self.eye.describe(centres)), memory)

    def _seen(self, walk: Walk) -> tf.Tensor:
        """What the chosen glimpses showed, where they were, and perhaps the last state.

        The state alone keeps only what tells the training people apart, so it would mistake a
        stranger for one of them.
        """
        places = map(self.eye.describe, walk.centres[self._embedded])
        state = walk.states[-1:] * self.settings.embedded_state
        return tf.concat([*walk.codes[self._embedded], *places, *state], axis=1)

    @contextmanager
    def _lend_encoder(self, strategy: tf.distribute.Strategy) -> Iterator[Learner]:
        glimpses = self.settings.paths * self.settings.glimpses
        with strategy.scope():
            autoencoder = GlimpseAutoencoder(self.eye, self.encoder, glimpses)
        self.encoder.trainable = True
        yield autoencoder
        self.encoder.trainable = not self.settings.freeze_encoder
