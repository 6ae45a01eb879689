"""Running DETR no more finely than a scene needs."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import product

import cv2
import numpy as np

from keras_reid.detection import detector as default
from keras_reid.detection.boxes import distinct
from keras_reid.detection.detector import SURE, Detector
from keras_reid.detection.tiling import Tiling

Search = Callable[[], np.ndarray]
"""Waits for what a `Detector` gives."""

_LEAST_PIXELS, _MOST_PIXELS = 512 * 384, 1333 * 750
"""DETR was trained on pictures up to the larger size, and falls off quickly under the smaller."""

_CELL = 32
_PERSON_HEIGHT = 56
"""What the shorter quarter of people are scaled to: nearly two cells of the detector's map."""

_MOST_PEOPLE = 13
"""In one tile. Shown fifty at once, DETR finds fewer than ten."""

_GRIDS = sorted(product(range(1, 5), range(1, 5)), key=math.prod)[:-1]
_SURVEY_EVERY, _SURVEY_PIXELS = 64, 1920 * 1080

_DISTANT_HEIGHT, _DISTANT_SHARE = 48, 0.6
"""Someone under so many pixels, and under this share of the usual height, is background."""


class Finder:
    """A `Detector` for one scene, which scales and tiles each frame to suit the people in it.

    People who are too small or too many to be found cannot ask for more. So the first frame, and
    one now and then, is first surveyed finely.

    Args:
        detector: Stands in for DETR on each tile.
        pool: Searches the tiles. Without one, they are searched when their result is asked for.
    """

    def __init__(self, detector: Detector | None = None, pool: Executor | None = None) -> None:
        self._detector, self._pool = detector, pool
        self._calls = 0
        self._surveyed = np.zeros((0, 5))
        self._recent: deque[np.ndarray] = deque(maxlen=_SURVEY_EVERY // 4)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        return self.begin(frame)()

    def begin(self, frame: np.ndarray) -> Search:
        """Starts on a frame, as the frames whose searches have been finished suggest."""
        size = np.array(frame.shape[1::-1])
        if self._calls % _SURVEY_EVERY == 0:
            scale = min(math.sqrt(_SURVEY_PIXELS / size.prod()), 1)
            grid = (3, 3) if size.prod() > 4 * _LEAST_PIXELS else (2, 2)
            found = self._search(frame, Tiling.of(size, grid, size / 16), scale)()
            self._surveyed = found[found[:, 4] >= SURE]
        self._calls += 1
        search = self._search(frame, *self._plan(size))

        def finish() -> np.ndarray:
            found = search()
            self._recent.append(found[found[:, 4] >= SURE])
            return found

        return finish

    def _plan(self, size: np.ndarray) -> tuple[Tiling, float]:
        """The fewest tiles of which none is too large or too full, and their scale."""
        recent = np.concatenate([self._surveyed, *self._recent])
        heights = [np.quantile(x[:, 3], 0.25) for x in (self._surveyed, recent) if len(x)]
        scale = min(_PERSON_HEIGHT / min(heights, default=math.inf), 1)
        person = np.quantile(recent[:, 2:4], 0.9, axis=0) if len(recent) else size
        crowd = max([self._surveyed, *self._recent], key=len)

        def excess(tiling: Tiling) -> tuple[bool, int]:
            is_large = tiling.windows[0, 2:].prod() * scale**2 > _MOST_PIXELS
            return is_large, max(tiling.fullest(crowd) - _MOST_PEOPLE, 0)

        return min((Tiling.of(size, grid, person) for grid in _GRIDS), key=excess), scale

    def _search(self, frame: np.ndarray, tiling: Tiling, scale: float) -> Search:
        looks: list[Search] = [partial(self._look, frame, x, scale) for x in tiling.windows]
        if len(looks) > 1:
            looks.append(partial(self._look, frame, np.array([0, 0, *frame.shape[1::-1]]), 0))
        if self._pool:
            looks = [self._pool.submit(look).result for look in looks]
        return lambda: self._join(tiling, [look() for look in looks])

    def _join(self, tiling: Tiling, found: list[np.ndarray]) -> np.ndarray:
        """From each tile's detections and then, if they are several, the whole frame's."""
        rows = distinct(tiling.join(found[:-1], found[-1]) if len(found) > 1 else found[0])
        if len(sure := np.concatenate([rows[rows[:, 4] >= SURE], *self._recent])):
            least = min(_DISTANT_HEIGHT, _DISTANT_SHARE * np.quantile(sure[:, 3], 0.75))
            rows[rows[:, 3] < least, 4] *= SURE - 0.01
        return rows

    def _look(self, frame: np.ndarray, window: np.ndarray, scale: float) -> np.ndarray:
        left, top, width, height = window
        least, most = (math.sqrt(x / (width * height)) for x in (_LEAST_PIXELS, _MOST_PIXELS))
        scale = min(max(scale, least), most)
        scaled = np.maximum(np.round(window[2:] * scale / _CELL), 1).astype(int) * _CELL
        tile = frame[top : top + height, left : left + width]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        picture = cv2.resize(tile, scaled.tolist(), interpolation=method)
        found = (self._detector or default.find_people)(picture)
        return np.add(found * (*np.tile(window[2:] / scaled, 2), 1), (left, top, 0, 0, 0))
