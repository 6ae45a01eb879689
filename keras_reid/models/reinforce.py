"""What a path of glimpses is trained on: cross-entropy for its answers, REINFORCE for its aim."""

from collections.abc import Sequence
from typing import Literal

import keras
import tensorflow as tf
from pydantic import Field, NonNegativeFloat, PositiveFloat

from data_pipelines.settings import Settings
from keras_reid.layers.route import Trial
from keras_reid.models.learner import Tensors

type _Four[T] = tuple[T, T, T, T]


class ReinforceSettings(Settings):
    """How paths are trained. None of this changes what given weights answer.

    Attributes:
        sigma: How widely the policy explores, on a grid that spans -1 to 1. One number, or one
            each for y, x, z and t.
        random_glimpse_share: The chance that a glimpse goes to a random place on the body.
        drift_penalty: The cost of a policy's squared distance from where it started, likewise.
        reward: `correct` is 1 for a right last answer. `probability` is how much the glimpses
            from a choice onwards raise the true person's.
        policy_weight: How much REINFORCE trains the core and the encoder, beside the policy.
        early_weight: The weight of cross-entropy at the glimpses before the last.
        label_smoothing: Of the cross-entropy.
        dropout: Of the codes, and of the states that answers are read from.
    """

    sigma: PositiveFloat | _Four[PositiveFloat] = 0.22
    random_glimpse_share: float = Field(0.0, ge=0, le=1)
    drift_penalty: NonNegativeFloat | _Four[NonNegativeFloat] = 0.0
    reward: Literal["correct", "probability"] = "correct"
    policy_weight: NonNegativeFloat = 1.0
    early_weight: NonNegativeFloat = 0.0
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    dropout: float = Field(0.5, ge=0, lt=1)


def answer_loss(settings: ReinforceSettings, target: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Each path's cross-entropy, from `target` (paths, people) and each glimpse's `logits`."""
    errors = keras.losses.categorical_crossentropy(
        tf.stack([target] * logits.shape[1], axis=1),
        logits,
        from_logits=True,
        label_smoothing=settings.label_smoothing,
    )  # (paths, glimpses)
    return errors[:, -1] + settings.early_weight * tf.reduce_mean(errors[:, :-1], axis=1)


def aim_loss(
    settings: ReinforceSettings,
    target: tf.Tensor,
    logits: tf.Tensor,
    states: tf.Tensor,
    trials: Sequence[Trial],
) -> Tensors:
    """Each path's REINFORCE `loss` for the `trials` made from `states`, and its `accuracy`."""
    answers = tf.nn.softmax(logits)
    belief = tf.reduce_sum(answers * target[:, None], axis=-1)  # (paths, glimpses)
    correct = keras.metrics.categorical_accuracy(target, answers[:, -1])
    share = settings.policy_weight
    states = share * states + (1 - share) * tf.stop_gradient(states)
    loss = tf.zeros_like(correct)
    for step, (policy, sample, tried) in enumerate(trials):
        gain = tf.reduce_mean(belief[:, step + 1 :], axis=1) - belief[:, step]
        reward = correct if settings.reward == "correct" else gain
        loss += policy.loss(states[:, step], sample, tried, reward) / len(trials)
    return {"loss": loss, "accuracy": correct}
