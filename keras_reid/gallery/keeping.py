"""Storing a clip's own bytes in the gallery, where it has no lasting files."""

import io
import os
import zipfile
from dataclasses import replace
from pathlib import Path

from data_pipelines.contents import clip_files
from data_pipelines.faults import decoding
from data_pipelines.limits import check_array_size
from data_pipelines.memory import MemoryClip
from data_pipelines.preparation import Preparation
from data_pipelines.records import Clip


def pack(clip: Clip, preparation: Preparation) -> tuple[Clip, bytes]:
    """A ZIP of all that a clip is read from, and the clip by its paths inside that."""
    if isinstance(clip, MemoryClip):
        return Clip(clip.path), clip.to_bytes()
    sources = (*clip_files(clip), *map(Path, preparation.sources(clip)))
    files = {Path(os.path.normpath(each.absolute())) for each in sources}
    check_array_size(clip, sum(file.stat().st_size for file in files))
    root = os.path.commonpath([Path(os.path.normpath(x)).parent for x in (clip.path, *files)])

    def inside(path: Path) -> Path:
        return Path(os.path.relpath(path, root))

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", strict_timestamps=False) as archive:
        for file in sorted(files):
            archive.write(file, inside(file))
    kept = replace(clip, path=inside(clip.path), files=tuple(map(inside, clip.files)))
    return kept, content.getvalue()


def unpack(clip: Clip, content: bytes, folder: Path) -> Clip:
    """The inverse of `pack`, which writes any files into `folder`."""
    if clip.path == MemoryClip.path:
        return MemoryClip.from_bytes(content, clip)
    with decoding(clip), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_array_size(clip, sum(entry.file_size for entry in archive.infolist()))
        archive.extractall(folder)
    return replace(clip, path=folder / clip.path, files=tuple(folder / each for each in clip.files))
