"""What tracking expects of a person detector, and the one that is used by default."""

import logging
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from data_pipelines.downloads import PINNED, weights_file, weights_folder
from data_pipelines.errors import InputError
from data_pipelines.parallel import CORES
from data_pipelines.storage import private_folder

logger = logging.getLogger(__name__)

Detector = Callable[[np.ndarray], np.ndarray]
"""Finds the people in an RGB picture.

It gives (people, 5): left, top, width and height in pixels, and the chance that it is a person.
"""

SURE = 0.5
"""The chance from which a detection is taken for a person without other evidence."""

WEIGHTS = "facebook/detr-resnet-50"

_LEAST = 0.1
_NOBODY = 10
"""DETR's training counted "no object" a tenth, so it overstates the odds of a person tenfold."""

_FORMAT = 1
"""Of the compiled file. It rises whenever `compiling` would write another."""

_idle: list[Any] = []
"""Interpreters that no thread is using."""


def find_people(picture: np.ndarray) -> np.ndarray:
    """DETR on a picture as it is. It is fetched and compiled on first use."""
    try:
        interpreter = _idle.pop()
    except IndexError:
        interpreter = _load()
    (pixels,), (objects,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.resize_tensor_input(pixels["index"], (1, *picture.shape))
    interpreter.allocate_tensors()
    interpreter.set_tensor(pixels["index"], picture[None])
    interpreter.invoke()
    (rows,) = interpreter.get_tensor(objects["index"])
    _idle.append(interpreter)
    rows[:, :2] -= rows[:, 2:4] / 2
    rows[:, 4] /= rows[:, 4] + _NOBODY * (1 - rows[:, 4])
    return rows[rows[:, 4] >= _LEAST] * (*2 * picture.shape[1::-1], 1)


def _load() -> Any:
    from ai_edge_litert.interpreter import Interpreter

    file = _compiled()
    try:
        return Interpreter(str(file), num_threads=CORES)
    except ValueError:
        raise InputError(f"{file} is damaged. Delete it, and it will be made again.") from None


def _compiled() -> Path:
    """Another process compiles it, since the converter never gives its memory back."""
    file = weights_folder() / f"detr-{PINNED[WEIGHTS][1][:12]}-{_FORMAT}.tflite"
    if file.exists():
        return file
    with filelock.FileLock(private_folder(file.parent) / ".compiling"):
        if not file.exists():
            weights_file(WEIGHTS)
            logger.info("Compiling the person detector. This happens once, in about half a minute.")
            command = [sys.executable, "-P", "-m", "keras_reid.detection.compiling", str(file)]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                cause = result.stderr.strip().rpartition("\n")[2]
                raise InputError(
                    f"Cannot compile the person detector ({cause}). It needs 4 GB of memory, "
                    f"once. Or copy {file.name} from another machine into {file.parent}."
                )
    return file
