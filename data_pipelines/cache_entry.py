"""The file that holds one cached clip."""

import math
import mmap
import struct
import zlib
from pathlib import Path

import numpy as np

from data_pipelines.preparation import ArraySpec, Prepared, row_count
from data_pipelines.storage import atomic_path

FORMAT_VERSION = 4
"""Raise it whenever this format, or what a preparation makes of the same settings, changes."""

_HEADER = struct.Struct("<16sQI4x")


class EntryFormat:
    """A header (the sources' stamp, the rows, a CRC-32), then each array's raw bytes.

    Names, shapes and types come from the preparation, so reading parses nothing: `np.load`
    would spend longer on its headers than this takes in all.
    """

    def __init__(self, arrays: dict[str, ArraySpec]) -> None:
        # Widest type first, which keeps every array aligned without padding.
        self._arrays = sorted(
            ((name, spec.shape, np.dtype(spec.dtype)) for name, spec in arrays.items()),
            key=lambda array: -array[2].itemsize,
        )
        self._row_bytes = sum(math.prod(shape) * dtype.itemsize for _, shape, dtype in self._arrays)

    def write(self, path: Path, stamp: bytes, prepared: Prepared) -> None:
        """Replaces the entry at `path` in one step."""
        rows, checksum = row_count(prepared), 0
        with atomic_path(path, tidy=False) as draft, draft.open("wb") as file:
            file.seek(_HEADER.size)
            for name, shape, dtype in self._arrays:
                array = np.ascontiguousarray(prepared[name], dtype).reshape(rows, *shape)
                checksum = zlib.crc32(array.data, checksum)
                file.write(array.data)
            file.seek(0)
            file.write(_HEADER.pack(stamp, rows, checksum))

    def read(self, path: Path, stamp: bytes, checksum: bool = False) -> Prepared | None:
        """Maps an entry, or returns None if it is missing, stale or damaged."""
        try:
            with path.open("rb", buffering=0) as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            stored_stamp, rows, stored_checksum = _HEADER.unpack_from(data)
        except FileNotFoundError, NotADirectoryError, ValueError, struct.error:
            return None
        offset = _HEADER.size
        if stored_stamp != stamp or len(data) != offset + rows * self._row_bytes:
            return None
        if checksum and zlib.crc32(memoryview(data)[offset:]) != stored_checksum:
            return None
        prepared = {}
        for name, shape, dtype in self._arrays:
            prepared[name] = np.ndarray((rows, *shape), dtype, buffer=data, offset=offset)
            offset += prepared[name].nbytes
        return prepared
