"""All that a closed-form fit needs to know of its examples, in sums that add."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

_BLOCK_ROWS = 2048

Rows = Callable[[np.ndarray], np.ndarray]
"""Makes a clip's features into examples, one a row."""


@dataclass(frozen=True)
class Moments:
    """The first two moments of labelled examples.

    Those of different people add, and multiplying by a number weighs every example by it.

    Attributes:
        count: How many examples there are.
        classes: How many people, or other classes, they fall into.
        mean: (size,).
        total: (size, size), the sum of their outer products about `mean`.
        within: The same, each about the mean of its own class.
    """

    count: float
    classes: float
    mean: np.ndarray
    total: np.ndarray
    within: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray) -> Self:
        """Measures `rows` (examples, size) with a label each."""
        mean = rows.mean(axis=0, dtype=np.float64)
        centred = rows.astype(np.float32, copy=False) - mean.astype(np.float32)
        names, sizes = np.unique(labels, return_counts=True)
        sums = (names[:, None] == labels).astype(np.float32) @ centred
        total = (centred.T @ centred).astype(np.float64)
        return cls(len(rows), len(names), mean, total, total - (sums.T / sizes) @ sums)

    @classmethod
    def of_clips(
        cls, clips: Sequence[np.ndarray], labels: np.ndarray, rows: Rows = np.asarray
    ) -> Self:
        """Measures clips with a label each, holding only a few people's `rows` at a time."""
        parts = (cls.of(*block) for block in person_blocks(clips, labels, rows))
        return sum(parts, next(parts))

    @property
    def variances(self) -> np.ndarray:
        """Of each feature."""
        return self.total.diagonal() / self.count

    def __add__(self, other: Self) -> Self:
        count, gap = self.count + other.count, other.mean - self.mean
        between = np.outer(gap, gap * (self.count * other.count / count))
        return type(self)(
            count,
            self.classes + other.classes,
            self.mean + gap * (other.count / count),
            self.total + other.total + between,
            self.within + other.within,
        )

    def __mul__(self, weight: float) -> Self:
        names = ("count", "classes", "total", "within")
        return replace(self, **{name: weight * getattr(self, name) for name in names})

    def centred(self) -> Self:
        """The moments once the mean is taken from every example."""
        return replace(self, mean=np.zeros_like(self.mean))

    def scaled(self, factors: np.ndarray) -> Self:
        """The moments once each feature is multiplied by its factor."""
        both = np.outer(factors, factors)
        return replace(
            self, mean=self.mean * factors, total=self.total * both, within=self.within * both
        )


def person_blocks(
    clips: Sequence[np.ndarray], labels: np.ndarray, rows: Rows = np.asarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The clips' `rows` with a label each, in blocks that hold a few people whole."""
    block: list[tuple[np.ndarray, object]] = []
    people = np.unique(labels)
    for person in people:
        block += [(rows(clip), person) for clip in compress(clips, labels == person)]
        sizes = [len(each) for each, _ in block]
        if sum(sizes) >= _BLOCK_ROWS or person == people[-1]:
            arrays, names = zip(*block, strict=True)
            yield np.concatenate(arrays), np.repeat(names, sizes)
            block = []
