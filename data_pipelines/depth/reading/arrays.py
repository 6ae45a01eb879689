"""Reading a whole clip from a NumPy, MATLAB or HDF5 file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.depth.camera import Camera, find_camera
from data_pipelines.depth.reading.faults import check_is_depth
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.limits import check_array_size, check_clip_length, check_frame_size
from data_pipelines.media.arrays import MASK_NAMES, Entry, describe, is_reversed, list_arrays
from data_pipelines.records import Clip

_Axes = tuple[int, int, int]


@dataclass(frozen=True)
class Stack:
    """The frames in an array whose `axes` are those of time (None for one frame), rows, columns."""

    array: Any
    axes: tuple[int | None, int, int]

    def __len__(self) -> int:
        return 1 if self.axes[0] is None else self.array.shape[self.axes[0]]

    def __getitem__(self, index: int) -> np.ndarray:
        time, rows, columns = self.axes
        key = [index if axis == time else 0 for axis in range(self.array.ndim)]
        key[rows] = key[columns] = slice(None)  # type: ignore[call-overload]
        frame = self.array[tuple(key)]
        return np.ascontiguousarray(frame if rows < columns else frame.T)


@contextmanager
def open_arrays(
    clip: Clip, file: Path, is_whole: bool
) -> Iterator[tuple[Camera, Stack, Stack | None]]:
    """The clip's camera and depth frames, and its masks if the file has an array called `mask`.

    The limit on a clip's length holds if it `is_whole`: if all of it is to be prepared at once.
    """
    with ExitStack() as files:
        with decoding(file):
            entries = files.enter_context(list_arrays(file, clip.member))
            name = _choose(clip, entries)
            shape = entries[name].shape
            if entries[name].is_colour:
                check_is_depth(clip, shape[-3:], entries[name].dtype)
            camera = find_camera(clip)
            axes = _find_axes(clip, shape, _orders(file), camera)
            check_clip_length(clip, shape[axes[0]] if is_whole and axes[0] is not None else 1)
            check_frame_size(clip, shape[axes[1]], shape[axes[2]])
            mask = next((entries[key] for key in MASK_NAMES if key in entries), None)
            if mask and mask.shape != shape:
                raise InputError(
                    f"{clip}: its mask is {mask.shape} and its depth {shape}. Make them match."
                )
            check_array_size(clip, entries[name].held + (mask.held if mask else 0))
            depth = entries[name].load()
            if depth.dtype.kind not in "buif":
                raise InputError(f"{clip} holds {depth.dtype}. Save depth as plain numbers.")
            check_is_depth(clip, (), depth.dtype)
            stacks = camera, Stack(depth, axes), Stack(mask.load(), axes) if mask else None
        yield stacks


def _choose(clip: Clip, entries: dict[str, Entry]) -> str:
    """The clip's member, or else the only array of pictures, or the only one named for depth."""
    names = [name for name in entries if name == clip.member]
    if clip.member is None:
        names = [name for name in entries if entries[name].has_pictures and name not in MASK_NAMES]
        names = [name for name in names if "depth" in name.lower()] or names
    if len(names) != 1:
        raise InputError(
            f"{clip}: no single array of depth frames was found among: {describe(entries)}. "
            "Save one array of (frames, height, width), named 'depth' if there are others."
        )
    return names[0]


def _orders(file: Path) -> list[_Axes]:
    """Which axes may be time, rows and columns, with the format's usual order first."""
    if is_reversed(file):
        return [(0, 2, 1), (2, 1, 0), (0, 1, 2), (2, 0, 1)]
    return [(2, 0, 1), (0, 1, 2)] if file.suffix.lower() == ".mat" else [(0, 1, 2), (2, 0, 1)]


def _find_axes(
    clip: Clip, shape: tuple[int, ...], orders: list[_Axes], camera: Camera
) -> tuple[int | None, int, int]:
    """The first of `orders`, unless only another fits the camera."""
    if len(shape) == 2:
        return (None, 0, 1) if orders[0][1] < orders[0][2] else (None, 1, 0)
    axes = list(range(len(shape)))
    if len(shape) == 4:
        channel = min(axes[::-1], key=shape.__getitem__)
        if shape[channel] > 1 or shape[3] in (3, 4):
            check_is_depth(clip, (0, 0, shape[3]), np.dtype(float))
        axes.remove(channel)
    if len(axes) != 3:
        raise InputError(f"{clip} has the shape {shape}. Save it as (frames, height, width).")
    orders = [(axes[t], axes[r], axes[c]) for t, r, c in orders]
    for order in orders:
        mode = camera.in_mode(shape[order[1]], shape[order[2]])
        size = mode.height or 2 * mode.cy, mode.width or 2 * mode.cx
        if np.allclose([shape[order[1]], shape[order[2]]], size, rtol=0.1):
            return order
    return orders[0]
