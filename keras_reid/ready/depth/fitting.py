"""Fitting the ready model's weights on synthetic bodies."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import tensorflow as tf

from data_pipelines.preparation import collate
from data_pipelines.settings import Settings
from keras_reid.metric.moments import Moments
from keras_reid.metric.nearness import draw_waves
from keras_reid.metric.whitening import components
from keras_reid.models.body_attention import BodyAttention
from keras_reid.ready.depth.descent import Apprentice
from keras_reid.ready.depth.lessons import Lessons
from keras_reid.ready.depth.people import SEED, Person

_SHRINKAGE = 0.05


class Schedule(Settings):
    """How the weights are fitted. The defaults made the shipped ones.

    Attributes:
        people: How many descent learns from. Each take of them needs 25 kB of memory.
        whitening_people: How many further ones the closed form is fitted on.
        takes: Of each person.
        steps: Of gradient descent.
        batch: How many people a step sees.
        learning_rate: The peak rate.
    """

    people: int = 15_000
    whitening_people: int = 1000
    takes: int = 8
    steps: int = 15_000
    batch: int = 24
    learning_rate: float = 3e-3


def fit(model: BodyAttention, people: Iterator[Person], schedule: Schedule) -> None:
    """Trains `model` by descent on the first of `people`, and measures its traits on the rest."""
    lessons = Lessons.of(model, itertools.islice(people, schedule.people), schedule.people)
    apprentice = Apprentice(model, lessons)
    apprentice.learn(schedule.batch, schedule.steps, schedule.learning_rate)
    fit_traits(model, apprentice.placing, people)


def fit_traits(model: BodyAttention, placing: np.ndarray, people: Iterable[Person]) -> None:
    """Whitens the map `placing` by how one person's views vary, when the model itself aims."""
    encode = tf.function(model.encode, [model.input_signature], autograph=False)
    batches = (collate([take.prepared for take in person.takes]) for person in people)
    places = [encode(batch)["seen"][:, 0].numpy() @ placing for batch in batches]
    moments = Moments.of_clips(places, np.arange(len(places)))
    within = moments.within / (moments.count - moments.classes)
    between = moments.total / moments.count - within
    floor = _SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    kernel, variances = components(within + floor, between, model.settings.traits)
    model.traits.set_weights([placing @ kernel, -moments.mean @ kernel])
    model.variances.assign(variances)
    traits, waves = model.waves.shape
    model.waves.assign(draw_waves(traits, waves, SEED))


def own_tensors(model: BodyAttention) -> dict[str, np.ndarray]:
    """What `BodyAttention.load_pretrained` reads from our file. Only large kernels are rounded."""
    tensors = {name: weight.numpy() for name, weight in model.learnt()}
    tensors["geometry"] = model.geometry
    return {name: x.astype(np.float16) if x.size > 2**16 else x for name, x in tensors.items()}
