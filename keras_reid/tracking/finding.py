"""Running the detector no more finely than a scene needs."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from keras_reid.detection import detector as default
from keras_reid.detection.detector import Detector

SURE = 0.9
"""The confidence at which a detection is taken for a person without other evidence."""

_LEAST_PIXELS, _MOST_PIXELS = 512 * 384, 1333 * 750
"""DETR was trained on pictures up to the larger size, and falls off quickly under the smaller."""

_PERSON_HEIGHT = 96
"""Three cells of the detector's map."""

_SURVEY_EVERY = 25
_REMEMBERED = 25


class Finder:
    """Scales a scene's frames so that its smaller people are just large enough to be found.

    The first frames, and some now and then, are searched at the finest size, since people who are
    too small to be found cannot ask for it.
    """

    def __init__(self, detector: Detector | None = None) -> None:
        self._detector = detector
        self._calls = 0
        self._heights: deque[np.ndarray] = deque(maxlen=_REMEMBERED)

    def __call__(self, frames: Sequence[np.ndarray]) -> list[np.ndarray]:
        """As a `Detector`, in the frames' own pixels."""
        size = np.array(frames[0].shape[1::-1])
        scaled = np.maximum(np.round(size * self._scale(int(size.prod()))), 1).astype(int)
        method = cv2.INTER_AREA if scaled[0] < size[0] else cv2.INTER_LINEAR
        pictures = [cv2.resize(frame, scaled.tolist(), interpolation=method) for frame in frames]
        back = np.append(np.tile(size / scaled, 2), 1)
        found = [rows * back for rows in (self._detector or default.find_people)(pictures)]
        self._calls += 1
        if len(sure := np.concatenate([rows[rows[:, 4] >= SURE, 3] for rows in found])):
            self._heights.append(sure)
        return found

    def _scale(self, pixels: int) -> float:
        least, most = (math.sqrt(each / pixels) for each in (_LEAST_PIXELS, _MOST_PIXELS))
        needed = 1.0
        if self._calls % _SURVEY_EVERY and self._heights:
            needed = _PERSON_HEIGHT / float(np.quantile(np.concatenate(self._heights), 0.1))
        return max(least, min(needed, 1, most))
