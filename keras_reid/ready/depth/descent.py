"""Teaching the recurrent attention model what bodies look like, and where to look at them."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_reid.models.body_attention import BodyAttention
from keras_reid.ready.contrast import contrast, cosines
from keras_reid.ready.depth.lessons import LEVELS, VIEWS, Lessons

_TEMPERATURE = 0.1
_SHAPE_WEIGHT, _AIM_WEIGHT = 2.0, 20.0


class Apprentice(keras.Model):
    """Learns three things from each path, none of which needs a class for each person.

    A person's other views must outscore strangers of their size, by angle and by distance. Their
    true shape must be told from what was seen. And each policy must aim at the next landmark.
    """

    def __init__(self, model: BodyAttention, lessons: Lessons) -> None:
        super().__init__()
        self.model, self._lessons = model, lessons
        self._width = model.settings.traits
        self.answers = keras.layers.Dense(2 * self._width + lessons.factors.shape[1])
        self.answers.build((None, model.projection.kernel.shape[0]))
        for unused in (model.action, *(policy.baseline for policy in model.policies)):
            unused.trainable = False
        self.built = True

    @property
    def placing(self) -> np.ndarray:
        """The linear map from what is seen to the places whose distances tell people apart."""
        return self.answers.kernel.numpy()[:, self._width : 2 * self._width]

    def learn(self, people: int, steps: int, rate: float) -> None:
        """Takes `steps` steps, at a learning rate that rises to `rate` and then falls to zero."""
        warmup = steps // 25
        rates = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warmup, warmup_target=rate, warmup_steps=warmup
        )
        self.compile(
            keras.optimizers.AdamW(rates, 0.1, beta_2=0.98, global_clipnorm=5.0), jit_compile=False
        )
        batches = self._lessons.batches(people, self.model.eye.voxelizer.grid[1])
        self.fit(batches, steps_per_epoch=steps, shuffle=False)

    def call(self, batch: Any, training: bool = False) -> tuple[Any, Any]:
        glimpses = ops.cast(batch["glimpses"], "float32") / LEVELS
        seen, aims = self.model.follow(batch["centres"], glimpses, training)
        return self.answers(seen), aims

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        answers, aims = y_pred
        angled, placed, factors = ops.split(answers, [self._width, 2 * self._width], axis=1)
        distances = ops.sqrt(ops.sum(ops.square(placed[:, None] - placed), axis=2) + 1e-2)
        telling = contrast(cosines(angled) / _TEMPERATURE, VIEWS) + contrast(-distances, VIEWS)
        shape = ops.mean(ops.norm(factors - x["factors"], axis=1))
        aim = ops.mean(ops.abs(aims - x["aims"]))
        return telling / 2 + _SHAPE_WEIGHT * shape + _AIM_WEIGHT * aim
