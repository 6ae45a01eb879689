"""Adapting DINOv2 to people, by gradient descent on synthetic crowds."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from data_pipelines.synthetic.crowd.tubes import Part
from keras_reid.backbones.dinov2 import DinoV2
from keras_reid.backbones.part_finder import PARTS, PartFinder, pool_parts
from keras_reid.backbones.regridding import regrid
from keras_reid.ready.colour.crowds import CAMERAS, Crops
from keras_reid.ready.contrast import contrast, cosines

_TEMPERATURE = 0.07
_CHANNELS = 96


class Apprentice(keras.Model):
    """Learns where the parts are, and that a person's other views outscore all strangers.

    A quarter of a site's strangers share the camera and the background, and many are dressed
    alike, so only the person can be relied on.
    """

    def __init__(self, dinov2: DinoV2, finder: PartFinder) -> None:
        super().__init__(autocast=False)
        self.dinov2, self.finder = dinov2, finder
        self.looks = keras.layers.Dense(_CHANNELS, use_bias=False, dtype="float32")
        self.looks.build((None, finder.dense.kernel.shape[0]))
        self.gains = self.add_weight((PARTS, 1), "ones", autocast=False)
        self.built = True

    def learn(self, batches: Iterator[tuple[Crops]], steps: int, rate: float) -> None:
        """Takes `steps` steps, at a learning rate that rises to `rate` and then falls to zero."""
        warmup = steps // 12
        rates = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warmup, warmup_target=rate, warmup_steps=warmup
        )
        self.compile(keras.optimizers.AdamW(rates, 0.02, beta_2=0.98, global_clipnorm=3.0))
        self.fit(batches, steps_per_epoch=steps, shuffle=False)

    def call(self, crops: Any) -> tuple[Any, Any]:
        tokens = ops.concatenate(self.dinov2(self.dinov2.preprocess(crops["frames"])), axis=-1)
        logits = self.finder(tokens)
        parts = self.looks(pool_parts(logits, tokens)) * self.gains
        return logits, ops.reshape(parts, (-1, PARTS * _CHANNELS))

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        logits, vectors = y_pred
        shares = regrid(ops.one_hot(ops.cast(x["parts"], "int32"), len(Part)), *logits.shape[1:3])
        finding = ops.mean(ops.categorical_crossentropy(shares, logits, from_logits=True))
        return finding + contrast(cosines(vectors) / _TEMPERATURE, CAMERAS)
