"""Why a clip seems to show nobody: it is read in other ways, until someone appears."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from data_pipelines.depth.camera import CAMERA_FILE
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import SURE
from data_pipelines.depth.scene import STEEP, survey
from data_pipelines.depth.units import DISTANCES, UNITS, typical_value

_ROLLS = (180, 90, -90, 45, -45)
_ADULTS = (1.5, 2.0)  # Metres.
_NO_DISPARITY = 2047  # What a Kinect v1's 11 bits hold where it has no reading.
_DISPARITIES = (250, 1090)  # From nearer than it can see, to infinity.


def find_misreading(frames: Sequence[Frame], tilt: float | None) -> str | None:
    """The cause and the fix, if some `frames` are wrongly described."""
    return _wrong_encoding(frames[0]) or _wrong_unit(frames, tilt) or _wrong_roll(frames, tilt)


def stature(frames: Iterable[Frame], tilt: float | None) -> float | None:
    """How tall the person in some frames is, if one is surely seen from the side.

    From overhead, neither a roll nor a person's size is plain enough to overrule the user.
    """
    head = survey(dict(enumerate(frames)), {}, tilt).likeliest
    return float(head.crown[1]) if head and head.odds > SURE and head.floor.tilt < STEEP else None


def _wrong_encoding(frame: Frame) -> str | None:
    if frame.depth.dtype.kind not in "ui":
        return None
    values = frame.depth.astype(np.uint16)
    swapped = values.byteswap()
    is_swapped = swapped.max() > 255 and _roughness(swapped) < _roughness(values) / 2
    faults = []
    if is_swapped:
        values = swapped
        faults.append(
            "its values have their two bytes swapped, as in the little-endian PGM files of "
            "libfreenect. Swap them back (NumPy's byteswap), and save the frames as 16-bit PNG"
        )
    readings = values[(values > 0) & (values != _NO_DISPARITY)]
    if readings.size and _DISPARITIES[0] < readings.min() <= readings.max() < _DISPARITIES[1]:
        metres = 1 / (3.331 - 0.003071 * values.clip(max=_DISPARITIES[1] - 10))
        converted = replace(frame, depth=metres * (values > 0), scale=1.0)
        if (values == _NO_DISPARITY).any() or stature([converted], None):
            faults.append(
                "its values are a Kinect v1's raw 11-bit disparity, which is not a distance. "
                "Record with FREENECT_DEPTH_MM, or convert them to millimetres"
            )
    return ". Also, ".join(faults) or None


def _roughness(values: np.ndarray) -> float:
    return float(np.log1p(abs(np.diff(values.astype(np.float32), axis=1))).sum())


def _wrong_unit(frames: Sequence[Frame], tilt: float | None) -> str | None:
    typical, scale = typical_value(frames) or 0, frames[0].scale
    heights = {
        unit: height
        for unit in UNITS
        # A unit that is nearly the stated one would have shown the person already.
        if DISTANCES[0] < typical * unit < DISTANCES[1] and abs(math.log(unit / scale)) > 0.3
        if (height := stature((replace(frame, scale=unit) for frame in frames), tilt))
    }
    offers = [
        f"{unit:g} for {UNITS[unit]}, which makes the person {heights[unit]:.1f} m tall"
        for unit in sorted(heights, key=lambda unit: not _ADULTS[0] < heights[unit] < _ADULTS[1])
    ]
    if not offers:
        return None
    return (
        f"with a depth_scale of {scale:g}, nobody in it is of a human size, so the units are "
        f"wrong. Set depth_scale in {CAMERA_FILE} to the camera's metres per unit: "
        + "; or ".join(offers)
    )


def _wrong_roll(frames: Sequence[Frame], tilt: float | None) -> str | None:
    for roll in _ROLLS:
        if stature((frame.rolled(roll) for frame in frames), tilt):
            return (
                f"the camera was rolled {'upside down' if roll == 180 else 'to one side'}, or the "
                f'person is not upright. If it was, add about {roll} to "roll" in {CAMERA_FILE}: '
                "the degrees anticlockwise that stand the picture upright"
            )
    return None
