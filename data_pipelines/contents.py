"""What a clip is made of, found without preparing it."""

from dataclasses import replace
from pathlib import Path

from data_pipelines.depth.camera import camera_file
from data_pipelines.depth.reading.azure import read_calibration
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.faults import decoding
from data_pipelines.frames import (
    ARRAY_SUFFIXES,
    CLOUD_SUFFIXES,
    files_in,
    frame_files,
    is_array,
    is_bag,
    is_cloud,
    is_frame,
    parts,
    scene_files,
)
from data_pipelines.media.arrays import list_arrays
from data_pipelines.media.pictures import is_deep, open_picture
from data_pipelines.media.videos import video_kinds
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip, Kind, Track
from data_pipelines.video.reading import read_frames

_HASHED_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".pgm",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
    *ARRAY_SUFFIXES,
    *CLOUD_SUFFIXES,
}
"""Where a folder has any of these, stored hashes cover no others."""


def clip_files(clip: Clip) -> list[Path]:
    """Whatever any model might read as the clip's frames. A `MemoryClip` has no files.

    Galleries store a hash of these, so neither the choice nor the order may change.
    """
    if isinstance(clip, MemoryClip):
        return []
    if clip.files or not clip.path.is_dir():
        return frame_files(clip, "video")
    if found := parts(clip.path):
        return [file for path in sorted(found.values()) for file in clip_files(Clip(path))]
    hashed = files_in(clip.path, lambda file: file.suffix.lower() in _HASHED_SUFFIXES)
    return hashed or files_in(clip.path) or files_in(clip.path, is_bag)


def clip_kind(clip: Clip) -> Kind:
    """Whether the clip is colour or depth, by the name of the recipe that reads it.

    One that holds both is depth if its depth camera is described.

    Raises:
        InputError: If it is missing, holds no frames or cannot be opened.
    """
    if isinstance(clip, MemoryClip):
        is_depth = any(each.itemsize > 1 and each.shape[2:] in ((), (1,)) for each in clip.frames)
        return "depth" if is_depth else "video"
    firsts = {scene_files(clip, "video")[0], scene_files(clip, "depth")[0]}
    kinds = {kind for file in firsts for kind in _kinds(file, clip.member)}
    if len(kinds) == 1:
        return kinds.pop()
    first = scene_files(clip, "depth")[0]
    is_azure = first.suffix.lower() == ".mkv" and read_calibration(first)
    return "depth" if clip.sensor or camera_file(clip) or is_azure else "video"


def frame_size(clip: Clip) -> tuple[int, int]:
    """The height and width of the clip's first frame."""
    clip = replace(clip, track=Track(0, (0,), ((0, 0, 1, 1),)))  # A scene may be of any length.
    if clip_kind(clip) == "video":
        shape = next(read_frames(clip)).shape
    else:
        with open_recording(clip) as recording:
            shape = next(recording.read([0]))[0].depth.shape
    return shape[0], shape[1]


def _kinds(file: Path, member: str | None) -> set[Kind]:
    """What one file may be. Grey bytes may be either: a night's footage, or depth saved wrongly."""
    if is_cloud(file) or is_bag(file) or file.suffix.lower() == ".oni":
        return {"depth"}
    if is_array(file):
        with decoding(file), list_arrays(file, member) as arrays:
            pictures = (each for each in arrays.values() if each.is_colour or each.is_depth)
            return {"video" if each.is_colour else "depth" for each in pictures} or {"depth"}
    if not is_frame(file):
        return video_kinds(file)
    with open_picture(file) as image:
        if image.mode == "L":
            return {"video", "depth"}
        return {"depth" if is_deep(image) else "video"}
