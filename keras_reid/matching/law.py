"""How often two strangers' centred vectors reach a cosine."""

from typing import NamedTuple

from scipy import special

_LOOK_ALIKES = 8
"""The most degrees of freedom. People dress in types, so the tail is never that of a sphere."""


class CosineLaw(NamedTuple):
    """The cosine of random directions in `1 / variance` dimensions, with a heavier tail.

    Its tangent follows Student's t, whose degrees of freedom are the fewest of the sphere's own,
    the evidence's and `_LOOK_ALIKES`.

    Attributes:
        variance: Of the cosine.
        degrees: The degrees of freedom with which that is known.
    """

    variance: float
    degrees: float

    def chance(self, score: float) -> float:
        """The share of strangers who reach `score`."""
        tangent = score / max(1 - score**2, 1e-12) ** 0.5
        return float(special.stdtr(self._degrees, -tangent * self._sphere**0.5))

    def score(self, chance: float) -> float:
        """The inverse of `chance`."""
        tangent = -float(special.stdtrit(self._degrees, chance)) / self._sphere**0.5
        return tangent / (1 + tangent**2) ** 0.5

    @property
    def _sphere(self) -> float:
        return max(1 / self.variance - 1, 0.5)

    @property
    def _degrees(self) -> float:
        return min(self._sphere, self.degrees, _LOOK_ALIKES)
