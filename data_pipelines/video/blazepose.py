"""Keypoints from MediaPipe's BlazePose (Bazarevsky et al., 2020), run with LiteRT."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from data_pipelines.downloads import verified, wheel_member
from data_pipelines.lite import Interpreters
from data_pipelines.records import Box
from data_pipelines.video.cropping import crop

MODEL_VARIABLE = "KERAS_REID_POSE_MODEL"
MODEL_NAME = "pose_landmark_full.tflite"
MODEL_SHA256 = "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"

_PACKAGE = "mediapipe==0.10.21"
_MEMBER = f"mediapipe/modules/pose_landmark/{MODEL_NAME}"
_SIDE = 256
_MARGIN = 1.25
_AS_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]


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

    found = _network().invoke(square[None] / np.float32(255), output="Identity")
    landmarks = found.reshape(-1, 5)[_AS_COCO]
    places = (landmarks[:, :2] - (x, y)) * (width / columns, height / rows) + (left, top)
    return np.column_stack([places, (1 + np.tanh(landmarks[:, 3] / 2)) / 2])


def model_file() -> Path:
    """The model named by `$KERAS_REID_POSE_MODEL`, or else a copy that is fetched once."""
    if named := os.environ.get(MODEL_VARIABLE):
        return verified(Path(named).expanduser(), MODEL_SHA256)
    return wheel_member(_PACKAGE, _MEMBER, MODEL_SHA256)


@cache
def _network() -> Interpreters:
    return Interpreters(model_file())
