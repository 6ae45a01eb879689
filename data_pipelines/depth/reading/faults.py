"""The ways in which a file can fail to be depth."""

import numpy as np

from data_pipelines.errors import InputError


def check_is_depth(source: object, shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuses a frame that is only a picture of depth."""
    if len(shape) > 2:
        fault = f"has {shape[2]} channels, so it is a colour picture or colourised depth"
    elif dtype.itemsize == 1:
        fault = "is 8-bit, so it was probably scaled for display and has lost its distances"
    else:
        return
    raise InputError(
        f"{source} {fault}. Export the camera's raw depth, as one channel of 16-bit integers or "
        "floats. For colour clips, use a video model."
    )
