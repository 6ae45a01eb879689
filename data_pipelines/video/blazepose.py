"""Keypoints from MediaPipe's BlazePose (Bazarevsky et al., 2020), run with LiteRT."""

import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from data_pipelines.errors import InputError
from data_pipelines.records import Box
from data_pipelines.storage import atomic_path, private_folder
from data_pipelines.video.cropping import crop

logger = logging.getLogger(__name__)

MODEL_VARIABLE = "KERAS_REID_POSE_MODEL"
MODEL_NAME = "pose_landmark_full.tflite"
MODEL_SHA256 = "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"

_PACKAGE = "mediapipe==0.10.21"
_MEMBER = f"mediapipe/modules/pose_landmark/{MODEL_NAME}"
_SIDE = 256
_MARGIN = 1.25
_AS_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]

_fetching = threading.Lock()
_per_thread = threading.local()


def estimate_keypoints(frame: np.ndarray, box: Box) -> np.ndarray:
    """COCO's 17 keypoints of the person in a box: (17, 3), x and y in pixels and a confidence.

    The box takes the place of MediaPipe's detector: it is centred on a black square.
    """
    left, top, width, height = box
    side = _MARGIN * max(width, height)
    rows, columns = (max(round(_SIDE * length / side), 1) for length in (height, width))
    y, x = (_SIDE - rows) // 2, (_SIDE - columns) // 2
    square = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    if (person := crop(frame, box, rows, columns)) is not None:
        square[y : y + rows, x : x + columns] = person

    landmarks = _landmarks(square)[_AS_COCO]
    places = (landmarks[:, :2] - (x, y)) * (width / columns, height / rows) + (left, top)
    return np.column_stack([places, (1 + np.tanh(landmarks[:, 3] / 2)) / 2])


def model_file() -> Path:
    """The model named by `$KERAS_REID_POSE_MODEL`, or else a copy that is fetched once."""
    if named := os.environ.get(MODEL_VARIABLE):
        return Path(named).expanduser()
    path = platformdirs.user_cache_path("keras-reid") / "weights" / MODEL_NAME
    with _fetching:
        if not path.exists():
            _fetch(path)
    return path


def _landmarks(square: np.ndarray) -> np.ndarray:
    if not hasattr(_per_thread, "interpreter"):
        _per_thread.interpreter = _load(model_file())
    interpreter = _per_thread.interpreter
    (image,) = interpreter.get_input_details()
    interpreter.set_tensor(image["index"], square[None] / np.float32(255))
    interpreter.invoke()
    output = next(each for each in interpreter.get_output_details() if each["name"] == "Identity")
    return interpreter.get_tensor(output["index"]).reshape(-1, 5)


def _load(path: Path) -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        raise InputError("BlazePose needs LiteRT. Run: pip install ai-edge-litert") from None
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Set {MODEL_VARIABLE} to {MODEL_NAME}."
        ) from None
    if hashlib.sha256(content).hexdigest() != MODEL_SHA256:
        raise InputError(
            f"{path} is not the {MODEL_NAME} of {_PACKAGE}: its SHA-256 differs. Replace it."
        )
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


def _fetch(path: Path) -> None:
    """Takes the model out of its makers' wheel, which is never installed or imported."""
    logger.info("Fetching BlazePose from the %s wheel (36 MB).", _PACKAGE)
    # pip knows the user's index, proxy and certificates. Every platform's wheel holds the model.
    command = [
        sys.executable,
        "-m",
        "pip",
        "download",
        _PACKAGE,
        "--no-deps",
        "--only-binary=:all:",
    ]
    command += ["--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run([*command, "--dest", folder], capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2]
            raise InputError(
                f"Cannot fetch BlazePose with pip ({cause}). Unzip {_MEMBER} from any wheel of "
                f"{_PACKAGE} and set {MODEL_VARIABLE} to its path."
            )
        private_folder(path.parent)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel, atomic_path(path) as draft:
            draft.write_bytes(wheel.read(_MEMBER))
