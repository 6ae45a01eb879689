"""The loss that suits people whom a model has never seen."""

from typing import Any

from keras import ops


def contrast(logits: Any, views: int) -> Any:
    """The mean loss of picking one other view of a person from among all views of others.

    Args:
        logits: (examples, examples), how alike each two are.
        views: How many examples in a row show one person.
    """
    index = ops.arange(ops.shape(logits)[0])
    is_same = ops.equal(index[:, None] // views, index // views)
    is_pair = ops.cast(is_same & ops.not_equal(index[:, None], index), "float32")
    strangers = ops.logsumexp(ops.where(is_same, -1e4, logits), axis=1, keepdims=True)
    return ops.sum(is_pair * ops.softplus(strangers - logits)) / ops.sum(is_pair)


def cosines(vectors: Any) -> Any:
    """Of each two vectors, about their mean."""
    units = ops.normalize(vectors - ops.mean(vectors, axis=0))
    return ops.matmul(units, ops.transpose(units))
