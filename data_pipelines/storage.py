"""Writing files that are private, and whole or absent."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from data_pipelines.errors import InputError

_STAGING_PREFIX = ".partial-"
_LOCK = ".lock"


def private_folder(path: Path) -> Path:
    """Creates `path`, if it is missing, so that only its owner can enter it."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def atomic_path(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yields a path at which to write a file or folder, then moves the result to `path`.

    A kill or a full disk leaves `path` as it was. Files get `mode`; folders get the same,
    searchable wherever it is readable.
    """
    staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=path.parent))
    try:
        draft = staging / path.name
        yield draft
        for entry in (draft, *draft.rglob("*")):
            if entry.is_dir():
                entry.chmod(mode | (mode & 0o444) >> 2)
            else:
                with entry.open("rb+") as file:
                    os.fsync(file.fileno())
                entry.chmod(mode)
        draft.replace(path)
    finally:
        shutil.rmtree(staging)


def write_text(path: Path, text: str, mode: int = 0o600) -> None:
    """Writes UTF-8 text through `atomic_path`."""
    with atomic_path(path, mode) as draft:
        draft.write_text(text, encoding="utf-8")


def read_json(path: Path) -> Any:
    """The value in a file that we wrote."""
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged. Restore it.") from None


@contextmanager
def hold_folder(marker: Path, kind: str) -> Iterator[None]:
    """Keeps other processes out of the private folder of a `kind` of work, such as a run.

    The folder must be empty, but for the remains of killed writes, unless it holds `marker`.
    """
    folder = marker.parent
    names = (entry.name for entry in folder.iterdir()) if folder.exists() else ()
    is_vacant = all(name == _LOCK or name.startswith(_STAGING_PREFIX) for name in names)
    if not (is_vacant or marker.exists()):
        raise InputError(f"{folder} holds files that are not a {kind}. Choose another --out.")
    private_folder(folder).chmod(0o700)
    try:
        lock = filelock.FileLock(folder / _LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it to end.") from None
    with lock:
        yield
