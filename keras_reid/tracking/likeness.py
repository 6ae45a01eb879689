"""How alike two figures are, on a scale that the scene itself sets."""

from collections.abc import Sequence

import numpy as np

from keras_reid.matching.strangers import Strangers

_PRIOR_WEIGHT = 5
_MEMORY = 0.998
"""What is kept of the evidence at each glance that adds to it: light changes within minutes."""

_CHANGED = 1 / 3
"""Two stretches are two people if they are this much less alike than each is to itself."""


class Likeness:
    """Maps mean cosines to 0 for this scene's strangers and 1 for the very same picture.

    People who are in view together are certainly strangers to each other. Until some have been,
    the model's own figure stands in.
    """

    def __init__(self, strangers: Strangers | None) -> None:
        self._weight = float(_PRIOR_WEIGHT)
        self._total = self._weight * (1 - strangers.variance if strangers else 0)

    def learn(self, vectors: Sequence[np.ndarray]) -> None:
        """Takes in the unit vectors of people who are in view together."""
        if (count := len(vectors)) > 1:
            total = np.sum(vectors, axis=0)
            self._total = _MEMORY * self._total + (total @ total - count) / 2
            self._weight = _MEMORY * self._weight + count * (count - 1) / 2

    @classmethod
    def is_joined(
        cls, vectors: np.ndarray, company: Sequence[np.ndarray], strangers: Strangers | None
    ) -> bool:
        """Whether a track's vectors, in order, show two people. `company` has others' vectors."""
        likeness, everyone = cls(strangers), [vectors, *company]
        likeness.learn([each[len(each) // 2] for each in everyone])
        return bool(likeness.find_change(vectors, np.ones(len(vectors)), len(vectors) / 4))

    def __call__(self, cosines: np.ndarray) -> np.ndarray:
        usual = min(self._total / self._weight, 0.99)
        return (cosines - usual) / (1 - usual)

    def find_change(self, sums: np.ndarray, weights: np.ndarray, least: float) -> int | None:
        """Where a run of one person ends and another's begins, if anywhere.

        Args:
            sums: (stretches, width), each a weighted sum of unit vectors, in order.
            weights: The total weight of each.
            least: The weight that both people must have.

        Returns:
            The first stretch of the second person.
        """
        before, mass = sums.cumsum(axis=0)[:-1], weights.cumsum()[:-1]
        cuts = np.flatnonzero((mass >= least) & (weights.sum() - mass >= least))
        if not len(cuts):
            return None
        before, mass = before[cuts], mass[cuts]
        rest = weights.sum() - mass
        one, other = before / mass[:, None], (sums.sum(axis=0) - before) / rest[:, None]
        best = int((np.square(one - other).sum(axis=1) * mass * rest).argmax())
        means = np.stack([one[best], other[best]])
        alike = self(means @ means.T)
        return int(cuts[best]) + 1 if alike[0, 1] < _CHANGED * alike.diagonal().min() else None
