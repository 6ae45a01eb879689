"""What makes everyone in a colour clip look alike.

Strangers who share such a flaw with an enrolled clip resemble it for that alone, unless the flaw
is part of what their camera gives everyone.
"""

from collections.abc import Sequence

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.preparation import Preparation
from data_pipelines.records import Clip
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.video.reading import read_frames

_HIGHLIGHTS = 255 / 2
"""A well-lit crop has something brighter than this, if only behind the person."""

_COLOUR = 3
"""Levels between a pixel's channels that compression alone can cause."""

_HEIGHT = 40
_UPRIGHT = 1.4
"""Height over width. A whole person's box has 2 to 3, and the upper half of one less than this."""


def find_flaws(clips: Sequence[Clip], preparation: Preparation) -> list[list[str]]:
    """Each readable clip's flaws, in words that follow "is". Other kinds of input have none."""
    flaws: list[list[str]] = [[] for _ in clips]
    if not isinstance(preparation, VideoPreparation):
        return flaws
    for index, prepared in VideoPreparation(height=64, width=32).prepare_all(clips):
        if isinstance(prepared, InputError):
            continue
        pixels, (height, width) = prepared["frames"], _size(clips[index])
        found = {
            "too dark": np.quantile(pixels.max(axis=-1), 0.99) < _HIGHLIGHTS,
            "without colour": np.quantile(np.ptp(pixels, axis=-1), 0.99) <= _COLOUR,
            "too small": height < min(_HEIGHT, preparation.height),
            "not the shape of a whole person": height < _UPRIGHT * width,
        }
        flaws[index] = [flaw for flaw, is_found in found.items() if is_found]
    return flaws


def _size(clip: Clip) -> tuple[float, float]:
    if clip.track:
        _, _, width, height = np.median(clip.track.boxes, axis=0)
        return height, width
    height, width, _ = next(read_frames(clip)).shape
    return height, width
