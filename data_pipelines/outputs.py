"""The one rule for the files that a user asks us to write.

An output replaces only an earlier output of its kind. Anything else needs `force`, and an input
or a gallery is never replaced.
"""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from data_pipelines.errors import InputError
from data_pipelines.frames import is_frame
from data_pipelines.records import Clip
from data_pipelines.storage import atomic_path

Inputs = Iterable[Clip | str | PathLike[str]]
"""The clips, files and folders that a command reads."""

_SQLITE = b"SQLite format 3\0"
_END_BYTES = 2**16


@dataclass(frozen=True)
class Output:
    """A kind of file that a command writes.

    Attributes:
        name: What to call it in a message.
        suffixes: What its name may end in, if that matters.
        mark: A pattern that every such file, and no other, holds near its start or its end.
            Without one, no file is taken for an earlier output.
    """

    name: str
    suffixes: tuple[str, ...] = ()
    mark: bytes | None = None

    def check(self, path: str | PathLike[str], inputs: Inputs = (), force: bool = False) -> None:
        """Refuses what `writing` would, so that it can be refused before the work."""
        path = Path(path)
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            raise InputError(f"Cannot write {path}. Name a {' or '.join(self.suffixes)} file.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        if fault := self._fault(path, list(inputs), force):
            raise InputError(f"{path} {fault}.")

    @contextmanager
    def writing(
        self, path: str | PathLike[str], inputs: Inputs = (), force: bool = False
    ) -> Iterator[Path]:
        """Yields a path at which to write, and then moves the owner-only result to `path`."""
        inputs = list(inputs)
        self.check(path, inputs, force)
        with atomic_path(Path(path)) as draft:
            yield draft
            self.check(path, inputs, force)  # The work may have taken hours.

    def _fault(self, path: Path, inputs: Inputs, force: bool) -> str | None:
        other = f"Choose another file for the {self.name}"
        clips = [each for each in inputs if isinstance(each, Clip)]
        folders = (_identity(clip.path) for clip in clips if not clip.files)
        if is_frame(path) and _identity(path.parent) in folders:
            return f"would become a frame of the clip in its folder. {other}"
        if os.path.lexists(path) and not path.is_file():
            return f"is a folder, a device or a broken link. {other}"
        ends = _ends(path) if path.exists() else b""
        if ends.startswith(_SQLITE):
            return f"is a gallery or another database, which is never replaced. {other}"
        is_free = not ends or bool(self.mark and re.search(self.mark, ends, re.DOTALL))
        sources = {Path(each) for each in inputs if not isinstance(each, Clip)}
        sources.update(file for clip in clips for file in clip.files or [clip.path])
        # An earlier report lies in its run's folder without being part of the run.
        places = [path] if is_free else [path, *path.resolve().parents]
        if not {*map(_identity, places)}.isdisjoint(map(_identity, sources)):
            return f"is one of the clips or other inputs, which are never replaced. {other}"
        if not (is_free or force):
            return f"exists, and is not an earlier {self.name}. {other}, or replace it with --force"
        return None


def _identity(path: Path) -> Hashable:
    """Equal for all the names of one file or folder."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino


def _ends(path: Path) -> bytes:
    """A file's first and last bytes."""
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, len(start)))
        return start + file.read()
