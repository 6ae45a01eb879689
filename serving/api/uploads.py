"""Turning a request's files into clips, in a private folder that goes when it is answered."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from fastapi import UploadFile

from data_pipelines.contents import clip_kind
from data_pipelines.depth.camera import CAMERA_FILE, camera_file
from data_pipelines.errors import InputError, LimitError
from data_pipelines.records import Clip
from keras_reid.embedding.clips import track_clips
from keras_reid.tracking.subjects import Opener, pick_subjects
from serving.api.forms import ClipsForm

MAX_CLIPS = 64
"""Files in the `clip` field of one request."""

_MAX_NAME_BYTES = 200


class Uploads:
    """One request's files. A file's name gives its format and its order, and never its place."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbers = itertools.count()

    def clips(self, form: ClipsForm, opener: Opener) -> list[Clip]:
        """A clip for each `clip`, then one for all of `frame`; or one for each of their tracks.

        `track` without `tracks` picks among the people whom the model of `opener` follows.
        """
        if len(form.clip) > MAX_CLIPS:
            raise LimitError(f"A request has at most {MAX_CLIPS} clips. Send frames as 'frame'.")
        beside = [self._save([file]) for file in form.clip if _is_json(file)]
        groups = [[file] for file in form.clip if not _is_json(file)] + [form.frame]
        clips = [self.clip(files, form.sensor, beside) for files in groups if files]
        if not clips:
            raise InputError("There is no clip. Upload files as 'clip', or frames as 'frame'.")
        if not form.tracks:
            is_about_file = form.first_frame is not None or form.person_class
            if form.track and len(clips) == 1 and not is_about_file:
                return pick_subjects(clips[0], form.track, opener)
            if form.track or is_about_file:
                raise InputError("Fields about a tracker's output need it. Upload it as 'tracks'.")
            return clips
        if len(clips) > 1:
            raise InputError(f"'tracks' describes one video (received {len(clips)} clips).")
        tracks = self._save(form.tracks)
        return track_clips(clips[0], tracks, form.track, form.first_frame, form.person_class)

    def clip(
        self, files: list[UploadFile], sensor: str | None, beside: Iterable[Path] = ()
    ) -> Clip:
        """The clip that is one file, or the folder of several."""
        clip = Clip(self._save(files), sensor=sensor)
        folder = clip.path if clip.path.is_dir() else clip.path.parent
        for path in beside:
            if not (folder / path.name).exists():
                (folder / path.name).hardlink_to(path)
        camera = camera_file(clip)
        # The search for a camera goes upwards, and must not end at one of the server's own.
        if camera and camera.parent != folder and clip_kind(clip) == "depth":
            raise InputError(f"{clip} is depth. Upload its {CAMERA_FILE} too, or give 'sensor'.")
        return clip

    def public(self, value: Any) -> Any:
        """A message or an answer, with files named as their sender named them."""
        if isinstance(value, dict):
            return {key: self.public(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.public(each) for each in value]
        if not isinstance(value, str):
            return value
        folder = re.escape(f"{self._folder}{os.sep}") + r"\d+"
        return re.sub(folder, "frames", re.sub(folder + re.escape(os.sep), "", value))

    def _save(self, files: list[UploadFile]) -> Path:
        """Writes files into a new folder. Returns the only one that is not JSON, or the folder."""
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        for file in files:
            try:
                with (folder / _name(file)).open("xb") as copy:
                    shutil.copyfileobj(file.file, copy)
            except FileExistsError:
                raise InputError(f"Two files are called {_name(file)}. Number them.") from None
        main = [file for file in files if not _is_json(file)] or files
        return folder / _name(main[0]) if len(main) == 1 else folder


def _name(file: UploadFile) -> str:
    name = PureWindowsPath(file.filename or "").name or "clip"
    if name == ".." or "\0" in name or len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"{name!r:.80} is not a file's name. Send a short, plain one.")
    return name


def _is_json(file: UploadFile) -> bool:
    return _name(file).lower().endswith(".json")
