"""Folders of `[split/]person/[camera/]clip`."""

import logging
from collections.abc import Iterator
from pathlib import Path

from data_pipelines.datasets.layouts.base import Layout, listing, subfolders
from data_pipelines.datasets.layouts.manifest import SPLITS
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.frames import (
    MASK_FOLDER,
    entries,
    is_array,
    is_bag,
    is_frame,
    is_sidecar,
    parts,
)
from data_pipelines.media.arrays import list_arrays
from data_pipelines.media.videos import is_video
from data_pipelines.records import Clip, Split, Tracklet, label, person_name

logger = logging.getLogger(__name__)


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
        loose = (path for path in listing(parent) if path.is_file() and not is_sidecar(path))
        self.skipped += loose
        for folder in subfolders(parent):
            try:
                person, path = person_name(folder.name), None
            except InputError as error:
                self.faults.append(f"{error} Rename that folder.")
                continue
            for path in self._clips_in(folder):
                cameras = path.relative_to(folder).parts[:-1]
                if len(cameras) > 1:
                    self.faults.append(
                        f"{path} is deeper than person/camera/clip. Give the folder that "
                        "directly holds the people, or write a manifest."
                    )
                    break
                camera = label(cameras[0]) if cameras else None
                yield Tracklet(Clip(path), person, camera, split)
            if not path:
                logger.warning("%s holds no clips, so it is not counted as a person.", folder)

    def _clips_in(self, folder: Path) -> Iterator[Path]:
        """The clips at or below `folder`.

        Whichever it holds more of decides whether it is one clip's frames or a set of clips, so
        that neither a portrait beside the clips nor an array beside the frames misleads.
        """
        if len(found := parts(folder)) > 1 and all(map(_is_one_recording, found.values())):
            yield folder
            return
        frames, others = [], []
        for path in listing(folder):
            if path.is_dir():
                others += [path] if path.name != MASK_FOLDER else []
            elif _is_one_frame(path):
                frames.append(path)
            elif not is_sidecar(path):
                is_clip = is_array(path) or is_bag(path) or is_video(path)
                (others if is_clip else self.skipped).append(path)
        if len(frames) > len(others):
            self.skipped += others
            yield folder
            return
        self.skipped += frames
        for path in others:
            yield from self._clips_in(path) if path.is_dir() else [path]


def _is_one_frame(path: Path) -> bool:
    """An `.npy` file may be a frame or a whole clip, and only its header tells."""
    if path.suffix.lower() != ".npy":
        return is_frame(path)
    try:
        with decoding(path), list_arrays(path) as arrays:
            [entry] = arrays.values()
            if entry.is_colour:
                return len(entry.shape) == 3
            return sum(side > 1 for side in entry.shape) == 2
    except InputError:
        return False  # Preparation will say what is wrong with it.


def _is_one_recording(path: Path) -> bool:
    """Not so a camera that is called `depth`, and holds clips."""
    return path.is_file() or any(map(_is_one_frame, entries(path)))
