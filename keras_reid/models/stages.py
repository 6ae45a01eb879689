"""The stages that a model can ask to be trained in. `keras_reid.training` carries them out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import tensorflow as tf

from keras_reid.models.learner import Learner


@dataclass(frozen=True)
class Pretraining:
    """Gradient descent on a part of the model, for `train.pretrain_share` of the steps.

    Attributes:
        lend: Gives that part a loss of its own while the stage lasts.
    """

    lend: Callable[[tf.distribute.Strategy], AbstractContextManager[Learner]]


@dataclass(frozen=True)
class ClosedFormFit:
    """`fit_head`, on what `encode` makes of every training clip."""


@dataclass(frozen=True)
class Adaptation(ClosedFormFit):
    """`adapt_head`, which adds to what a ready model knows, and is told each clip's camera.

    Attributes:
        frames: If set, the most that are encoded of each clip, evenly spaced.
    """

    frames: int | None = None


@dataclass(frozen=True)
class Descent:
    """Gradient descent on `measure`, for `train.steps`. The best weights on validation are kept.

    Attributes:
        then: A fit that must follow any change of the weights, if descent does not train the head.
    """

    then: ClosedFormFit | None = None


Stage = Pretraining | ClosedFormFit | Descent
