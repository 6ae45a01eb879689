"""Fits the two networks in `data_pipelines/depth/assets`, in about 25 minutes on one core.

python -m data_pipelines.synthetic.rooms.fitting
"""

from collections.abc import Callable, Iterable, Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.random import Generator
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tqdm import trange

from data_pipelines.depth import portraits, summits
from data_pipelines.depth.networks import Network
from data_pipelines.synthetic.rooms.examples import Example, portrait_examples, summit_examples

Batch = tuple[np.ndarray, ...]
"""The fields of some examples, as floats."""


def fit_summits(rooms: int = 2000, steps: int = 6000) -> None:
    """Fits and saves the network that proposes crowns."""
    keras.utils.set_random_seed(0)
    examples = _draw(summit_examples, rooms, seed=10)
    views = keras.Input(summits.pictures(examples[0].inputs[None]).shape[1:])
    values = views
    for width, kernel in ((16, (3, 4)), (32, (3, 3)), (64, (4, 7))):
        values = _convolve(values, width, kernel, 2, "valid")
    model = keras.Model(views, layers.Dense(1)(layers.Flatten()(values)))
    _fit(model, examples, _summit_batch, _verdict_loss, steps, batch=128)
    _save(model, summits.NETWORK)


def fit_portraits(rooms: int = 5500, steps: int = 18000) -> None:
    """Fits and saves the network that judges and outlines what the other proposes."""
    keras.utils.set_random_seed(0)
    examples = _draw(portrait_examples, rooms, seed=11)
    channels = keras.Input(examples[0].inputs.shape)  # (80, 64, 6)
    fine = _convolve(channels, 16, 4, 2)  # (40, 32)
    middle = _convolve(_convolve(fine, 32, 3, 2), 32)  # (20, 16)
    coarse = _convolve(_convolve(middle, 48, 3, 2), 48)  # (10, 8)
    whole = _convolve(coarse, 64, 3, 2)  # (5, 4)
    verdict = layers.Dense(4)(layers.Dense(96, activation="relu")(layers.Flatten()(whole)))
    values = _convolve(coarse + layers.Conv2DTranspose(48, 2, 2)(whole), 32)
    values = _convolve(middle + layers.Conv2DTranspose(32, 2, 2)(values), 16)
    values = layers.ReLU()(fine + layers.Conv2DTranspose(16, 2, 2)(values))
    values = layers.ReLU()(layers.Conv2DTranspose(6, 2, 2)(values) + layers.Conv2D(6, 1)(channels))
    outline = layers.Flatten()(layers.Conv2D(1, 1)(values))
    model = keras.Model(channels, layers.Concatenate()([verdict, outline]))
    _fit(model, examples, _portrait_batch, _portrait_loss, steps, batch=32)
    _save(model, portraits.NETWORK)


def _draw(draw: Callable[[Generator], Iterable[Example]], rooms: int, seed: int) -> list[Example]:
    generators = (np.random.default_rng([seed, room]) for room in trange(rooms, desc="Rooms"))
    return [example for rng in generators for example in draw(rng)]


def _convolve(
    values: tf.Tensor,
    width: int,
    kernel: int | tuple[int, int] = 3,
    stride: int = 1,
    padding: str = "same",
) -> tf.Tensor:
    values = layers.Conv2D(width, kernel, stride, padding, use_bias=False)(values)
    return layers.ReLU()(layers.BatchNormalization()(values))


def _summit_batch(examples: Sequence[Example], rng: Generator) -> Batch:
    """Mirrors half of the summits, and hides the legs of some, as a desk would."""
    views = np.array([example.inputs for example in examples])
    views[::2, :3] = views[::2, :3, ::-1]
    hidden = rng.integers(-60, 15, (len(views), 1, 1)).clip(0).astype(np.uint32)
    labels = np.array([example[1:3] for example in examples], np.float32)
    return summits.pictures(views >> hidden << hidden), *labels.T


def _portrait_batch(examples: Sequence[Example], rng: Generator) -> Batch:
    """Mirrors half of the portraits, shifts all, and puts the legs of some outside the picture."""
    channels, is_person, is_clear, way, pixels = map(np.array, zip(*examples, strict=True))
    channels[::2], pixels[::2] = channels[::2, :, ::-1], pixels[::2, :, ::-1]
    way[::2, 0] *= -1
    shift = rng.integers(-1, 2, 2)
    channels, pixels = (np.roll(each, shift, axis=(1, 2)) for each in (channels, pixels))
    for each, row in zip(channels, rng.integers(42, 200, len(channels)), strict=True):
        each[row:] = [0, 0, 0, 0, 0, 127]
    fields = (is_person, is_clear, way, pixels.reshape(len(pixels), -1))
    return channels / np.float32(127), *(each.astype(np.float32) for each in fields)


def _verdict_loss(outputs: tf.Tensor, batch: Sequence[tf.Tensor]) -> tf.Tensor:
    _, is_person, is_clear, *_ = batch
    return is_clear * tf.nn.sigmoid_cross_entropy_with_logits(is_person, outputs[:, 0])


def _portrait_loss(outputs: tf.Tensor, batch: Sequence[tf.Tensor]) -> tf.Tensor:
    """Only people are outlined, so that doubt about a person takes nothing from their outline."""
    channels, is_person, _, way, pixels = batch
    is_near = tf.reshape(channels[..., 0], tf.shape(pixels))
    errors = is_near * tf.nn.sigmoid_cross_entropy_with_logits(pixels, outputs[:, 4:])
    outline = tf.reduce_sum(errors, 1) / (tf.reduce_sum(is_near * pixels, 1) + 200)
    aim = keras.losses.huber(way, outputs[:, 1:4], delta=0.5)
    return _verdict_loss(outputs, batch) + is_person * (3 * outline + aim)


def _fit(
    model: keras.Model,
    examples: list[Example],
    collate: Callable[[Sequence[Example], Generator], Batch],
    loss: Callable[[tf.Tensor, Sequence[tf.Tensor]], tf.Tensor],
    steps: int,
    batch: int,
) -> None:
    """Half of each batch is people. An example is drawn more often while its loss is high."""
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=3e-3, warmup_steps=100)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05)

    @tf.function
    def step(fields: Sequence[tf.Tensor]) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = loss(model(fields[0], training=True), fields)
            mean = tf.reduce_mean(losses)
        optimizer.apply(tape.gradient(mean, model.trainable_weights), model.trainable_weights)
        return losses

    rng = np.random.default_rng(0)
    is_person = np.array([example.is_person for example in examples])
    losses = np.ones(len(examples))
    for _ in (progress := trange(steps // 50, desc="Fitting")):
        halves = []
        for half in (np.flatnonzero(is_person), np.flatnonzero(~is_person)):
            need = losses[half].clip(0.05, 1)
            halves.append(rng.choice(half, (50, batch // 2), p=need / need.sum()))
        for rows in rng.permuted(np.hstack(halves), axis=1):
            losses[rows] = step(collate([examples[row] for row in rows], rng))
        progress.set_postfix(people=losses[is_person].mean(), others=losses[~is_person].mean())


def _save(model: keras.Model, network: Network) -> None:
    shape = tf.TensorSpec((network.batch, *model.input_shape[1:]))
    graph = convert_variables_to_constants_v2(tf.function(model).get_concrete_function(shape))
    network.file.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([graph]).convert())


if __name__ == "__main__":
    fit_summits()
    fit_portraits()
