"""Everyone in one frame, and how the camera has moved since the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from keras_reid.detection.boxes import distinct
from keras_reid.detection.detector import Detector
from keras_reid.detection.finding import Finder, Search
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
        self._unfollowed: list[tuple[int, Thumbnail]] = []
        self._searched: tuple[float, Thumbnail] | None = None
        self._people, self._figures = np.zeros((0, 4)), list[Figure]()

    def skip(self, moment: Moment) -> None:
        """Passes over a frame, in which the camera is followed but nobody is looked for."""
        self._unfollowed.append((moment.frame, Thumbnail(moment.pixels)))

    def see(self, moment: Moment) -> Glance:
        """Searches a frame."""
        return self.begin(moment)()

    def begin(self, moment: Moment, found: np.ndarray | None = None) -> Callable[[], Glance]:
        """Starts to search a frame, unless its detections are `found` already.

        It returns what waits for the glance. Each of those is to be called once, in order.
        """
        (frame, seconds, pixels), thumbnail = moment, Thumbnail(moment.pixels)
        unfollowed, self._unfollowed = [*self._unfollowed, (frame, thumbnail)], []
        is_repeat = found is None and self._is_unchanged(seconds, thumbnail)
        if not is_repeat:
            self._searched = seconds, thumbnail
            search = self._search(pixels) if found is None else lambda: found

        def finish() -> Glance:
            for each in unfollowed:
                self._camera.follow(*each, self._people)
            shift = self._camera.take_shift()
            if is_repeat:
                return Glance(frame, seconds, thumbnail.size, self._figures, STILL, is_repeat=True)
            self._people = distinct(np.asarray(search(), float).reshape(-1, 5))
            self._figures = cut_figures(pixels, self._people)
            return Glance(frame, seconds, thumbnail.size, self._figures, shift)

        return finish

    def _is_unchanged(self, seconds: float, thumbnail: Thumbnail) -> bool:
        last = self._searched
        return bool(last and seconds - last[0] < _LONGEST_STILL and last[1].matches(thumbnail))

    def _search(self, pixels: np.ndarray) -> Search:
        find = self._find
        return find.begin(pixels) if isinstance(find, Finder) else partial(find, pixels)
