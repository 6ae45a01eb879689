"""Operations on point sets, held as (3, n) float32 metres so that each axis is contiguous."""

import numpy as np

_INDEX_BITS = 24  # Enough for `MAX_FRAME_PIXELS`, and leaves 39 bits for a cube's number.


def cubes(points: np.ndarray, side: float) -> tuple[np.ndarray, tuple[int, int, int]]:
    """Each point's cube, as a flat index into a grid around them all, and that grid's shape."""
    cells = np.floor(points / np.float32(side)).astype(np.int32)
    cells -= cells.min(axis=1, keepdims=True)
    wide, high, deep = (cells.max(axis=1) + 1).tolist()
    return (cells[0].astype(np.int64) * high + cells[1]) * deep + cells[2], (wide, high, deep)


def thin(points: np.ndarray, side: float) -> np.ndarray:
    """Keeps the first point in each cube, so that density no longer depends on the camera."""
    # Sorting values with their index in the low bits is several times faster than `np.unique`.
    keys = np.sort(cubes(points, side)[0] << _INDEX_BITS | np.arange(points.shape[1]))
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] ^ keys[:-1] >= 2**_INDEX_BITS
    return points.take(keys.compress(is_first) & (2**_INDEX_BITS - 1), axis=1)


def clusters(points: np.ndarray, gap: float) -> np.ndarray:
    """Numbers the groups of points whose cubes of side `gap` touch, from 0."""
    from scipy import ndimage

    index, shape = cubes(points, gap)
    occupied = np.zeros(shape, bool)
    occupied.ravel()[index] = True
    return ndimage.label(occupied, np.ones((3, 3, 3)))[0].ravel()[index] - 1


def surface(points: np.ndarray) -> float:
    """Roughly the area in m² that the points cover, whatever their density."""
    if not points.size:
        return 0.0
    index = np.sort(cubes(points, 0.05)[0])
    return 0.05**2 * (1 + int(np.count_nonzero(index[1:] != index[:-1])))
