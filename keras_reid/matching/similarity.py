"""Competitive aggregation: how alike two clips are, from their best pairs of vectors."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

_BLOCK_VECTORS = 1024
"""Vectors a side in one matrix product, whose result then stays in the processor's cache."""


def set_similarity(
    queries: Sequence[np.ndarray], gallery: Sequence[np.ndarray], top_fraction: float
) -> np.ndarray:
    """The mean of the best `top_fraction` of dot products between each two sets of vectors.

    Args:
        queries: Each clip's (vectors, width). Clips may have different numbers of vectors.
        gallery: The same, for the clips that they are compared with.
        top_fraction: The share of pairs that count, rounded down, and at least one pair.

    Returns:
        (queries, gallery), float32.
    """
    scores = np.empty((len(queries), len(gallery)), np.float32)
    query_blocks = list(_blocks(queries))
    for columns, right in _blocks(gallery):
        for rows, left in query_blocks:
            scores[np.ix_(rows, columns)] = _block_similarity(left, right, top_fraction)
    return scores


def best_pair_count(pairs: int, top_fraction: float) -> int:
    """How many of two clips' `pairs` of vectors make up their similarity."""
    # The epsilon keeps 0.29 × 100 from rounding down to 28.
    return max(math.floor(top_fraction * pairs + 1e-9), 1)


def centroid(vectors: np.ndarray) -> np.ndarray:
    """The one unit vector that best stands for a set."""
    return unit(vectors.sum(axis=0, dtype=np.float32))


def unit(vector: np.ndarray) -> np.ndarray:
    """A vector's direction, or zeros if it has none."""
    return vector / max(float(vector @ vector) ** 0.5, 1e-12)


def _blocks(sets: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields the indices of some sets of one size, and those sets as (sets, size, width)."""
    sizes = np.array([len(vectors) for vectors in sets])
    for size in np.unique(sizes):
        indices = np.flatnonzero(sizes == size)
        step = max(_BLOCK_VECTORS // size, 1)
        for start in range(0, len(indices), step):
            block = indices[start : start + step]
            yield block, np.stack([sets[index] for index in block], dtype=np.float32)


def _block_similarity(left: np.ndarray, right: np.ndarray, top_fraction: float) -> np.ndarray:
    (rows, row_size, width), (columns, column_size, _) = left.shape, right.shape
    pairs = row_size * column_size
    best = best_pair_count(pairs, top_fraction)
    if best == pairs:
        return left.mean(axis=1) @ right.mean(axis=1).T
    products = left.reshape(-1, width) @ right.reshape(-1, width).T
    products = products.reshape(rows, row_size, columns, column_size).transpose(0, 2, 1, 3)
    products = products.reshape(rows, columns, pairs)
    products.partition(pairs - best)
    return products[..., -best:].mean(axis=-1)
