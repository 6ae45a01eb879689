"""Depth as a picture for people to look at."""

from collections.abc import Iterator

import cv2
import numpy as np

from data_pipelines.depth.frame import Frame
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.records import Clip

_ROOM = (0.3, 8.0)  # Metres.
_PAPER = 244


def shade(frame: Frame, near: float, far: float) -> np.ndarray:
    """RGB bytes, lighter the nearer they are. What is not between the two distances is blank."""
    nearness = (far - frame.scale * frame.depth.astype(np.float32)) / (far - near)
    is_shown = (nearness > 0) & (nearness < 1) & (frame.depth > 0)
    levels = np.where(is_shown, 255 * nearness, 0).astype(np.uint8)
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    return np.where(is_shown[..., None], colours, np.uint8(_PAPER))


def shaded_frames(scene: Clip) -> Iterator[np.ndarray]:
    """Every frame of a recording, on one scale of distance."""
    with open_recording(scene, is_scene=True) as recording:
        yield from (shade(frame, *_ROOM) for frame, _ in recording.stream())
