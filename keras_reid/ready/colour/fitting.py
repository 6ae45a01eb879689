"""Fitting the ready model's own weights on synthetic crowds, on TensorFlow or on JAX."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np

from data_pipelines.settings import Settings
from keras_reid.backbones.body_parts import BodyParts, BodyPartsSettings
from keras_reid.backbones.part_finder import PARTS
from keras_reid.metric.moments import Moments
from keras_reid.metric.stripes import StripeWhitening
from keras_reid.metric.whitening import whiten
from keras_reid.ready.colour.crowds import CAMERAS, SEED, Crops, batches
from keras_reid.ready.colour.descent import Apprentice


class Schedule(Settings):
    """How the weights are fitted. The defaults made the shipped ones.

    Attributes:
        steps: Of gradient descent. Each films one new site.
        sites: In a batch.
        people: At a site.
        rank: Of the adapters.
        learning_rate: The peak rate.
        kept_share: Of what the adapters learnt. Going only part of the way keeps more of what the
            network knew of real pictures (Wortsman et al., 2022).
        whitening_sites: How many further sites the closed form is fitted on.
        channel_shrinkage: How far a part's within-person covariance is pulled to the identity.
        shrinkage: The same for the whole person's.
    """

    steps: int = 900
    sites: int = 1
    people: int = 12
    rank: int = 16
    learning_rate: float = 1.5e-3
    kept_share: float = 0.6
    whitening_sites: int = 120
    channel_shrinkage: float = 0.5
    shrinkage: float = 0.5

    @property
    def all_sites(self) -> range:
        """The numbers of the sites that `fit` reads."""
        return range(self.sites - 1 + self.steps + self.whitening_sites)


def fit(
    settings: BodyPartsSettings, size: tuple[int, int], sites: Iterator[Crops], schedule: Schedule
) -> BodyParts:
    """Adapts DINOv2 by descent on the first of `sites`, and whitens on the rest."""
    keras.utils.set_random_seed(SEED)
    dinov2 = settings.dinov2.model_copy(update={"rank": schedule.rank})
    backbone = BodyParts(settings.model_copy(update={"dinov2": dinov2}))
    backbone.build((None, *size, 3))
    backbone.dinov2.load_pretrained()
    backbone.resnet.load_pretrained()
    lessons = batches(itertools.islice(sites, schedule.sites - 1 + schedule.steps), schedule.sites)
    Apprentice(backbone.dinov2, backbone.finder).learn(
        lessons, schedule.steps, schedule.learning_rate
    )
    for _, dense in backbone.adapted():
        dense.up.assign(schedule.kept_share * dense.up)
    describer = Describer(backbone)
    parts = np.concatenate([describer.predict_on_batch(site["frames"]) for site in sites])
    fit_head(backbone, list(parts.reshape(-1, CAMERAS, *parts.shape[1:])), schedule)
    return backbone


def fit_head(backbone: BodyParts, people: Sequence[np.ndarray], schedule: Schedule) -> None:
    """Sets the last two layers in closed form, from each person's (views, parts, channels)."""
    labels, channels = np.arange(len(people)), backbone.settings.channels
    stripes = StripeWhitening(channel_shrinkage=schedule.channel_shrinkage, frame_weight=1)
    choice = stripes.choose_channels(people, labels, channels)
    moments = Moments.of_clips(people, labels, lambda own: (own @ choice).reshape(len(own), -1))
    # The channels that tell least here are those that carry over worst to real people. Each is
    # weighted by the share of its variance that is the person's, which shrinkage then respects.
    within, total = (
        each.diagonal().reshape(-1, channels).sum(axis=0)
        for each in (moments.within, moments.total)
    )
    shares = (1 - within / total * CAMERAS / (CAMERAS - 1)).clip(0.01)
    moments = moments.scaled(np.tile(shares, PARTS))
    mean, kernel, variances = whiten(moments, backbone.width, schedule.shrinkage)
    backbone.choice.kernel.assign(choice * shares)
    backbone.whitening.set_weights([kernel, -mean @ kernel])
    backbone.variances.assign(variances)


def own_tensors(backbone: BodyParts) -> dict[str, np.ndarray]:
    """What `BodyParts.load_pretrained` reads from our file."""
    tensors = dict(backbone.learnt())
    for name, dense in backbone.adapted():
        tensors |= {f"{name}/down": dense.down, f"{name}/up": dense.up}
    return {name: np.ascontiguousarray(each, np.float16) for name, each in tensors.items()}


class Describer(keras.Model):
    """`BodyParts.describe`, compiled by whichever backend is in use."""

    def __init__(self, backbone: BodyParts) -> None:
        super().__init__(autocast=False)
        self.backbone = backbone
        self.built = True

    def call(self, frames: Any) -> Any:
        return self.backbone.describe(self.backbone.preprocess(frames))
