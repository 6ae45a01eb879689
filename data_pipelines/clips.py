"""Everything that a caller may give as a clip."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.limits import check_clip_length
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip

ClipLike = (
    Clip | str | PathLike[str] | np.ndarray | Iterable[np.ndarray] | Iterable[str | PathLike[str]]
)
"""A path, an array of frames or one frame, a list of frames, or a list of their files."""

_CHANNELS = (1, 3, 4)


def as_clip(clip: ClipLike, sensor: str | Mapping[str, Any] | None = None) -> Clip:
    """One clip. A list is its frames, in order.

    Args:
        clip: Where the frames are. Colour arrays are RGB bytes, with channels last.
        sensor: A depth camera's name, or the values of its `camera.json`. Arrays of depth need it.
    """
    if isinstance(clip, str | PathLike):
        clip = Clip(Path(clip))
    elif is_array(clip):
        array = _numbers(clip)
        is_stack = array.ndim == 4 or (array.ndim == 3 and array.shape[2] not in _CHANNELS)
        clip = MemoryClip(frames=tuple(array) if is_stack else (array,))
    elif not isinstance(clip, Clip):
        clip = _from_frames(clip)
    if isinstance(sensor, Mapping):
        sensor = json.dumps(dict(sensor), default=float)
    return replace(clip, sensor=sensor) if sensor else clip


def is_array(value: object) -> bool:
    """Whether NumPy takes `value` as one array, as it does a tensor or a Pillow image."""
    is_convertible = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    # An array or a data frame's column may also be a list of paths.
    return is_convertible and getattr(getattr(value, "dtype", None), "kind", "u") not in "OUT"


def _from_frames(frames: object) -> Clip:
    items: list[Any] = []
    for item in frames if isinstance(frames, Iterable) else [frames]:
        items.append(item)
        check_clip_length("A list of frames", len(items))
    if all(map(is_array, items)):
        return MemoryClip(frames=tuple(map(_numbers, items)))
    if not all(isinstance(item, str | PathLike) and not Path(item).is_dir() for item in items):
        raise InputError(
            "A clip is a path, an array of frames, a list of arrays or a list of image files "
            f"(received {frames!r:.200})."
        )
    files = tuple(map(Path, items))
    return Clip(files[0].parent, files)


def _numbers(value: Any) -> np.ndarray:
    # A Pillow image's bytes may be grey, CMYK or a palette's indices.
    if hasattr(value, "getbands") and not value.mode.startswith(("I", "F")):
        value = value.convert("RGB")
    array = np.asarray(value)
    if array.dtype.kind not in "buif":
        raise InputError(f"A clip's arrays must hold plain numbers (received {array.dtype}).")
    return array
