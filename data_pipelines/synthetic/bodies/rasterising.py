"""Drawing triangles into a depth picture."""

import numpy as np


def rasterise(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The depth of the nearest triangle at each pixel's centre, and infinity where there is none.

    Args:
        corners: (3, 3, triangles) in float32: the column, row and depth of each corner. Only
            triangles that run anticlockwise are drawn. Depth is linear in each, so keep them small.
        size: The picture's height and width.
    """
    x, y, _ = corners
    area = (x[2] - x[0]) * (y[1] - y[0]) - (x[1] - x[0]) * (y[2] - y[0])
    top, bottom = np.ceil(y.min(axis=0)).clip(0), np.floor(y.max(axis=0)).clip(None, size[0] - 1)
    drawn = np.flatnonzero((area > 1e-6) & (top <= bottom))
    x, y, z = corners.take(drawn, axis=2)
    across = ((z[2] - z[0]) * (y[1] - y[0]) - (z[1] - z[0]) * (y[2] - y[0])) / area[drawn]
    down = ((x[2] - x[0]) * (z[1] - z[0]) - (x[1] - x[0]) * (z[2] - z[0])) / area[drawn]
    fall, run = y[[1, 2, 0]] - y, x[[1, 2, 0]] - x
    slopes = run / np.where(fall == 0, 1, fall)

    # Each row of a triangle enters by an edge that runs down, and leaves by one that runs up.
    triangle, rows = _runs(top[drawn], bottom[drawn])
    x, y, fall, slopes = (each.take(triangle, axis=1) for each in (x, y, fall, slopes))
    crossings = x + (rows - y) * slopes
    left = np.where(fall > 0, crossings, -np.inf).max(axis=0)
    right = np.where(fall < 0, crossings, np.inf).min(axis=0)
    across = across[triangle]
    at_zero = z[0, triangle] + down[triangle] * (rows - y[0]) - across * x[0]

    row, columns = _runs(np.ceil(left).clip(0), np.floor(right).clip(None, size[1] - 1))
    depth = np.full(size[0] * size[1], np.inf, np.float32)
    pixels = (rows[row] * size[1] + columns).astype(np.intp)
    np.minimum.at(depth, pixels, at_zero[row] + across[row] * columns)
    return depth.reshape(size)


def _runs(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number from each `first` to its `last`, with the index of its run."""
    lengths = (last - first + 1).clip(0).astype(np.intp)
    run = np.repeat(np.arange(len(first)), lengths)
    starts = (first - np.cumsum(lengths) + lengths).astype(np.float32)
    return run, starts[run] + np.arange(len(run), dtype=np.float32)
