"""Telling depth that was coloured for display from a photograph.

A photograph's colours fill a volume. Coloured depth has one number a pixel, so its colours lie
along one palette's curve.
"""

from functools import cache

import cv2
import numpy as np

_PALETTES = ("JET", "TURBO", "HSV", "RAINBOW", "VIRIDIS", "PLASMA", "INFERNO", "MAGMA")
_REALSENSE = [(0, 0, 255), (0, 255, 255), (255, 255, 0), (255, 0, 0), (50, 0, 0)]
_LEVELS = 128
_SAMPLES = 24  # Along each side.
_DARK = 48  # Black means "no reading", and every photograph has some.
_TOLERANCE = 20  # Of compression.
_SHARE = 0.9
_STRETCHES = 32
_LEAST_STRETCHES = 6


def is_false_colour(frame: np.ndarray, is_suspect: bool = False) -> bool:
    """Whether an RGB frame's colours follow a palette for depth, and run some way along it.

    A few flat colours may lie on a palette by chance, so they count only if the frame
    `is_suspect`, for its name or its camera.
    """
    steps = (max(side // _SAMPLES, 1) for side in frame.shape[:2])
    pixels = frame[tuple(slice(None, None, step) for step in steps)].reshape(-1, 3)
    pixels = pixels[pixels.max(axis=1) > _DARK].astype(np.float32)
    # No palette comes near grey, which ends the matter for most photographs.
    if len(pixels) < _SAMPLES or np.mean(np.ptp(pixels, axis=1) > _TOLERANCE) < _SHARE:
        return False
    for palette in _palettes():
        squares = (pixels**2).sum(axis=1)[:, None] - 2 * pixels @ palette.T + (palette**2).sum(1)
        near = squares.min(axis=1) < _TOLERANCE**2
        if near.mean() >= _SHARE:
            counts = np.bincount(squares[near].argmin(axis=1) * _STRETCHES // _LEVELS)
            stretches = np.count_nonzero(counts > len(pixels) / 100)
            changes_hue = np.median(np.ptp(pixels[near], axis=0)) > _DARK
            if (is_suspect and stretches > 1) or (changes_hue and stretches >= _LEAST_STRETCHES):
                return True
    return False


@cache
def _palettes() -> np.ndarray:
    """(palettes, levels, 3), each also with red and blue swapped, as OpenCV's users often save."""
    ramp = np.linspace(0, 255, _LEVELS).astype(np.uint8)[None]
    palettes = [cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name}"))[0] for name in _PALETTES]
    stops = np.linspace(0, 255, len(_REALSENSE))
    palettes.append(np.stack([np.interp(ramp[0], stops, c) for c in np.array(_REALSENSE).T], 1))
    return np.array([*palettes, *(palette[:, ::-1] for palette in palettes)], np.float32)
