"""Metric learning in closed form.

Only NumPy's linear algebra is used. SciPy's has threads of its own, and taking turns with them
doubles the time.
"""

import numpy as np


def fit_whitening(
    features: np.ndarray, labels: np.ndarray, width: int, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Finds a projection under which one person's features vary alike in every direction.

    It whitens by the within-person covariance and then keeps the principal components. Unlike
    LDA it is not limited to one direction per training person, so it suits new people.

    Args:
        features: (examples, features).
        labels: (examples,), who each example shows.
        width: How many components to keep. Those past the rank of the data are zero.
        shrinkage: In (0, 1], how far the covariance is pulled towards a multiple of the identity.

    Returns:
        `mean` (features,) and `projection` (features, width) in float32, to be applied as
        `(x - mean) @ projection`.
    """
    count, size = features.shape
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = features.astype(np.float32, copy=False) - mean
    basis = None
    if size > count:
        # The components lie in the span of the examples, where the problem is smaller.
        basis, triangle = np.linalg.qr(centred.T)
        centred = triangle.T

    people, person, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.stack([centred[person == index].sum(axis=0) for index in range(len(people))])
    total = (centred.T @ centred).astype(np.float64) / count
    within = total - (sums.T / sizes) @ sums / count

    # The floor keeps the problem well posed when each person has only one example.
    variance = max(np.trace(within), 1e-2 * np.trace(total), 1e-12) / size
    within = (1 - shrinkage) * within + shrinkage * variance * np.eye(len(within))
    kept = min(width, len(total), max(count - 1, 1))
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    components = whiten.T @ np.linalg.eigh(whiten @ total @ whiten.T)[1][:, : -kept - 1 : -1]

    projection = np.zeros((size, width), np.float32)
    projection[:, :kept] = components if basis is None else basis @ components
    return mean, projection


def rotation_onto(vectors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The orthogonal matrix that brings the rows of `vectors` closest to those of `target`."""
    left, _, right = np.linalg.svd(vectors.T @ target)
    return left @ right


def by_distance(
    features: np.ndarray, mean: np.ndarray, projection: np.ndarray, lift: float
) -> list[np.ndarray]:
    """A dense layer's weights for `projection`, under which the cosine measures distance.

    Seen from the mean of a few people, all who are unlike them lie in one direction. One more
    component, constant and `lift` times the typical length of the projected `features`, lays
    everyone on a nearly flat patch of the unit sphere.
    """
    length = np.sqrt(np.square((features - mean) @ projection).sum(axis=1).mean())
    return [np.pad(projection, [(0, 0), (0, 1)]), np.append(-mean @ projection, lift * length)]
