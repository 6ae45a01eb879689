"""What a clip is made of, found without preparing it."""

from pathlib import Path
from typing import Literal

from PIL import Image

from data_pipelines.depth.camera import camera_file
from data_pipelines.frames import (
    ARRAY_SUFFIXES,
    CLOUD_SUFFIXES,
    FRAME_SUFFIXES,
    files_in,
    frame_files,
)
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip


def clip_files(clip: Clip) -> list[Path]:
    """Whatever any model might read as the clip's frames. A `MemoryClip` has no files.

    Galleries store a hash of these, so neither the choice nor the order may change.
    """
    if isinstance(clip, MemoryClip):
        return []
    if clip.path.is_dir() and not clip.files:
        return files_in(clip.path, FRAME_SUFFIXES | ARRAY_SUFFIXES)
    return frame_files(clip)


def clip_kind(clip: Clip) -> Literal["video", "depth"]:
    """Whether the clip is colour or depth, by the name of the recipe that reads it.

    Raises:
        InputError: If it is missing or holds no frames.
    """
    if isinstance(clip, MemoryClip):
        is_colour = not clip.frames or clip.frames[0].shape[2:] in ((3,), (4,))
        return "video" if is_colour else "depth"
    first = frame_files(clip, FRAME_SUFFIXES | ARRAY_SUFFIXES)[0]
    if clip.sensor or first.suffix.lower() in ARRAY_SUFFIXES | CLOUD_SUFFIXES:
        return "depth"
    try:
        with Image.open(first) as image:
            is_deep = image.mode.startswith(("I", "F"))
            return "depth" if is_deep or (image.mode == "L" and camera_file(clip)) else "video"
    except (OSError, Image.DecompressionBombError):
        return "video"
