"""A prepared frame as a picture, whatever its kind."""

import numpy as np
from matplotlib import colormaps

from data_pipelines.preparation import Preparation, Prepared

EXTENT = (-0.55, 0.55, -0.05, 2.15)
"""The left, right, bottom and top of a picture of points, in metres. The scale is the same for
everyone, because size is part of what a depth model sees."""

PAPER = 244
"""The grey level behind the points."""

_PIXEL = 0.01
_RELIEF = 0.25


def can_draw(preparation: Preparation) -> bool:
    """Whether this kind of input has a likeness. A skeleton's measurements have none."""
    return bool(preparation.arrays.keys() & {"frames", "points"})


def frame_points(preparation: Preparation, prepared: Prepared, frame: int) -> np.ndarray:
    """One frame of a depth clip as (points, 3): x, y and z in metres."""
    return preparation.cut(prepared, frame, frame + 1)["points"][:, 1:] / 1000


def frame_picture(
    preparation: Preparation, prepared: Prepared, frame: int | None = None, side: bool = False
) -> np.ndarray:
    """A frame, by default the middle one, as RGB. Depth is drawn from the front or the `side`."""
    if frame is None:
        frame = preparation.frame_count(prepared) // 2
    if "frames" in prepared:
        return np.array(prepared["frames"][frame])
    points = frame_points(preparation, prepared, frame)
    return draw_points(points[:, ::-1] * [1, 1, -1] if side else points)


def draw_points(points: np.ndarray, colours: np.ndarray | None = None) -> np.ndarray:
    """Draws (points, 3) in metres as seen along z, by default lighter the nearer they are."""
    left, right, bottom, top = EXTENT
    height, width = round((top - bottom) / _PIXEL), round((right - left) / _PIXEL)
    if colours is None:
        nearness = (np.median(points[:, 2]) - points[:, 2]) / (2 * _RELIEF) + 0.5
        colours = colormaps["viridis"](nearness.clip(0, 1), bytes=True)[:, :3]

    # Each point covers a small square, wider where the points are sparse, so that they join up.
    radius = 1 if len(points) > 1500 else 2
    offsets = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, 1, -1)
    order = np.argsort(-points[:, 2])  # Far to near: the last point drawn on a pixel stays.
    rows = (((top - points[order, 1]) / _PIXEL).astype(int)[:, None] + offsets[0]).ravel()
    columns = (((points[order, 0] - left) / _PIXEL).astype(int)[:, None] + offsets[1]).ravel()
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    picture = np.full((height, width, 3), PAPER, np.uint8)
    picture[rows[inside], columns[inside]] = colours[order.repeat(offsets.shape[2])[inside]]
    return picture
