"""Folders of `[split/]person/[camera/]clip`."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from data_pipelines.datasets.layouts.base import Layout, entries, subfolders
from data_pipelines.datasets.layouts.manifest import SPLITS
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.depth.reading.sidecars import MASK_FOLDER
from data_pipelines.frames import ARRAY_SUFFIXES, FRAME_SUFFIXES
from data_pipelines.records import Clip, Split, Tracklet, label

logger = logging.getLogger(__name__)

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)


class Tree(Layout):
    """A clip is a video, an array file or a folder of frames, which may be the person's own."""

    protocol = Protocol("folders")

    def is_present(self) -> bool:
        return self.root.is_dir()

    def read(self, fold: int) -> Iterator[Tracklet]:
        folders = subfolders(self.root)
        if not all(folder.name.casefold() in SPLITS for folder in folders):
            yield from self._people(self.root, None)
            return
        for folder in folders:
            yield from self._people(folder, SPLITS[folder.name.casefold()])

    def _people(self, parent: Path, split: Split | None) -> Iterator[Tracklet]:
        for folder in subfolders(parent):
            path = None
            for path in _clips_in(folder):
                cameras = path.relative_to(folder).parts[:-1]
                if len(cameras) > 1:
                    self.faults.append(
                        f"{path} is deeper than person/camera/clip. Give the folder that "
                        "directly holds the people, or write a manifest."
                    )
                    break
                camera = label(cameras[0]) if cameras else None
                yield Tracklet(Clip(path), label(folder.name), camera, split)
            if not path:
                logger.warning("%s holds no clips, so it is not counted as a person.", folder)


def _clips_in(folder: Path) -> Iterator[Path]:
    """The clips at or below `folder`.

    Whichever it holds more of decides whether it is one clip's frames or a set of clips, so
    that neither a portrait beside the clips nor an array beside the frames misleads.
    """
    frames, others = 0, []
    for path in entries(folder):
        if path.suffix.lower() in FRAME_SUFFIXES or _is_one_depth_map(path):
            frames += 1
        elif path.suffix.lower() in VIDEO_SUFFIXES | ARRAY_SUFFIXES or _may_hold_clips(path):
            others.append(path)
    if frames > len(others):
        yield folder
        return
    for path in others:
        yield from _clips_in(path) if path.is_dir() else [path]


def _is_one_depth_map(path: Path) -> bool:
    """An `.npy` file may be a frame or a whole clip, and only its header tells."""
    if path.suffix.lower() != ".npy":
        return False
    try:
        return np.lib.format.open_memmap(path, mode="r").squeeze().ndim == 2
    except ValueError:
        return False  # Preparation will say what is wrong with it.


def _may_hold_clips(path: Path) -> bool:
    return path.is_dir() and path.name != MASK_FOLDER
