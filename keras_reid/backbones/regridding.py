"""Averaging a map onto a grid of any size."""

from typing import Any

import numpy as np
from keras import ops


def overlaps(cells: int, bands: int) -> np.ndarray:
    """(bands, cells): how much of each cell lies in each of equal bands over the same length."""
    edges = np.linspace(0, cells, bands + 1)[:, None]
    return np.diff((edges - np.arange(cells)).clip(0, 1), axis=0)


def regrid(maps: Any, rows: int, columns: int) -> Any:
    """Float32 (batch, height, width, channels) maps as (batch, rows, columns, channels) means."""
    down, across = (
        (overlaps(old, new) * new / old).astype(np.float32)
        for old, new in zip(maps.shape[1:3], (rows, columns), strict=True)
    )
    return ops.einsum("brwv,cw->brcv", ops.einsum("bhwv,rh->brwv", maps, down), across)
