"""The arrays in a NumPy, MATLAB or HDF5 file, listed from their headers."""

import io
import math
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from data_pipelines.errors import InputError

MASK_NAMES = ("mask", "masks")

_SMALLEST_SIDE = 16
_BEGINNING = 1024  # Bytes. They hold an array's type, shape and name.


class Entry(NamedTuple):
    """An array that has not been loaded. `held` is the bytes that loading it takes at once."""

    shape: tuple[int, ...]
    dtype: np.dtype
    held: int
    load: Callable[[], Any]

    @property
    def has_pictures(self) -> bool:
        """Whether two of its sides are long enough to be a picture's."""
        return sum(side >= _SMALLEST_SIDE for side in self.shape) >= 2

    @property
    def is_colour(self) -> bool:
        """Whether it is one frame of colour bytes, or a stack of them."""
        return self.dtype == np.uint8 and len(self.shape) in (3, 4) and self.shape[-1] in (3, 4)

    @property
    def is_depth(self) -> bool:
        """Whether it could be depth."""
        return self.has_pictures and self.dtype.itemsize > 1


@contextmanager
def list_arrays(file: Path, member: str | None = None) -> Iterator[dict[str, Entry]]:
    """The file's arrays by name. Of a large HDF5 file, perhaps only `member` and its masks."""
    suffix = file.suffix.lower()
    with ExitStack() as files:
        if suffix == ".npy":
            array = np.lib.format.open_memmap(file, mode="r")
            yield {"depth": Entry(array.shape, array.dtype, 0, lambda: array)}
        elif suffix == ".npz":
            yield _list_npz(files.enter_context(zipfile.ZipFile(file)))
        elif suffix == ".mat" and not is_reversed(file):
            yield _list_matlab(file)
        else:
            yield _list_hdf5(file, member, files)


def is_reversed(file: Path) -> bool:
    """Whether it is MATLAB's v7.3, which is HDF5 with the axes reversed."""
    if file.suffix.lower() != ".mat":
        return False
    from scipy.io import matlab

    return bool(matlab.matfile_version(file)[0] == 2)


def describe(arrays: dict[str, Entry]) -> str:
    """The first few arrays, for a message."""
    listed = list(arrays.items())[:8]
    named = (f"{name} " * (len(arrays) > 1) + f"{e.dtype} {e.shape}" for name, e in listed)
    return ", ".join(named) or "no arrays"


def _list_matlab(file: Path) -> dict[str, Entry]:
    from scipy.io import matlab

    def load(name: str) -> np.ndarray:
        return matlab.loadmat(file, variable_names=[name])[name]

    entries = {}
    for name, shape, kind in matlab.whosmat(
        _beginnings(file) if matlab.matfile_version(file)[0] else file
    ):
        if kind in ("double", "single", "logical") or "int" in kind:
            dtype = np.dtype("bool" if kind == "logical" else kind)
            size = math.prod(shape) * dtype.itemsize
            entries[name] = Entry(shape, dtype, size, partial(load, name))
    return entries


def _beginnings(file: Path) -> io.BytesIO:
    """A MATLAB v5 file with each array cut short. SciPy would inflate most of one to name it."""
    with file.open("rb") as stream:
        parts = [stream.read(128)]
        tag = struct.Struct("<II" if parts[0].endswith(b"IM") else ">II")
        while len(read := stream.read(tag.size)) == tag.size:
            kind, size = tag.unpack(read)
            start = stream.read(min(size, _BEGINNING))
            parts += [tag.pack(kind, len(start)), start]
            stream.seek(size - len(start), io.SEEK_CUR)
    return io.BytesIO(b"".join(parts))


def _list_npz(archive: zipfile.ZipFile) -> dict[str, Entry]:
    def load(name: str) -> np.ndarray:
        with archive.open(name) as stream:
            return np.lib.format.read_array(stream)

    entries = {}
    for name in archive.namelist():
        with archive.open(name) as stream:
            if np.lib.format.read_magic(stream) == (1, 0):
                shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            else:
                shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
        size = math.prod(shape) * dtype.itemsize
        entries[name.removesuffix(".npy")] = Entry(shape, dtype, size, partial(load, name))
    return entries


def _list_hdf5(file: Path, member: str | None, files: ExitStack) -> dict[str, Entry]:
    import h5py

    # Chunks that span many frames would be decompressed once per frame in the default cache.
    root = files.enter_context(h5py.File(file, "r", rdcc_nbytes=2**28, rdcc_nslots=100_003))
    entries = {}

    def add(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and node.shape:
            if node.external or node.is_virtual:
                raise InputError(f"{file} keeps '{name}' in other files. Save it in this one.")
            chunk = math.prod(node.chunks or (0,)) * node.dtype.itemsize
            entries[name] = Entry(node.shape, node.dtype, chunk, lambda: node)

    def is_inside(name: str) -> bool:
        """Any other kind of link may lead to another file."""
        steps = [
            each for each in (*PurePosixPath(name).parents[::-1], PurePosixPath(name)) if each.name
        ]
        return all(isinstance(root.get(str(each), getlink=True), h5py.HardLink) for each in steps)

    for name in (member, *MASK_NAMES):
        if name and is_inside(name):
            add(name, root[name])
    if member not in entries:
        root.visititems(add)
    return entries
