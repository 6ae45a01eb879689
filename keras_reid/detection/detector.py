"""What tracking expects of a person detector, and the one that is used by default."""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from data_pipelines.downloads import PINNED
from keras_reid.lite.compiled import Compiled, thread_budget

Detector = Callable[[np.ndarray], np.ndarray]
"""Finds the people in an RGB picture.

It gives (people, 5): left, top, width and height in pixels, and the chance that it is a person.
"""

SURE = 0.5
"""The chance from which a detection is taken for a person without other evidence."""

WEIGHTS = "facebook/detr-resnet-50"

_LEAST = 0.1
_NOBODY = 10
"""DETR's training counted "no object" a tenth, so it overstates the odds of a person tenfold."""

_opening = threading.Lock()


def find_people(picture: np.ndarray, threads: int | None = None) -> np.ndarray:
    """DETR on a picture as it is, by default on every core. It is fetched and compiled once."""
    with _opening:
        detr = _detr(threads or thread_budget())
    (rows,) = detr("detect", {"pixels": picture[None]})["objects"]
    rows[:, :2] -= rows[:, 2:4] / 2
    rows[:, 4] /= rows[:, 4] + _NOBODY * (1 - rows[:, 4])
    return rows[rows[:, 4] >= _LEAST] * (*2 * picture.shape[1::-1], 1)


@cache
def _detr(threads: int) -> Compiled:
    name = f"detr-{PINNED[WEIGHTS][1][:12]}"
    return Compiled(name, ["keras_reid.detection.compiling"], [WEIGHTS], threads)
