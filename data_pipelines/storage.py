"""Writing files that are private, and whole or absent."""

import json
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from data_pipelines.errors import InputError

_STAGING_PREFIX = ".partial-"
_STAGING_NAME = re.compile(re.escape(_STAGING_PREFIX) + "[a-z0-9_]{8}")
_LOCK = ".lock"


def cache_folder() -> Path:
    """Where what can be made again is kept: `$KERAS_REID_CACHE`, or the user's cache folder."""
    named = os.environ.get("KERAS_REID_CACHE")
    return Path(named or platformdirs.user_cache_path("keras-reid")).expanduser()


def private_folder(path: Path) -> Path:
    """Creates `path`, if it is missing, so that only its owner can enter it."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def atomic_path(path: Path, mode: int = 0o600, tidy: bool = True) -> Iterator[Path]:
    """Yields a path at which to write a file or folder, then moves the result to `path`.

    A kill or a full disk leaves `path` as it was. Files get `mode`; folders get the same,
    searchable wherever it is readable. `tidy` is as for `scratch_folder`.
    """
    with scratch_folder(path.parent, tidy) as staging:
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


@contextmanager
def scratch_folder(parent: Path, tidy: bool = True) -> Iterator[Path]:
    """Yields a private folder in `parent`, which goes afterwards or, after a kill, next time.

    A caller that makes thousands can turn `tidy` off, and call `remove_drafts` once.
    """
    parent.stat()  # The lock would create a missing folder.
    if tidy:
        remove_drafts(parent)
    staging = parent / (_STAGING_PREFIX + secrets.token_hex(4))
    with _holding(staging):
        staging.mkdir(mode=0o700)
        yield staging


def remove_drafts(folder: Path) -> None:
    """Removes what killed writers left in a folder, and nothing that a live one holds."""
    for staging in folder.glob(f"{_STAGING_PREFIX}*"):
        with suppress(OSError):  # It is held, has just gone, or is another user's.
            if _is_staging(staging):
                with _holding(staging):
                    pass


def _is_staging(path: Path) -> bool:
    is_ours = path.lstat().st_mode == stat.S_IFDIR | 0o700 or path.with_suffix(_LOCK).exists()
    return is_ours and bool(_STAGING_NAME.fullmatch(path.name))


@contextmanager
def _holding(staging: Path) -> Iterator[None]:
    """Locks a staging folder, which may not exist yet, and removes it afterwards.

    The system releases the lock of a process that dies, however it dies.
    """
    lock = staging.with_suffix(_LOCK)
    with filelock.FileLock(lock, blocking=False):
        try:
            yield
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            with suppress(OSError):  # Windows keeps a file that is open.
                lock.unlink()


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
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a {kind} is a folder. Choose another --out.")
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
        remove_drafts(folder)
        yield
