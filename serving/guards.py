"""Checks that run inside the exported graph, so that TF-Serving makes them too."""

from collections.abc import Iterable, Iterator

import tensorflow as tf

from data_pipelines.preparation import Preparation
from data_pipelines.windows import MAX_REQUEST_CLIPS, MAX_REQUEST_FRAMES
from keras_reid.models.learner import Tensors

Check = tuple[tf.Tensor, str]
"""A condition that must hold everywhere, and what the client is told if it does not.

TensorFlow escapes quotation marks in such a message, so it has none.
"""

_TOO_LONG = f"a clip has at most {MAX_REQUEST_FRAMES} frames in one request: send it in pieces"


def guard(batch: Tensors, preparation: Preparation) -> Tensors:
    """`batch` itself, which can be read only once it has passed every check.

    A failure is INVALID_ARGUMENT. Each round of checks relies on the one before it, and whatever
    lies past a clip's `count` is not looked at.
    """
    batch = with_shapes(batch)
    for checks in (_sizes, _values):
        batch = passing(batch, checks(batch, preparation))
    return batch


def with_shapes(batch: Tensors) -> Tensors:
    """`batch`, checked against its signature's shapes, which TF-Serving does not do."""
    return {name: tf.ensure_shape(tensor, tensor.shape, name) for name, tensor in batch.items()}


def passing(batch: Tensors, checks: Iterable[Check]) -> Tensors:
    """`batch`, which can be read only once `checks` have passed."""
    assertions = [
        tf.debugging.Assert(tf.reduce_all(condition), [message]) for condition, message in checks
    ]
    with tf.control_dependencies(assertions):
        return {name: tf.identity(tensor) for name, tensor in batch.items()}


def batch_check(per_clip: tf.Tensor) -> Check:
    """The limit on the clips of one request, from a tensor with a value for each."""
    clips = tf.size(per_clip)
    return (clips > 0) & (clips <= MAX_REQUEST_CLIPS), f"send 1 to {MAX_REQUEST_CLIPS} clips"


def count_checks(count: tf.Tensor, array: tf.Tensor, name: str) -> Iterator[Check]:
    """That `count` gives a possible length for each clip in `array`."""
    yield batch_check(count)
    yield tf.size(count) == tf.shape(array)[0], f"count needs one entry for each clip in {name}"
    yield count > 0, "a clip is empty: each count is at least 1"
    yield count <= tf.shape(array)[1], f"a count is greater than the length of {name}"


def _sizes(batch: Tensors, preparation: Preparation) -> Iterator[Check]:
    first, *others = preparation.arrays
    shape = tf.shape(batch[first])[:2]
    yield from count_checks(batch["count"], batch[first], first)
    for name in others:
        same = tf.shape(batch[name])[:2] == shape
        yield same, f"{name} and {first} differ in batch size or length"
    if "points" not in batch:
        yield shape[1] <= MAX_REQUEST_FRAMES, _TOO_LONG


def _values(batch: Tensors, preparation: Preparation) -> Iterator[Check]:
    first = next(iter(preparation.arrays))
    padding = tf.range(tf.shape(batch[first])[1]) >= batch["count"][:, None]  # (clips, rows)
    for name, array in batch.items():
        if array.dtype.is_floating:
            finite = tf.reduce_all(tf.math.is_finite(array), axis=list(range(2, array.shape.rank)))
            yield finite | padding, f"there is NaN or infinity in {name}"
    if "points" in batch:
        frame = tf.cast(batch["points"][:, :, 0], tf.int32)
        rise = frame[:, 1:] - frame[:, :-1]
        in_order = "points must be sorted by their first column, the frame: 0, 1, 2, with no gap"
        yield frame[:, 0] == 0, in_order
        yield (rise == 0) | (rise == 1) | padding[:, 1:], in_order
        yield (frame < MAX_REQUEST_FRAMES) | padding, _TOO_LONG
