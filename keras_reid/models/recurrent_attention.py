"""The recurrent attention model for depth (Haque, Alahi and Fei-Fei, CVPR 2016)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from data_pipelines.preparation import Preparation
from data_pipelines.settings import Settings
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.body import Body
from keras_reid.layers.eye import Eye
from keras_reid.layers.glimpse_coder import Convolution, PerAxis, make_encoder
from keras_reid.layers.noise import dropout, example_noise
from keras_reid.layers.policy import LocationPolicy
from keras_reid.layers.voxels import Voxelizer, Voxels
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Learner, Tensors
from keras_reid.training.autoencoder import GlimpseAutoencoder
from keras_reid.training.whitening import by_distance, fit_whitening


class RecurrentAttentionSettings(Settings):
    """The defaults are the paper's, or else its author's public code's.

    Attributes:
        rank: 4 reads windows of point clouds, 3 single point clouds, 2 single depth images.
        extent: The grid's height, width and depth in metres.
        cell: A cell's side in metres.
        bins: A patch's resolution along y, x, z and t.
        bin_size: The cells, or frames, in one bin of the finest patch.
        scales: The side of each patch, as a multiple of the finest.
        surface: Whether a glimpse's z axis is reduced to coverage and depth.
        encoder: The convolutions that compress a glimpse.
        batch_norm: Whether each of them is batch-normalised.
        freeze_encoder: Whether the encoder learns in pre-training only.
        code: The width of a glimpse's code.
        core: The width of the LSTM.
        width: The width of a path's embedding.
        shrinkage: How far the embedding's whitening is pulled towards none.
        glimpses: Glimpses in a path.
        embedded: How many of the glimpses after the first make the embedding; by default all.
        paths: Paths through each window.
        policy: `random` and `fixed` glimpses are controls for the `learned` ones.
        sigma: How widely the policy explores, on a grid that spans -1 to 1.
        shared_policy: If not, each glimpse has its own policy, which starts on the fixed path.
        anchor: How strongly a policy is held near where it started.
        wander: The chance in training that a glimpse goes to a random place on the body.
        snap: Whether each glimpse moves to the nearest occupied cell.
        reward: `correct` is 1 for a right last answer. `probability` is how much the glimpses
            from a choice onwards raise the true person's.
        policy_weight: How much REINFORCE trains the core and the encoder, beside the policy.
        early_weight: The weight of cross-entropy at the glimpses before the last.
    """

    rank: Literal[2, 3, 4] = 4
    extent: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (2.5, 1.0, 2.0)
    cell: PositiveFloat = 0.01
    bins: PerAxis = (8, 8, 8, 8)
    bin_size: PerAxis = (1, 1, 1, 1)
    scales: tuple[PositiveInt, ...] = Field((1, 2, 3, 4, 5), min_length=1)
    surface: bool = False
    encoder: tuple[Convolution, ...] = Field(min_length=1)
    batch_norm: bool = False
    freeze_encoder: bool = True
    code: PositiveInt = 128
    core: PositiveInt = 256
    width: int = Field(128, gt=1, le=MAX_WIDTH)
    shrinkage: float = Field(0.3, gt=0, le=1)
    glimpses: int = Field(7, ge=2)
    embedded: PositiveInt | None = None
    paths: PositiveInt = 1
    policy: Literal["learned", "random", "fixed"] = "learned"
    sigma: PositiveFloat = 0.22
    shared_policy: bool = True
    anchor: NonNegativeFloat = 0.0
    wander: float = Field(0.0, ge=0, le=1)
    snap: bool = False
    reward: Literal["correct", "probability"] = "correct"
    policy_weight: NonNegativeFloat = 1.0
    early_weight: NonNegativeFloat = 0.0
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    dropout: float = Field(0.5, ge=0, lt=1)


class _Noise(NamedTuple):
    """Uniform numbers for each glimpse of each path, (windows, paths, glimpses, ...)."""

    shares: tf.Tensor
    location: tf.Tensor
    wander: tf.Tensor


class _Walk(NamedTuple):
    """What happened along the paths: for each glimpse, a tensor (windows × paths, ...)."""

    centres: list[tf.Tensor]
    glimpses: list[tf.Tensor]
    codes: list[tf.Tensor]
    states: list[tf.Tensor]
    trials: list[tuple[tf.Tensor, tf.Tensor]]
    """Each policy's sample, and whether the glimpse went there."""


@keras.saving.register_keras_serializable("keras_reid")
class RecurrentAttention(ReidModel):
    """Looks at a few small regions of a window, choosing each from what it has seen so far."""

    settings_type = RecurrentAttentionSettings
    input_kind = "depth"
    classifies = True
    ends_in_closed_form = True

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(preparation, settings, people, **kwargs)
        windows, rank = preparation.windows, settings.rank
        grid = Voxelizer(settings.extent, settings.cell, windows.length, windows.step, rank == 2)
        self.eye = Eye(
            grid, rank, settings.bins, settings.bin_size, settings.scales, settings.surface
        )
        self.encoder = make_encoder(
            self.eye.shape, settings.encoder, settings.code, settings.batch_norm
        )
        self.encoder.trainable = not settings.freeze_encoder
        self.where = keras.layers.Dense(settings.code)
        self.core = keras.layers.LSTMCell(settings.core)
        starts = np.zeros((1, rank)) if settings.shared_policy else _fixed_path(settings)
        self.policies = [LocationPolicy(start, settings.sigma, settings.anchor) for start in starts]
        self.action = keras.layers.Dense(people)
        self.projection = keras.layers.Dense(settings.width, trainable=False)
        self._embedded = slice(1, settings.embedded and 1 + settings.embedded)

    def build(self, input_shape: Any = None) -> None:
        settings, where = self.settings, self.eye.describe(tf.zeros([1, 4])).shape[1]
        self.where.build((None, where))
        self.core.build((None, settings.code))
        for layer in (*self.policies, self.action):
            layer.build((None, settings.core))
        glimpses = len(range(settings.glimpses)[self._embedded])
        self.projection.build((None, glimpses * (settings.code + where)))

    def create_weights(self) -> None:
        self.build()  # A call would do the same, but would add seconds to opening a run.

    def encode(self, batch: Tensors) -> Tensors:
        voxels = self.eye.voxelizer(batch["points"], batch["count"])
        walk = self._walk(voxels)
        rows = {
            "state": walk.states[-1],
            "attention": self.eye.to_metres(tf.stack(walk.centres, axis=1)),
            # The last state keeps only what tells the training people apart. For new people, what
            # the chosen glimpses showed, and where, says more.
            "what": tf.concat(walk.codes[self._embedded], axis=1),
            "where": tf.concat(
                [self.eye.describe(each) for each in walk.centres[self._embedded]], axis=1
            ),
        }
        return self.by_clip(rows, voxels.counts * self.settings.paths)

    def head(self, features: Tensors) -> Tensors:
        embeddings = self.projection(tf.concat([features["what"], features["where"]], axis=-1))
        logits = self.action(features["state"])
        return self.outputs(features["count"], embeddings, features["attention"], logits)

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        blocks = [np.concatenate([clip[name] for clip in features]) for name in ("what", "where")]
        # The two blocks get equal variance, whatever their widths.
        scale = np.concatenate(
            [[(b.var(axis=0).sum() + 1e-6) ** -0.5] * b.shape[1] for b in blocks]
        )
        labels = labels.repeat([len(clip["what"]) for clip in features])
        rows = np.hstack(blocks) * scale
        mean, projection = fit_whitening(rows, labels, self.width - 1, self.settings.shrinkage)
        kernel, bias = by_distance(rows, mean, projection, lift=3)
        self.projection.set_weights([scale[:, None] * kernel, bias])

    def measure(self, batch: Tensors) -> Tensors:
        settings = self.settings
        sizes = (2, settings.rank, 1, settings.code, settings.core)
        noise = example_noise(batch["seed"], (settings.paths, settings.glimpses, sum(sizes)))
        *place_noise, code_noise, state_noise = tf.split(noise, sizes, axis=-1)
        walk = self._walk(self.eye.voxelizer(batch["points"], batch["count"]), _Noise(*place_noise))
        states = self._replay(walk, _by_path(code_noise))

        target = tf.one_hot(tf.repeat(batch["label"], settings.paths), self.people)
        errors = keras.losses.categorical_crossentropy(
            tf.stack([target] * settings.glimpses, axis=1),
            self.action(dropout(tf.stack(states, 1), _by_path(state_noise), settings.dropout)),
            from_logits=True,
            label_smoothing=settings.label_smoothing,
        )  # (windows × paths, glimpses)
        loss = errors[:, -1] + settings.early_weight * tf.reduce_mean(errors[:, :-1], axis=1)

        answers = tf.nn.softmax(self.action(tf.stack(states, 1)))
        belief = tf.reduce_sum(answers * target[:, None], axis=-1)  # (windows × paths, glimpses)
        correct = keras.metrics.categorical_accuracy(target, answers[:, -1])
        for step, (sample, tried) in enumerate(walk.trials):
            gain = tf.reduce_mean(belief[:, step + 1 :], axis=1) - belief[:, step]
            reward = correct if settings.reward == "correct" else gain
            state = _scale_gradient(states[step], settings.policy_weight)
            loss += self._policy(step).loss(state, sample, tried, reward) / len(walk.trials)
        return {"loss": loss, "accuracy": correct}

    @contextmanager
    def pretraining(self, strategy: tf.distribute.Strategy) -> Iterator[Learner]:
        glimpses = self.settings.paths * self.settings.glimpses
        with strategy.scope():
            autoencoder = GlimpseAutoencoder(self.eye, self.encoder, glimpses)
        self.encoder.trainable = True
        yield autoencoder
        self.encoder.trainable = not self.settings.freeze_encoder

    def _walk(self, voxels: Voxels, noise: _Noise | None = None) -> _Walk:
        """Follows every path of every window. Without noise, it is deterministic."""
        settings, body = self.settings, Body(voxels)
        onto, windows = body if settings.snap else None, tf.reduce_sum(voxels.counts)
        shares = noise.shares if noise else tf.repeat(_even_shares(settings)[None], windows, axis=0)
        memory = self.core.get_initial_state(windows * settings.paths)
        walk = _Walk([], [], [], [], [])
        for step in range(settings.glimpses):
            centres = self.eye.on_body(body, shares[:, :, step])
            if step and settings.policy != "random":
                place = self._choose(walk, noise)
                wanders = noise.wander[:, :, step] < settings.wander if noise else False
                centres = tf.where(wanders, centres, self.eye.aim(place, settings.paths, onto))
            walk.centres.append(_by_path(centres))
            walk.glimpses.append(self.eye(voxels, centres))
            walk.codes.append(self.encoder(walk.glimpses[-1]))
            state, memory = self._remember(walk.codes[-1], walk.centres[-1], memory)
            walk.states.append(state)
        return walk

    def _choose(self, walk: _Walk, noise: _Noise | None) -> tf.Tensor:
        """Where each path's next glimpse is aimed. With noise, `walk` records what was tried."""
        settings, step, state = self.settings, len(walk.states), walk.states[-1]
        if settings.policy == "fixed":
            return tf.repeat(_fixed_path(settings)[[step - 1]], tf.shape(state)[0], axis=0)
        policy = self._policy(step - 1)
        if not noise:
            return policy(state)
        sample = policy.sample(state, _by_path(noise.location)[:, step])
        walk.trials.append((sample, _by_path(noise.wander)[:, step, 0] >= settings.wander))
        return sample

    def _replay(self, walk: _Walk, noise: tf.Tensor) -> list[tf.Tensor]:
        """The walk's states again, in training mode.

        All glimpses are encoded as one batch, so that their statistics are those of inference.
        """
        codes = self.encoder(tf.concat(walk.glimpses, axis=0), training=True)
        states, memory = [], self.core.get_initial_state(tf.shape(noise)[0])
        for step, code in enumerate(tf.split(codes, len(walk.glimpses))):
            code = dropout(code, noise[:, step], self.settings.dropout)
            state, memory = self._remember(code, walk.centres[step], memory)
            states.append(state)
        return states

    def _remember(self, code: tf.Tensor, centres: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        return self.core(code + self.where(self.eye.describe(centres)), memory)

    def _policy(self, step: int) -> LocationPolicy:
        """The policy that chooses where to go after glimpse `step`."""
        return self.policies[step % len(self.policies)]


def _by_path(values: tf.Tensor) -> tf.Tensor:
    """From (windows, paths, ...) to (windows × paths, ...)."""
    return tf.reshape(values, [-1, *values.shape[2:]])


def _scale_gradient(values: tf.Tensor, scale: float) -> tf.Tensor:
    return scale * values + (1 - scale) * tf.stop_gradient(values)


def _fixed_path(settings: RecurrentAttentionSettings) -> np.ndarray:
    """A location for each glimpse but the first, down the grid's middle from head to knees."""
    path = np.zeros((settings.glimpses - 1, settings.rank), np.float32)
    path[:, 0] = np.linspace(0.5, -0.6, len(path))
    return path


def _even_shares(settings: RecurrentAttentionSettings) -> np.ndarray:
    """(paths, glimpses, 2) numbers that stand in for uniform noise, spread evenly over [0, 1)."""
    golden = (np.sqrt(5) - 1) / 2
    path, glimpse = np.ogrid[: settings.paths, : settings.glimpses]
    cells = (path + 0.5) / settings.paths + golden * glimpse
    frames = 0.5 + golden * (path + settings.paths * glimpse)
    return (np.stack([cells, frames], axis=-1) % 1).astype(np.float32)
