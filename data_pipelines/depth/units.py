"""Noticing that depth is not in the units that its camera file states."""

from collections.abc import Sequence

import numpy as np

from data_pipelines.depth.camera import CAMERA_FILE
from data_pipelines.depth.frame import Frame
from data_pipelines.errors import InputError

LARGEST_PERSON = 3.0
"""Metres along any axis. A tall adult with raised arms spans 2.6."""

DISTANCES = (0.4, 10.0)
"""Metres. A typical reading of any depth camera is between these."""

UNITS = {
    1.0: "metres",
    0.01: "centimetres",
    0.001: "millimetres",
    0.00025: "quarters of a millimetre (RealSense L515)",
    0.0002: "fifths of a millimetre",
    0.000125: "millimetres shifted by the Kinect SDK's three player bits",
    0.0001: "tenths of a millimetre",
}


def typical_value(frames: Sequence[Frame]) -> float | None:
    """The frames' median reading in their own units, if they have any."""
    values = np.concatenate([frame.depth.ravel() for frame in frames])
    values = values[(values > 0) & np.isfinite(values)]
    # Some cameras fill unknown pixels with one large value.
    values = values[values < values.max(initial=0)]
    return float(np.median(values)) if values.size else None


def out_of_range(frames: Sequence[Frame]) -> str | None:
    """The fault, if the frames' typical reading is outside the range of any depth camera."""
    typical, scale = typical_value(frames), frames[0].scale
    if typical is None or DISTANCES[0] < typical * scale < DISTANCES[1]:
        return None
    likely = [f"{unit:g} for {name}" for unit, name in UNITS.items() if 1 < typical * unit < 6]
    return (
        f"with a depth_scale of {scale:g}, the scene is {typical * scale:.3g} m away "
        f"(a typical value is {typical:g}), so the units are wrong. Set depth_scale in "
        f"{CAMERA_FILE} to the metres per unit{': ' if likely else ''}{', or '.join(likely)}"
    )


def too_large(source: object, size: float) -> InputError:
    """The error for a clip whose person is `size` metres across."""
    return InputError(
        f"{source}: the person would be {size:.1f} m tall or wide. Most likely depth_scale in "
        f"{CAMERA_FILE} is too large, or fx and fy are for a smaller picture. If the background "
        "was only partly removed, give masks."
    )
