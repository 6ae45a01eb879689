"""Fitting the ready model's own weights on synthetic crowds, on TensorFlow or on JAX."""

import itertools
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from keras import ops

from data_pipelines.settings import Settings
from data_pipelines.synthetic.crowd.tubes import Part
from keras_reid.backbones.body_parts import BodyParts, BodyPartsSettings
from keras_reid.backbones.regridding import regrid
from keras_reid.metric.moments import Moments
from keras_reid.metric.whitening import whiten
from keras_reid.ready.crowds import CAMERAS, SEED, Crops, batches


class Schedule(Settings):
    """How the weights are fitted. The defaults made the shipped ones.

    Attributes:
        steps: Of gradient descent. Each films one new site.
        sites: In a batch.
        people: At a site.
        rank: Of the adapters.
        learning_rate: The peak rate.
        temperature: Divides the cosines in the contrastive loss.
        whitening_sites: How many further sites the whitening is fitted on.
        shrinkage: How far their within-person covariance is pulled towards the identity.
    """

    steps: int = 2000
    sites: int = 4
    people: int = 32
    rank: int = 8
    learning_rate: float = 1e-3
    temperature: float = 0.07
    whitening_sites: int = 128
    shrinkage: float = 0.5


class Apprentice(keras.Model):
    """Teaches a backbone where the parts are, and that a person outscores all strangers.

    A quarter of a site's strangers share the camera and the background, and many are dressed
    alike, so only the person can be relied on.
    """

    def __init__(self, backbone: BodyParts, schedule: Schedule) -> None:
        super().__init__(autocast=False)
        self.backbone, self.schedule = backbone, schedule
        ours = {id(weight) for _, weight in backbone.learnt()}
        for weight in backbone.weights:
            weight.trainable &= id(weight) in ours
        backbone.whitening.trainable = False
        for _, dense in backbone.adapted():
            start = keras.initializers.RandomNormal(0, dense.kernel.shape[0] ** -0.5)
            dense.enable_lora(schedule.rank, a_initializer=start)
        self.built = True

    def call(self, crops: Any) -> Any:
        return self.backbone.describe(self.backbone.preprocess(_mirrored(crops, "frames")))

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        logits, streams = y_pred
        parts = ops.one_hot(ops.cast(_mirrored(x, "parts"), "int32"), len(Part))
        shares = regrid(parts, *logits.shape[1:3])
        finding = ops.mean(ops.categorical_crossentropy(shares, logits, from_logits=True))
        return finding + sum(contrast(each, self.schedule.temperature) for each in streams)


def contrast(vectors: Any, temperature: float) -> Any:
    """The mean loss of picking one other view of a person from among all views of others."""
    index = ops.arange(ops.shape(vectors)[0])
    is_same = ops.equal(index[:, None] // CAMERAS, index // CAMERAS)
    is_pair = ops.cast(is_same & ops.not_equal(index[:, None], index), "float32")
    logits = ops.matmul(vectors, ops.transpose(vectors)) / temperature
    strangers = ops.logsumexp(ops.where(is_same, -1e4, logits), axis=1, keepdims=True)
    return ops.sum(is_pair * ops.softplus(strangers - logits)) / ops.sum(is_pair)


def fit(
    settings: BodyPartsSettings, sites: Iterable[Crops], schedule: Schedule
) -> dict[str, np.ndarray]:
    """The tensors that `BodyParts` loads. The first `sites` are kept for the whitening."""
    keras.utils.set_random_seed(SEED)
    sites = iter(sites)
    held_out = list(itertools.islice(sites, schedule.whitening_sites))
    backbone = BodyParts(settings)
    backbone.build(held_out[0]["frames"].shape)
    backbone.dinov2.load_pretrained()
    backbone.resnet.load_pretrained()

    apprentice, warmup = Apprentice(backbone, schedule), schedule.steps // 12
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, schedule.steps - warmup, warmup_target=schedule.learning_rate, warmup_steps=warmup
    )
    apprentice.compile(keras.optimizers.AdamW(rate, 0.02, beta_2=0.98, global_clipnorm=3.0))
    apprentice.fit(
        batches(sites, schedule.sites), steps_per_epoch=schedule.steps, shuffle=False, verbose=2
    )

    moments = (_moments(apprentice, site) for site in held_out)
    mean, kernel, variances = whiten(
        sum(moments, next(moments)), settings.width, schedule.shrinkage
    )
    backbone.whitening.set_weights([kernel, -mean @ kernel])
    backbone.variances.assign(variances)
    tensors = dict(backbone.learnt())
    for name, dense in backbone.adapted():
        tensors |= {f"{name}/down": dense.lora_kernel_a, f"{name}/up": dense.lora_kernel_b}
    return {name: np.ascontiguousarray(each, np.float16) for name, each in tensors.items()}


def _mirrored(crops: Any, name: str) -> Any:
    flags = ops.reshape(crops["mirrored"], (-1,) + (1,) * (len(crops[name].shape) - 1))
    return ops.where(flags, ops.flip(crops[name], 2), crops[name])


def _moments(apprentice: Apprentice, site: Crops) -> Moments:
    count = len(site["frames"])
    _, streams = apprentice.predict_on_batch(site | {"mirrored": np.zeros(count, bool)})
    return Moments.of(np.hstack(streams), np.arange(count) // CAMERAS)
