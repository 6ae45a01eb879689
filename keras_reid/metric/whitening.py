"""Metric learning in closed form.

Only NumPy's linear algebra is used. SciPy's has threads of its own, and taking turns with them
doubles the time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_reid.metric.moments import Moments, Rows

_BASIS_VALUES = 2**26
"""Bounds the memory that very wide features take."""


class Whitening(NamedTuple):
    """A map `(x - mean) @ projection`, with each component's variance over the fitted examples."""

    mean: np.ndarray
    projection: np.ndarray
    variances: np.ndarray

    def levelled(self, moments: Moments, floor: float) -> Whitening:
        """The same directions, each as long as the share of its variance that lies between people.

        Otherwise one trait, such as height, outweighs the rest, and everyone has a double. `floor`
        is added to each share, for directions that only new people differ along.
        """
        within = np.einsum("fw,fw->w", moments.within @ self.projection, self.projection)
        total = self.variances.clip(1e-6)
        lengths = (1 - within / moments.count / total).clip(0, 1) + floor
        projection = (self.projection * lengths / np.sqrt(total)).astype(np.float32)
        return Whitening(self.mean, projection, lengths**2)

    def by_distance(self, lift: float) -> list[np.ndarray]:
        """A dense layer's weights for this map, under which the cosine measures distance.

        Seen from the mean of a few people, all who are unlike them lie in one direction. One more
        component, constant and `lift` times the typical length of the others, lays everyone on a
        nearly flat patch of the unit sphere.
        """
        bias = np.append(-self.mean @ self.projection, lift * np.sqrt(self.variances.sum()))
        return [np.pad(self.projection, [(0, 0), (0, 1)]), bias]


def whiten(moments: Moments, width: int, shrinkage: float, size: int | None = None) -> Whitening:
    """Finds a projection under which one person's features vary alike in every direction.

    It whitens by the within-person covariance and then keeps the principal components. Unlike
    LDA it is not limited to one direction per training person, so it suits new people.

    Args:
        moments: Of the examples.
        width: How many components to keep. Those past the rank of the data are zero.
        shrinkage: In (0, 1], how far the covariance is pulled towards a multiple of the identity.
        size: How many features there are, if `moments` cover only a subspace of them.
    """
    total, within = moments.total / moments.count, moments.within / moments.count
    # The floor keeps the problem well posed when each person has only one example.
    variance = max(np.trace(within), 1e-2 * np.trace(total), 1e-12) / (size or len(total))
    within = (1 - shrinkage) * within + shrinkage * variance * np.eye(len(within))
    kept = max(int(moments.count) - 1, 1)
    projection, variances = components(within, total, width)
    projection[:, kept:], variances[kept:] = 0, 0
    return Whitening(moments.mean.astype(np.float32), projection, variances)


def components(noise: np.ndarray, signal: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The `width` directions in which one covariance most exceeds another, and by how much.

    `noise` has unit variance along each. Any past the number of features are zero.
    """
    inverse = np.linalg.inv(np.linalg.cholesky(noise))
    values, vectors = np.linalg.eigh(inverse @ signal @ inverse.T)
    missing = (0, max(width - len(values), 0))
    projection = np.pad(inverse.T @ vectors[:, ::-1][:, :width], [(0, 0), missing])
    return projection.astype(np.float32), np.pad(values[::-1][:width].clip(0), missing)


def fit_whitening(
    clips: Sequence[np.ndarray],
    labels: np.ndarray,
    width: int,
    shrinkage: float,
    rows: Rows = np.asarray,
) -> Whitening:
    """`whiten`, for the `rows` of clips with a label each, however many features they have.

    The components lie in the span of the examples, where the problem may be smaller. If even that
    is too large, it is solved in the span of sums of examples.
    """
    count, size = sum(map(len, clips)), rows(clips[0]).shape[1]
    rank = min(count, max(_BASIS_VALUES // size, width))
    if size <= rank:
        return whiten(Moments.of_clips(clips, labels, rows), width, shrinkage)
    sums = np.zeros((rank, size), np.float32)
    for index, row in enumerate(row for clip in clips for row in rows(clip)):
        sums[index % rank] += row
    basis = np.linalg.qr(sums.T)[0]
    moments = Moments.of_clips(clips, labels, lambda clip: rows(clip) @ basis)
    _, projection, variances = whiten(moments, width, shrinkage, size)
    return Whitening(sums.sum(axis=0) / count, basis @ projection, variances)


def rotation_onto(products: np.ndarray) -> np.ndarray:
    """The orthogonal matrix that brings `vectors` nearest `target`, from `vectors.T @ target`."""
    left, _, right = np.linalg.svd(products)
    return left @ right
