"""One depth frame, whether it came as an image or as a point cloud."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from data_pipelines.records import Box

NEAR, FAR = 0.2, 12.0
"""The range in metres outside which a reading is a camera's code for "unknown", or useless."""

_SURVEY_PIXELS = 160 * 120
# These are slopes of rays: lengths at a distance of one.
_PROBE = 0.05  # The side of the squares by which a field of view is measured.
_FINEST = 0.004
_NARROWEST, _WIDEST = 0.45, 2.5  # Half of any depth camera's view is between these.


@dataclass(frozen=True)
class Frame:
    """Depth along a grid of rays. An unorganised cloud is a grid with one row.

    Points are made on demand, since a person covers a tenth of a picture or less. They are
    (3, n) float32 metres, with x right, y up and z away from the camera.

    Attributes:
        depth: (height, width) in the file's units. Zero, NaN and infinity mean no reading.
        scale: Metres per unit.
        across: Each ray's x / z, in a shape that broadcasts to `depth`'s.
        up: Each ray's y / z, likewise.
    """

    depth: np.ndarray
    scale: float
    across: np.ndarray
    up: np.ndarray

    def points(self) -> np.ndarray:
        """Every point in range."""
        return self.select(self._in_range())

    def select(self, wanted: np.ndarray) -> np.ndarray:
        """The points of some pixels."""
        index = np.flatnonzero(wanted)
        rows = index // wanted.shape[1]
        points = np.empty((3, len(index)), np.float32)
        points[2] = self.depth.take(index)
        points[2] *= np.float32(self.scale)
        if self.across.shape == self.up.shape:
            points[0], points[1] = self.across.take(index), self.up.take(index)
        else:
            points[0] = self.across.take(index - rows * wanted.shape[1])
            points[1] = self.up.take(rows)
        points[:2] *= points[2]
        return points

    def box_around(self, sample: np.ndarray, margin: float) -> Box:
        """The left, top, width and height of the pixels within `margin` metres of some points."""
        spans = []
        for rays, side in zip((self.across, self.up), sample[:2], strict=True):
            low, high = ((side - margin) / sample[2]).min(), ((side + margin) / sample[2]).max()
            spans.append((rays > low) & (rays < high))
        if self.across.shape == self.up.shape:  # A cloud has no ray where it has no reading.
            spans = [spans[0] & spans[1] & (self.depth > 0)] * 2
        rows, columns = np.flatnonzero(spans[1].any(axis=1)), np.flatnonzero(spans[0].any(axis=0))
        left, top = int(columns[0]), int(rows[0])
        return left, top, int(columns[-1]) + 1 - left, int(rows[-1]) + 1 - top

    def within(self, box: Box) -> Self:
        """The part in a box of whole pixels."""
        left, top, width, height = map(int, box)
        return self._part(slice(top, top + height), slice(left, left + width))

    def coarse(self, pixels: int = _SURVEY_PIXELS) -> Self:
        """About as many evenly spaced rays. The default is enough to find a floor and a head."""
        step = max(round((self.depth.size / pixels) ** 0.5), 1)
        stride = step if len(self.depth) > 1 else step**2
        return self._part(slice(None, None, stride), slice(None, None, stride))

    def pinhole(self) -> Frame:
        """The frame as a camera with no roll and no lens would see it, in rows and columns."""
        if self.across.shape != self.up.shape:
            return self
        x, y, z = (self.coarse(4 * _SURVEY_PIXELS) if len(self.depth) > 1 else self).points()
        rays = np.array([x / z, -y / z]).clip(-_WIDEST, _WIDEST)
        probes = np.floor((rays + _WIDEST) / _PROBE).astype(np.intp)
        seen = np.count_nonzero(np.bincount(probes[0] << 8 | probes[1]))
        # A pixel is wider than the gap between two rays, so that few stay empty.
        side = max(1.3 * _PROBE * (seen / max(len(z), 1)) ** 0.5, _FINEST)
        corner = rays.min(axis=1, keepdims=True, initial=-_NARROWEST)
        columns, rows = ((rays - corner) / side).astype(np.intp)
        width, height = (rays.max(axis=1, initial=_NARROWEST) - corner[:, 0]) // side + 2
        depth = np.zeros((int(height), int(width)), np.float32)
        depth[rows, columns] = z
        closed = cv2.morphologyEx(depth, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        across, down = (corner[n] + side * (np.arange(depth.shape[1 - n]) + 0.5) for n in (0, 1))
        return Frame(np.where(depth > 0, depth, closed), 1.0, across[None], -down[:, None])

    def masked(self, mask: np.ndarray) -> Self:
        """The frame with no reading outside `mask`."""
        return replace(self, depth=np.where(mask, self.depth, 0))

    def rolled(self, degrees: float) -> Self:
        """The frame with its rays turned anticlockwise. Its pixels stay where they are."""
        if not degrees:
            return self
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, up = cos * self.across - sin * self.up, sin * self.across + cos * self.up
        return replace(self, across=across, up=up)

    def _part(self, rows: slice, columns: slice) -> Self:
        def crop(grid: np.ndarray) -> np.ndarray:
            grid = grid[rows] if len(grid) > 1 else grid
            return np.ascontiguousarray(grid[:, columns] if grid.shape[1] > 1 else grid)

        return replace(self, depth=crop(self.depth), across=crop(self.across), up=crop(self.up))

    def _in_range(self) -> np.ndarray:
        low, high = NEAR / self.scale, FAR / self.scale
        if self.depth.dtype.kind in "ui":
            # Integer bounds spare a conversion of the picture. The top value marks saturation.
            low, high = int(low), min(int(high), np.iinfo(self.depth.dtype).max)
        return (self.depth > low) & (self.depth < high)
