"""Metric losses whose value does not depend on how a batch is split among replicas."""

import tensorflow as tf

_FAR = 4.0
"""Further than any two unit vectors are apart."""


def batch_hard_triplet(embeddings: tf.Tensor, labels: tf.Tensor, margin: float) -> tf.Tensor:
    """Each example's hinge between its furthest positive and its nearest negative.

    Args:
        embeddings: (batch, width). Distances are Euclidean, after scaling to unit length.
        labels: (batch,).
        margin: How much nearer the positive should be.

    Returns:
        (batch,). It is zero where the batch shows nobody else.
    """
    cosines, same = _pairs(embeddings, labels)
    # The root's gradient is infinite at zero, which is each example's distance to itself.
    distances = tf.sqrt(tf.maximum(2 - 2 * cosines, 1e-6))
    positive = tf.reduce_max(tf.where(same, distances, 0.0), axis=1)
    negative = tf.reduce_min(tf.where(same, _FAR, distances), axis=1)
    return tf.nn.relu(positive - negative + margin)


def pairwise_verification(
    embeddings: tf.Tensor, labels: tf.Tensor, scale: float = 10.0, threshold: float = 0.5
) -> tf.Tensor:
    """Each example's cross-entropy for "same person?" against the batch, with balanced classes.

    A pair's logit is `scale * (cosine - threshold)`. The result has shape (batch,).
    """
    cosines, same = _pairs(embeddings, labels)
    logits = scale * (cosines - threshold)
    positive = tf.cast(same, tf.float32)
    return sum(
        tf.math.divide_no_nan(
            tf.reduce_sum(chosen * tf.nn.softplus(sign * logits), axis=1),
            2 * tf.reduce_sum(chosen, axis=1),
        )
        for chosen, sign in ((positive, -1.0), (1 - positive, 1.0))
    )


def _pairs(embeddings: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The cosine and the sameness of this replica's examples with those of every replica."""
    replica = tf.distribute.get_replica_context()
    own = tf.math.l2_normalize(tf.cast(embeddings, tf.float32), axis=1)
    # In one call, the gradient would try to sum floats and integers together.
    everyone = replica.all_gather(own, axis=0)
    their_labels = replica.all_gather(tf.convert_to_tensor(labels), axis=0)
    return tf.matmul(own, everyone, transpose_b=True), labels[:, None] == their_labels[None]
