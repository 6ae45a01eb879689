"""Telling a folder's depth frames from the masks and floor planes that lie beside them."""

from dataclasses import dataclass
from pathlib import Path

from data_pipelines.depth.camera import camera_file
from data_pipelines.errors import InputError
from data_pipelines.frames import (
    MASK_FOLDER,
    entries,
    files_in,
    frame_files,
    is_frame,
    part,
    role,
    scene_files,
)
from data_pipelines.media.pictures import is_picture
from data_pipelines.records import Clip


@dataclass(frozen=True)
class ClipFiles:
    """A depth clip's frames or its one array file, each frame's mask, and any floor planes."""

    depth: list[Path]
    masks: list[Path]
    floors: list[Path]


def find_files(clip: Clip, is_scene: bool = False) -> ClipFiles:
    """Every file that belongs to the clip, but for its `camera.json`.

    A folder that `is_scene` may hold any number of frames.
    """
    depth = (scene_files if is_scene else frame_files)(clip, "depth")
    folder = depth[0].parent
    frames = [role(file)[0] for file in depth]
    if not is_frame(depth[0]) and depth == [part(clip, "depth").path]:
        return ClipFiles(depth, [], [])
    masks, floors = {}, {}
    if role(depth[0])[1] or clip.path.is_dir():
        for file in sorted(entries(folder)):
            frame, use = role(file)
            if use in ("mask", "usermap") and is_picture(file):
                masks[frame] = file
            elif use == "groundcoeff" and file.suffix.lower() == ".txt":
                floors[frame] = file
    if apart := next(filter(Path.is_dir, (folder / MASK_FOLDER, clip.path / MASK_FOLDER)), None):
        masks = {role(file)[0]: file for file in files_in(apart, is_picture)}
    for file, frame in zip(depth, frames, strict=True):
        if masks and frame not in masks:
            raise InputError(
                f"{file} has no mask, though there are masks beside it. Add one with the same "
                "name (all black if nobody is there), or remove the frame."
            )
    return ClipFiles(
        depth,
        [masks[frame] for frame in frames if masks],
        [floors[frame] for frame in frames if frame in floors],
    )


def depth_sources(clip: Clip, is_scene: bool = False) -> list[Path]:
    """All of `find_files`, and the `camera.json`."""
    files = find_files(clip, is_scene)
    return [each for each in (*files.depth, *files.masks, *files.floors, camera_file(clip)) if each]
