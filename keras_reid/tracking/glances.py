"""Everyone in one frame, and how the camera has moved since the last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keras_reid.detection.boxes import distinct
from keras_reid.detection.detector import Detector
from keras_reid.detection.finding import Finder
from keras_reid.tracking.camera import STILL, Camera, Thumbnail
from keras_reid.tracking.figures import Figure, cut_figures

GLANCE_RATE = 4.0
"""Frames that are searched in a second. People walk about half their width between two."""

_LONGEST_STILL = 5.0
"""Seconds after which even a picture that has not changed is searched again."""


class Moment(NamedTuple):
    """A frame, with its place from 0 and its time."""

    frame: int
    seconds: float
    pixels: np.ndarray


@dataclass(frozen=True)
class Glance:
    """What one frame shows.

    Attributes:
        frame: Its place, from 0.
        seconds: Its time.
        size: Its width and height.
        figures: The people in it.
        shift: The (3, 3) map from the background of the previous glance to this one's.
        is_repeat: Whether nothing moved, so that the figures are the previous glance's.
    """

    frame: int
    seconds: float
    size: tuple[int, ...]
    figures: Sequence[Figure]
    shift: np.ndarray
    is_repeat: bool = False


class Observer:
    """Turns one scene's moments into glances, in order."""

    def __init__(self, detector: Detector | None = None, camera: Camera | None = None) -> None:
        self._find, self._camera = detector or Finder(), camera or Camera()
        self._last: tuple[Glance, Thumbnail] | None = None
        self._people = np.zeros((0, 4))

    def skip(self, moment: Moment) -> None:
        """Passes over a frame, in which only a moving camera is followed."""
        if self._camera.is_moving:
            self._camera.follow(moment.frame, moment.pixels, self._people)

    def see(self, moment: Moment, found: np.ndarray | None = None) -> Glance:
        """Searches a frame, unless its detections are `found` already."""
        frame, seconds, pixels = moment
        thumbnail = self._camera.follow(frame, pixels, self._people)
        shift = self._camera.take_shift()
        if found is None and self._last:
            last, seen = self._last
            if seconds - last.seconds < _LONGEST_STILL and seen.matches(thumbnail):
                return replace(last, frame=frame, seconds=seconds, shift=STILL, is_repeat=True)
        rows = self._find(pixels) if found is None else found
        self._people = distinct(np.asarray(rows, float).reshape(-1, 5))
        figures = cut_figures(pixels, self._people)
        self._last = Glance(frame, seconds, pixels.shape[1::-1], figures, shift), thumbnail
        return self._last[0]
