"""Compiled networks, each made once on a machine and named `<name>.<its SHA-256>.<suffix>`."""

import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import filelock
import platformdirs

from data_pipelines.downloads import verified, weights_file, weights_folder
from data_pipelines.errors import InputError
from data_pipelines.storage import cache_folder, private_folder, scratch_folder

logger = logging.getLogger(__name__)

MOST_CACHED = 8
"""Of the user's own models, only so many of the latest stay compiled."""

_FORMAT = 1
"""It rises whenever the same weights would be compiled into another file."""


def kept_file(name: str, suffix: str, compiler: Sequence[str], weights: Sequence[str]) -> Path:
    """One of our networks. It lies beside the weights, unless those are read-only.

    Args:
        name: Tells it from every other network and set of weights.
        suffix: Its kind of file.
        compiler: A module and its arguments, which writes the file that is named after them.
        weights: What that would download.
    """
    folders = private_folder(weights_folder()), platformdirs.user_cache_path("keras-reid")
    if not (file := _existing(name, suffix, *folders)):
        for source in weights:
            weights_file(source)
        folder = folders[0] if os.access(folders[0], os.W_OK) else private_folder(folders[1])
        try:
            file = _compile(name, suffix, compiler, folder)
        except subprocess.CalledProcessError as error:
            cause = error.stderr.strip().rpartition("\n")[2]
            raise InputError(
                f"Cannot compile {name} ({cause}). That needs TensorFlow and 4 GB of memory. Or "
                f"copy {name}-* from another machine's weights folder into {folder}."
            ) from None
    return verified(file, _stated_digest(file))


def cached_file(name: str, suffix: str, compiler: Sequence[str]) -> Path | None:
    """As `kept_file`, for a user's own network. None if it cannot be compiled or cached."""
    try:
        folder = private_folder(cache_folder() / "models")
        file = _existing(name, suffix, folder)
        if file and _digest(file) != _stated_digest(file):
            file.unlink()
            file = None
        file = file or _compile(name, suffix, compiler, folder)
        file.touch()
        by_use = sorted(folder.glob("[!.]*"), key=lambda each: each.stat().st_mtime_ns)
        for stale in by_use[:-MOST_CACHED]:
            stale.unlink(missing_ok=True)
    except (OSError, subprocess.CalledProcessError) as error:
        logger.debug("Cannot compile %s: %s", name, getattr(error, "stderr", error))
        return None
    return file


def _existing(name: str, suffix: str, *folders: Path) -> Path | None:
    return next((file for x in folders for file in x.glob(f"{name}-{_FORMAT}.*.{suffix}")), None)


def _compile(name: str, suffix: str, compiler: Sequence[str], folder: Path) -> Path:
    """In another process, which takes TensorFlow and the converter's memory away with it."""
    with filelock.FileLock(folder / ".compiling"), scratch_folder(folder) as scratch:
        if file := _existing(name, suffix, folder):
            return file
        logger.info("Compiling %s. That happens once, in under a minute.", name.partition("-")[0])
        draft = scratch / f"draft.{suffix}"
        command = [sys.executable, "-P", "-m", *compiler, str(draft)]
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        )
        return draft.replace(folder / f"{name}-{_FORMAT}.{_digest(draft)}.{suffix}")


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _stated_digest(file: Path) -> str:
    return file.suffixes[-2][1:]
