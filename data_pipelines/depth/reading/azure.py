"""Reading the calibration that an Azure Kinect's recorder puts in its `.mkv` files."""

import json
from pathlib import Path
from typing import Any

from data_pipelines.faults import decoding
from data_pipelines.media.videos import depth_attachment

_MODES = {
    (320, 288): (512, 96, 90),
    (640, 576): (1024, 192, 180),
    (512, 512): (512, 0, 0),
    (1024, 1024): (1024, 0, 0),
}
"""For each width and height, the side of the sensor after binning, and where the crop starts."""


def read_calibration(file: Path) -> dict[str, Any]:
    """The depth camera's values, as in a `camera.json`. Empty if the video does not carry them."""
    content, height, width = depth_attachment(file, "calibration.json") or (b"", 0, 0)
    if (width, height) not in _MODES:
        return {}
    side, left, top = _MODES[width, height]
    with decoding(f"The calibration in {file}"):
        cameras = json.loads(content.rstrip(b"\0"))["CalibrationInformation"]["Cameras"]
        depth = {each["Location"]: each for each in cameras}["CALIBRATION_CameraLocationD0"]
        cx, cy, fx, fy, *radial, _, _, p2, p1 = map(float, depth["Intrinsics"]["ModelParameters"])
    # They are shares of the sensor, measured from the corner of its first pixel.
    return {
        "width": width,
        "height": height,
        "fx": fx * side,
        "fy": fy * side,
        "cx": cx * side - left - 0.5,
        "cy": cy * side - top - 0.5,
        "distortion": (*radial[:2], p1, p2, *radial[2:]),
        "depth_scale": 0.001,
    }
