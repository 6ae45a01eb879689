"""Keeping more features than memory would hold."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from data_pipelines.preparation import Prepared

_ALIGNMENT = 64


def spool(items: Iterable[Prepared], folder: Path) -> list[Prepared]:
    """The same arrays, mapped from a file in `folder` that has no name and goes when they do."""
    with tempfile.TemporaryFile(dir=folder) as file:
        places: list[dict[str, tuple]] = []
        for item in items:
            places.append({})
            for name, array in item.items():
                places[-1][name] = array.shape, array.dtype, file.tell()
                file.write(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT))
        file.flush()
        memory = np.memmap(file, np.uint8, "r")
    return [
        {name: np.ndarray(shape, dtype, memory, at) for name, (shape, dtype, at) in item.items()}
        for item in places
    ]
