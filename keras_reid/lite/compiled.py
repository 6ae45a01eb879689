"""LiteRT files that are made once on each machine, and run from any thread."""

import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import platformdirs

from data_pipelines.downloads import verified, weights_file, weights_folder
from data_pipelines.errors import InputError
from data_pipelines.parallel import CORES
from data_pipelines.quiet import open_interpreter
from data_pipelines.storage import private_folder, scratch_folder

logger = logging.getLogger(__name__)

_FORMAT = 1
"""It rises whenever the same weights would be compiled into another file."""


def thread_budget() -> int:
    """Every core, or `OMP_NUM_THREADS` of them, which Ray sets for each task."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked) or CORES, CORES) if asked.isdecimal() else CORES


class Compiled:
    """A network on LiteRT, with an interpreter for each thread that is using it.

    Args:
        name: Tells it from every other network and set of weights.
        compiler: A module and its arguments, which writes the file that is named after them.
        weights: What that would download.
        threads: How many share one call's work.
    """

    def __init__(
        self, name: str, compiler: Sequence[str], weights: Sequence[str], threads: int = 1
    ) -> None:
        self.file = _find(f"{name}-{_FORMAT}", compiler, weights)
        self._threads = threads
        self._idle: list[dict[str, Any]] = []

    def __call__(self, step: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Runs one of the steps that were converted."""
        try:
            runners = self._idle.pop()
        except IndexError:
            runners = self._load()
        outputs = runners[step](**inputs)
        self._idle.append(runners)
        return outputs

    def _load(self) -> dict[str, Any]:
        interpreter = open_interpreter(self.file, self._threads)
        return {x: interpreter.get_signature_runner(x) for x in interpreter.get_signature_list()}


def _find(name: str, compiler: Sequence[str], weights: Sequence[str]) -> Path:
    """The file `<name>.<its SHA-256>.tflite`: beside the weights, unless those are read-only."""
    folders = private_folder(weights_folder()), platformdirs.user_cache_path("keras-reid")

    def existing() -> Path | None:
        return next((file for x in folders for file in x.glob(f"{name}.*.tflite")), None)

    if not (file := existing()):
        for source in weights:
            weights_file(source)
        folder = folders[0] if os.access(folders[0], os.W_OK) else private_folder(folders[1])
        with filelock.FileLock(folder / ".compiling"):
            file = existing() or _compile(name, compiler, folder)
    return verified(file, file.suffixes[-2][1:])


def _compile(name: str, compiler: Sequence[str], folder: Path) -> Path:
    """In another process, which takes TensorFlow and the converter's memory away with it."""
    logger.info("Compiling %s for this machine. That happens once, in under a minute.", name)
    with scratch_folder(folder) as scratch:
        draft = scratch / "draft"
        command = [sys.executable, "-P", "-m", *compiler, str(draft)]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2]
            raise InputError(
                f"Cannot compile {name} ({cause}). That needs TensorFlow and 4 GB of memory. Or "
                f"copy {name}.*.tflite from another machine's weights folder into {folder}."
            )
        digest = hashlib.sha256(draft.read_bytes()).hexdigest()
        return draft.replace(folder / f"{name}.{digest}.tflite")
