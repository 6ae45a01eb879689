"""Decoding colour frames, one at a time, from images, videos and arrays."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from data_pipelines.depth.camera import camera_file
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding, some
from data_pipelines.frames import (
    MASK_FOLDER,
    entries,
    frame_files,
    is_array,
    is_cloud,
    is_frame,
    is_sidecar,
    part,
    scene_files,
)
from data_pipelines.limits import check_array_size, check_colour_size
from data_pipelines.media import videos
from data_pipelines.media.arrays import describe, list_arrays
from data_pipelines.media.false_colour import is_false_colour
from data_pipelines.media.pictures import read_picture
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip

logger = logging.getLogger(__name__)

DEFAULT_FRAME_RATE = 25.0

_FOR_DEPTH = "For depth, use a depth recipe or model."


def read_frames(clip: Clip, is_scene: bool = False) -> Iterator[np.ndarray]:
    """Yields each whole frame, upright, as (height, width, 3) RGB bytes. A track is not applied.

    A folder that `is_scene` may hold any number of frames.

    Raises:
        InputError: On reaching a frame that is damaged, or the end of a video that is cut short.
    """
    return (each for each in skim_frames(clip, lambda: True, is_scene) if each is not None)


def skim_frames(
    clip: Clip, is_wanted: Callable[[], bool], is_scene: bool = False
) -> Iterator[np.ndarray | None]:
    """As `read_frames`, but it asks before each frame, and may give None for an unwanted one."""
    listing = scene_files if is_scene else frame_files
    files = [] if isinstance(clip, MemoryClip) else listing(clip, "video")
    _name_skipped(part(clip, "video"), files)
    first = None
    frames = _decode(clip, files, lambda: first is None or is_wanted())
    first = next(frames, None)
    if first is None:
        raise InputError(f"{clip} holds no frames. Give at least one.")
    if _shows_depth(first, clip, files):
        raise InputError(
            f"{clip} is depth or heat that was coloured or scaled for display, and not a "
            "photograph. Give colour frames, or give a depth model the camera's raw 16-bit depth."
        )
    yield first
    yield from frames


def _shows_depth(frame: np.ndarray, clip: Clip, files: list[Path]) -> bool:
    """Whether the first frame of a clip's `files` is a picture of depth."""
    names = f"{files[0].parent.name} {files[0].stem}".lower() if files else ""
    is_named = "depth" in names
    if not is_named and re.search(r"(?<![a-z])(colou?r|rgb)(?![a-z])", names):
        return False  # Its owner says that it is colour.
    is_described = bool(clip.sensor or camera_file(clip))
    if is_named and is_described and not np.ptp(frame[::8, ::8], axis=2).any():
        return True  # Grey alone may be an infrared camera's.
    return is_false_colour(frame, is_suspect=is_named or is_described)


def frame_rate(path: Path) -> float:
    """Frames a second: a video's, those of MOTChallenge's `seqinfo.ini`, or the default."""
    if path.is_dir() and (notes := path.resolve().parent / "seqinfo.ini").is_file():
        stated = re.search(rb"(?mi)^frameRate *= *(\d{1,4}(\.\d+)?)", notes.read_bytes())
        return (stated and float(stated[1])) or DEFAULT_FRAME_RATE
    return (_is_video(path) and videos.frame_rate(path)) or DEFAULT_FRAME_RATE


def declared_frames(path: Path) -> int:
    """How many frames a video's header promises. Zero if it does not say, or is not a video."""
    return videos.frame_count(path) if _is_video(path) else 0


def _is_video(path: Path) -> bool:
    return path.is_file() and not (is_array(path) or is_frame(path))


def _name_skipped(clip: Clip, files: list[Path]) -> None:
    """Warns of what a folder holds that might have been meant as frames, and is not read."""
    if clip.path.is_dir() and not clip.files:
        read = {MASK_FOLDER, *(file.name for file in files)}
        others = (file for file in entries(clip.path) if file.name not in read)
        if skipped := sorted(
            file.name for file in others if not (is_frame(file) or is_sidecar(file))
        ):
            _warn_once(f"{clip.path.absolute()}: skipped what is not a picture: {some(skipped)}.")


@lru_cache
def _warn_once(message: str) -> None:
    """One command may read a folder several times."""
    logger.warning("%s", message)


def _decode(
    clip: Clip, files: list[Path], is_wanted: Callable[[], bool]
) -> Iterator[np.ndarray | None]:
    if isinstance(clip, MemoryClip):
        yield from (_as_rgb(frame, clip) for frame in clip.frames)
    is_folder = not clip.files and part(clip, "video").path.is_dir()
    for file in files:
        if is_cloud(file):
            raise InputError(f"{file} is a point cloud, and this model reads colour. {_FOR_DEPTH}")
        if is_array(file):
            yield from _read_array(file, clip.member, is_folder)
        elif is_frame(file) and len(files) > 1 and not is_wanted():
            yield None
        elif is_frame(file):
            yield from read_picture(file, is_whole_clip=len(files) == 1)
        else:
            yield from videos.skim_colour(file, is_wanted)


def _read_array(file: Path, member: str | None, is_one_frame: bool) -> Iterator[np.ndarray]:
    with decoding(file), list_arrays(file, member) as arrays:
        names = [name for name in arrays if member in (name, None) and arrays[name].is_colour]
        if len(names) != 1:
            raise InputError(
                f"{file} holds {describe(arrays)}. This model reads colour: one array of uint8 "
                f"RGB, of (frames, height, width, 3). {_FOR_DEPTH}"
            )
        entry = arrays[names[0]]
        if is_one_frame and len(entry.shape) > 3:
            raise InputError(f"{file} holds a whole clip. Give that file, not its folder.")
        check_colour_size(file, *entry.shape[-3:-1])
        check_array_size(file, entry.held)
        array = entry.load()
        for frame in array if array.ndim > 3 else [array]:
            yield _as_rgb(np.array(frame), file)


def _as_rgb(frame: np.ndarray, source: object) -> np.ndarray:
    if frame.dtype != np.uint8 or frame.shape[2:] not in ((3,), (4,)) or not frame.size:
        raise InputError(
            f"{source} holds a frame of {frame.dtype} and shape {frame.shape}. This model reads "
            f"colour: give uint8 RGB of (height, width, 3). {_FOR_DEPTH}"
        )
    check_colour_size(source, *frame.shape[:2])
    return np.ascontiguousarray(frame[..., :3])
