"""Decoding one image with its values untouched."""

from pathlib import Path

import cv2
import numpy as np

from data_pipelines.depth.reading.png import decode_plain_png
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.limits import MAX_FRAME_PIXELS, check_frame_size
from data_pipelines.media.pictures import open_picture


def read_image(file: Path) -> np.ndarray:
    """A (height, width) or (height, width, channels) array, in the file's own type."""
    with decoding(file):
        if file.suffix.lower() == ".npy":
            array = np.load(file, mmap_mode="r")
            check_frame_size(file, array.shape[0], array.size // array.shape[0])
            return np.array(array).squeeze()
        if file.suffix.lower() == ".png" and (image := _read_plain_png(file)) is not None:
            return image
        # Pillow reads only the header here: it would rescale a PGM whose maximum is not 65535.
        with open_picture(file) as header:
            check_frame_size(file, header.height, header.width)
            if getattr(header, "is_animated", False):
                raise InputError(f"{file} holds several frames. Save each as its own file.")
            if header.format in ("HEIF", "AVIF"):  # Photos, which OpenCV does not decode.
                return np.asarray(header)
        image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise ValueError("its pixels do not decode")
    return image


def _read_plain_png(file: Path) -> np.ndarray | None:
    is_small = file.is_file() and file.stat().st_size < 4 * MAX_FRAME_PIXELS
    return decode_plain_png(file.read_bytes()) if is_small else None


def read_mask(file: Path) -> np.ndarray:
    """Which pixels are not black."""
    image = read_image(file)
    return (image[..., :3].max(axis=2) if image.ndim == 3 else image) > 0
