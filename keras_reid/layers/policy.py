"""Where to look next, and learning it by REINFORCE."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf


@keras.saving.register_keras_serializable("keras_reid")
class LocationPolicy(keras.layers.Layer):
    """A Gaussian over locations in [-1, 1] whose mean is `tanh(Linear(state))`.

    Args:
        start: The mean before any training, with one component for each axis.
        sigma: The standard deviation while exploring: one for all axes, or one for each.
        drift_penalty: The cost of the mean's squared distance from `start`, given likewise.

    Call arguments:
        state: (paths, features).

    Returns:
        The mean, which is the policy's choice at inference.
    """

    def __init__(
        self,
        start: Sequence[float],
        sigma: float | Sequence[float],
        drift_penalty: float | Sequence[float] = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.start, self.sigma, self.drift_penalty = tuple(map(float, start)), sigma, drift_penalty
        bias = keras.initializers.Constant(np.arctanh(start))
        self.mean = keras.layers.Dense(
            len(start), "tanh", kernel_initializer="zeros", bias_initializer=bias
        )
        self.baseline = keras.layers.Dense(1, kernel_initializer="zeros")

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.mean.build(input_shape)
        self.baseline.build(input_shape)

    def call(self, state: tf.Tensor) -> tf.Tensor:
        return self.mean(state)

    def sample(self, state: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
        """A location for each state, made from `uniform` noise in (0, 1)."""
        # A sample that followed the mean would make the gradient of its log-probability zero.
        return tf.stop_gradient(self._distribution(state).quantile(uniform))

    def loss(
        self, state: tf.Tensor, sample: tf.Tensor, tried: tf.Tensor, reward: tf.Tensor
    ) -> tf.Tensor:
        """REINFORCE, for the paths that `tried` their sample, plus the baseline's squared error."""
        log_probability = tf.reduce_sum(self._distribution(state).log_prob(sample), axis=1)
        log_probability = tf.where(tried, log_probability, 0)
        advantage = tf.stop_gradient(reward) - self.baseline(tf.stop_gradient(state))[:, 0]
        drift = (self.mean(state) - self._per_axis(self.start)) ** 2
        return (
            advantage**2
            - log_probability * tf.stop_gradient(advantage)
            + tf.reduce_sum(drift * self._per_axis(self.drift_penalty), axis=1)
        )

    def _distribution(self, state: tf.Tensor) -> Any:
        import tensorflow_probability as tfp  # Two seconds that inference need not pay.

        return tfp.distributions.Normal(self.mean(state), self._per_axis(self.sigma))

    def _per_axis(self, values: float | Sequence[float]) -> np.ndarray:
        """One number repeated for every axis, or the first few of several."""
        return np.resize(np.array(values, np.float32), len(self.start))

    def get_config(self) -> dict[str, Any]:
        names = ("start", "sigma", "drift_penalty")
        return super().get_config() | {name: getattr(self, name) for name in names}
