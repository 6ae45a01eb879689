"""One step of gradient descent that gives the same result on any number of replicas."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from data_pipelines.errors import InputError

Tensors = dict[str, tf.Tensor]

MetricLoss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
"""From a whole batch's labels (batch,) and unit vectors (batch, width), to one loss or one each."""


class Learner(keras.Model):
    """A model that states its losses, and is trained by our loop or by `fit` alike.

    A training batch is a `Batch` with one window of a clip in each row, and two more entries:
    `label`, the person's index, and `seed`, (batch, 2), from which all of an example's noise
    must be drawn with stateless ops. Stateful generators repeat across replicas.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.clip_norm: float | None = None
        self.metric_losses: tuple[tuple[MetricLoss, float], ...] = ()
        self._has_float16_layers = keras.config.dtype_policy().compute_dtype == "float16"

    def compile(
        self,
        optimizer: Any = "adam",
        clip_norm: float | None = None,
        metric_losses: Mapping[MetricLoss, float] | None = None,
        **kwargs: Any,
    ) -> None:
        """As in Keras, except that the model brings its own losses and figures.

        Args:
            optimizer: A Keras optimizer, or its name.
            clip_norm: Bounds the gradient's norm after the replicas are summed.
            metric_losses: Further losses on the examples' vectors, each with its weight.
            **kwargs: For Keras.
        """
        for name in ("loss", "loss_weights", "metrics", "weighted_metrics"):
            if kwargs.get(name) is not None:
                raise InputError(
                    f"{type(self).__name__} brings its own losses and figures, so {name}= would "
                    "do nothing. To add a loss(labels, vectors), pass metric_losses={loss: 1.0}."
                )
        optimizer, scaling = keras.optimizers.get(optimizer), keras.optimizers.LossScaleOptimizer
        # Keras would scale the loss only if the model's own type were float16 too.
        if self._has_float16_layers and not isinstance(optimizer, scaling):
            optimizer = scaling(optimizer)
        super().compile(optimizer=optimizer, **{"jit_compile": False, **kwargs})
        self.clip_norm = clip_norm
        self.metric_losses = tuple((metric_losses or {}).items())

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        """Per-example figures, each (batch,). `loss` is minimised; the others are only logged.

        `vectors`, (batch, any width), is what metric losses are given. Without `training`, no
        weight may change.
        """
        raise NotImplementedError(f"{type(self).__name__} is not trained by gradient descent.")

    def train_step(self, batch: Tensors) -> Tensors:
        replica = tf.distribute.get_replica_context()
        with tf.GradientTape() as tape:
            logs = self._shares(self.measure(batch), batch["label"])
            loss = self.optimizer.scale_loss(logs["loss"])
        weights = self.trainable_weights
        gradients = tape.gradient(
            loss, [weight.value for weight in weights], unconnected_gradients="zero"
        )
        if self.clip_norm:
            # The optimizer sums the replicas' gradients, so each is scaled by the sum's norm.
            norm = tf.linalg.global_norm(replica.all_reduce("sum", gradients))
            limit = self.optimizer.scale_loss(tf.constant(self.clip_norm))
            gradients, _ = tf.clip_by_global_norm(gradients, limit, use_norm=norm)
        self.optimizer.apply_gradients(zip(gradients, weights, strict=True))
        return self._report(logs)

    def test_step(self, batch: Tensors) -> Tensors:
        self._report(self._shares(self.measure(batch, training=False), batch["label"]))
        return self.get_metrics_result()

    def _shares(self, figures: Tensors, labels: tf.Tensor) -> Tensors:
        """This replica's share of each figure's mean over the whole batch."""
        replica = tf.distribute.get_replica_context()
        vectors = figures.pop("vectors", None)
        means = {name: tf.reduce_mean(tf.cast(each, tf.float32)) for name, each in figures.items()}
        for loss, weight in self.metric_losses:
            if vectors is None:
                raise InputError(
                    f"A metric loss needs 'vectors' from {type(self).__name__}.measure."
                )
            units = tf.math.l2_normalize(tf.cast(vectors, tf.float32), axis=1)
            whole = (replica.all_gather(tf.convert_to_tensor(x), axis=0) for x in (labels, units))
            value = tf.reduce_mean(loss(*whole))
            means[getattr(loss, "__name__", type(loss).__name__)] = value
            means["loss"] += weight * value
        return {name: mean / replica.num_replicas_in_sync for name, mean in means.items()}

    def _report(self, shares: Tensors) -> Tensors:
        """The whole batch's figures. Its loss joins the running mean that Keras reports."""
        logs = tf.distribute.get_replica_context().all_reduce("sum", shares)
        next(each for each in self.metrics if each.name == "loss").update_state(logs["loss"])
        return logs
