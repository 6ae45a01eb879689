"""Someone who is being followed."""

from collections import deque
from statistics import median

import numpy as np

from keras_reid.detection.boxes import shared_areas
from keras_reid.tracking.cues import Look
from keras_reid.tracking.figures import Figure
from keras_reid.tracking.glances import Glance
from keras_reid.tracking.motion import Motion
from keras_reid.tracking.trail import Trail

CONFIRMED = 3
"""Sightings after which a detection is taken for a person."""

PATIENCE = 3.0
"""Seconds for which someone may be hidden."""

_WAIT, _LONGEST_WAIT = 0.25, 2.0
"""Seconds between someone's vectors: so many more for each that they have, up to a limit."""

_SURPRISE = 1.0
"""By how much the log distance of their colours may pass its usual value, unquestioned."""


class Target:
    """Their motion and looks now, and all that has been seen of them.

    Attributes:
        colours: Their recent colours.
        look: Their recent vectors.
        seen: When they were last seen.
        misses: Glances since then.
    """

    def __init__(self, figure: Figure) -> None:
        self.trail, self.motion = Trail(), Motion(figure.box)
        self.colours, self.look = Look(), Look()
        self.seen, self.misses = 0.0, 0
        self._embedded: float | None = None
        self._changes: deque[float] = deque(maxlen=15)

    @property
    def is_confirmed(self) -> bool:
        """Whether they have been seen too often to be a detector's slip."""
        return len(self.trail) >= CONFIRMED

    def wants(self, figure: Figure, seconds: float) -> bool:
        """Whether a figure of theirs should be embedded. One that is not clear is a last resort."""
        if self._embedded is None:
            return True
        if not figure.is_clear:
            return seconds - self._embedded >= 2 * _LONGEST_WAIT
        is_due = seconds - self._embedded >= min(_WAIT * (self.trail.weight - 1), _LONGEST_WAIT)
        return is_due or self._change(figure) > median(self._changes or [0]) + _SURPRISE

    def take(self, glance: Glance, figure: Figure) -> None:
        """Records that the figure is this person."""
        self.trail.add(glance.frame, figure, glance.is_repeat)
        self.seen, self.misses = glance.seconds, 0
        if self.colours.weight and not glance.is_repeat:
            self._changes.append(self._change(figure))
        self.colours.add(figure.colours, figure.weight)
        if figure.vector is not None:
            self.look.add(figure.vector, figure.weight)
            self._embedded = glance.seconds

    def has_gone(self, glance: Glance) -> bool:
        """Whether they have been hidden too long, or have walked out of the picture."""
        if self.misses < 2:
            return False
        box = self.motion.box
        inside = shared_areas(box[None], np.array([[0, 0, *glance.size]])).item()
        is_late = glance.seconds - self.seen > PATIENCE
        return is_late or not self.is_confirmed or inside < box[2:].prod() / 2

    def _change(self, figure: Figure) -> float:
        return self.colours.distances(figure.colours[None]).item()
