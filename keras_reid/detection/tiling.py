"""Cutting a frame into overlapping tiles, and joining what was found in each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_reid.detection.boxes import areas, centres, cut_sides, shared_areas

_COVERED = 0.7
"""The share of a box inside a larger person's at which it is a piece of that person."""


class Tiling(NamedTuple):
    """Tiles of one size. Each answers for the boxes that are centred in its core.

    Attributes:
        windows: (tiles, 4), what each tile shows, in whole pixels.
        cores: (tiles, 4). They cover the frame once.
    """

    windows: np.ndarray
    cores: np.ndarray

    @classmethod
    def of(cls, size: np.ndarray, grid: tuple[int, int], person: np.ndarray) -> Tiling:
        """So many columns and rows of a frame, overlapping by the size of a `person`.

        The overlap is at most half a core, since anyone larger is found in the whole frame.
        """
        core = size / grid
        side = np.ceil(np.minimum(core + np.minimum(person, core / 2), size))
        corners = np.array([*np.ndindex(grid)]) * core
        starts = np.round(corners - (side - core) / 2).clip(0, size - side)
        windows, cores = (np.hstack([x, 0 * x + y]) for x, y in ((starts, side), (corners, core)))
        return cls(windows.astype(int), cores)

    def fullest(self, boxes: np.ndarray) -> int:
        """The most boxes that are centred in one tile."""
        return int(_inside(centres(boxes), self.windows).sum(axis=0).max())

    def join(self, found: Sequence[np.ndarray], whole: np.ndarray) -> np.ndarray:
        """Each tile's own detections, and those of the `whole` frame that their tile would cut."""
        fits = shared_areas(whole, self.windows) >= 0.98 * areas(whole)[:, None]
        large = whole[~(fits & _inside(centres(whole), self.cores)).any(axis=1)]
        parts = [large]
        for rows, window, core in zip(found, self.windows, self.cores, strict=True):
            rows = rows[_inside(centres(rows), core[None])[:, 0]]
            is_piece = shared_areas(rows, large) > _COVERED * areas(rows)[:, None]
            parts.append(rows[~(is_piece.any(axis=1) & _touches(rows, window))])
        return np.concatenate(parts)


def _inside(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    offsets = points[:, None] - boxes[:, :2]
    return ((offsets >= 0) & (offsets < boxes[:, 2:4])).all(axis=-1)


def _touches(boxes: np.ndarray, window: np.ndarray) -> np.ndarray:
    return np.any(cut_sides(boxes[:, :4] - (*window[:2], 0, 0), tuple(window[2:])), axis=(0, 2))
