"""The people whom one camera has seen: what a score from that camera is judged against."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

MIN_PEOPLE = 3
"""One to be asked about, and two more, since one alone has no spread."""


@dataclass(frozen=True)
class Footage:
    """All that is kept of a camera's passers-by. It holds no clip's vector.

    Attributes:
        people: How many different people were seen.
        centre: (width,), their mean.
        strangers: How many of them were not enrolled.
        total: (width,), the sum of those, about `centre`.
        axes: (rank, width). `axes.T @ axes` is the sum of their outer products about `centre`.
    """

    people: int
    centre: np.ndarray
    strangers: int
    total: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, people: np.ndarray, strangers: np.ndarray) -> Self:
        """Sums up one vector for each of the `people`, of whom `strangers` are some."""
        centre = people.mean(axis=0)
        _, lengths, directions = np.linalg.svd(strangers - centre, full_matrices=False)
        total = (strangers - centre).sum(axis=0)
        return cls(len(people), centre, len(strangers), total, lengths[:, None] * directions)

    def to_bytes(self) -> bytes:
        """The two counts, then `centre`, `total` and `axes`, all as little-endian float32."""
        parts = [self.people, self.strangers], self.centre, self.total, self.axes.ravel()
        return np.concatenate(parts).astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, content: bytes, width: int) -> Self:
        """The inverse of `to_bytes`."""
        values = np.asarray_chkfinite(np.frombuffer(content, "<f4"))
        rows = values[2:].reshape(-1, width)
        return cls(max(int(values[0]), 1), rows[0], int(values[1]), rows[1], rows[2:])


class Crowd:
    """A camera's enrolled people and its footage, as one sample of whoever might come by.

    Args:
        members: One vector for each person who is known apart, and can so be left out.
        footage: The others.

    Attributes:
        size: How many people there are.
        centre: Their mean, which is what the camera gives everyone.
    """

    def __init__(
        self, members: Mapping[Hashable, np.ndarray], footage: Footage | None = None
    ) -> None:
        self.members, self.footage = members, footage
        vectors = list(members.values())
        self.size = len(vectors) + (footage.people if footage else 0)
        seen = [footage.people * footage.centre] if footage else []
        self.centre = np.sum([*vectors, *seen], axis=0) / self.size

        self._origin = footage.centre if footage else self.centre
        self._rows = np.reshape(vectors, (-1, len(self.centre))) - self._origin
        self._count, self._total = len(vectors), self._rows.sum(axis=0)
        if footage:
            self._rows = np.vstack([self._rows, footage.axes])
            self._count, self._total = self._count + footage.strangers, self._total + footage.total
        self._squares = float(np.square(self._rows).sum())

    @property
    def variance(self) -> float:
        """Half the mean squared distance between two of the people."""
        scatter = self._squares - self._total @ self._total / max(self._count, 1)
        return scatter / max(self._count - 1, 1)

    def score_variance(self, direction: np.ndarray, without: Hashable) -> tuple[float, int]:
        """The variance of people's centred cosines with a unit vector, and its degrees of freedom.

        The member `without` is left out, since their own score is the one in question.
        """
        count, total, squares = self._count, self._total, self._squares
        along = float(np.square(self._rows @ direction).sum())
        if without in self.members:
            own = self.members[without] - self._origin
            count, total = count - 1, total - own
            squares, along = squares - own @ own, along - (own @ direction) ** 2
        if count < 2 or (scatter := squares - total @ total / count) < 1e-6:
            return 0.0, 0
        return max(along - (total @ direction) ** 2 / count, 0) / scatter, count - 1


def group_alike(vectors: np.ndarray, limit: float) -> np.ndarray:
    """The means of groups of unit vectors whose mean squared distance is under `limit`."""
    sums, sizes = np.zeros_like(vectors), np.zeros(len(vectors), vectors.dtype)
    groups = 0
    for vector in vectors:
        distances = 2 - 2 * sums[:groups] @ vector / sizes[:groups]
        group = int(distances.argmin()) if (distances < limit).any() else groups
        sums[group] += vector
        sizes[group] += 1
        groups = max(groups, group + 1)
    return sums[:groups] / sizes[:groups, None]
