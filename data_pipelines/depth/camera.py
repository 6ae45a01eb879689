"""A depth camera's intrinsics, and where they come from."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.frames import part
from data_pipelines.limits import check_text_size
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip
from data_pipelines.settings import Settings

CAMERA_FILE = "camera.json"

NAMED_CAMERAS = {
    name: {"width": width, "height": height, "fx": focal, "fy": focal, "cx": cx, "cy": cy}
    for name, (width, height, focal, cx, cy) in {
        "kinect-v1": (640, 480, 575.8, 319.5, 239.5),
        "kinect-v2": (512, 424, 365.5, 255.5, 211.5),
        "azure-kinect": (640, 576, 504.5, 319.5, 335.0),
        "azure-kinect-wide": (1024, 1024, 504.5, 511.5, 511.5),
        "realsense-d415": (1280, 720, 940.0, 639.5, 359.5),
        "realsense-d435": (848, 480, 425.0, 423.5, 239.5),
        "realsense-d455": (848, 480, 425.0, 423.5, 239.5),
        "biwi": (640, 480, 575.8, 319.5, 239.5),
        "ias-lab": (640, 480, 575.8, 314.5, 235.5),
        "dpi-t": (320, 240, 287.9, 159.5, 119.5),
    }.items()
}
"""Nominal values, all for millimetres. A single unit differs from them by a percent or two."""

_Scale = Annotated[float, Field(ge=1e-6, le=1e6)]


class Mounting(Settings):
    """What may be known of a camera whose point clouds need no intrinsics.

    Attributes:
        depth_scale: Metres per stored unit.
        tilt: Degrees below the horizon, for clips that do not show the floor.
    """

    depth_scale: _Scale = 1.0
    tilt: float | None = Field(None, ge=-45, le=90)


class Camera(Mounting):
    """A pinhole depth camera.

    Attributes:
        fx: Horizontal focal length in pixels.
        fy: Vertical focal length in pixels.
        cx: The principal point's column.
        cy: The principal point's row.
        width: The picture's width for which those hold. With it, they scale to other sizes.
        height: The matching height.
    """

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    depth_scale: _Scale = Field(...)
    width: PositiveInt | None = None
    height: PositiveInt | None = None

    @model_validator(mode="after")
    def _has_whole_size(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self

    def slopes(self, height: int, width: int, source: object) -> tuple[np.ndarray, np.ndarray]:
        """Each column's x / z, as (1, width), and each row's y / z, as (height, 1), with y up."""
        zoom = width / (self.width or width)
        fault = None
        if abs((self.height or height) * zoom - height) > 1:
            fault = f"its intrinsics are for {self.width}×{self.height}"
        elif self.cx * zoom > 0.9 * width and self.cy * zoom > 0.9 * height:
            fault = f"cx = {self.cx:g} and cy = {self.cy:g} belong to a larger picture"
        elif max(width / self.fx, height / self.fy) / zoom > 5:
            fault = f"fx = {self.fx:g} and fy = {self.fy:g} are too small to be in its pixels"
        elif max(abs(self.cx) / self.fx, abs(self.cy) / self.fy) > 5:
            fault = f"cx = {self.cx:g} and cy = {self.cy:g} are far outside it"
        if fault:
            raise InputError(
                f"{source} is {width}×{height}, which does not fit the camera: {fault}. "
                f"Put the intrinsics of these frames in {CAMERA_FILE}."
            )
        columns, rows = ((np.arange(side) + 0.5) / zoom - 0.5 for side in (width, height))
        across, up = (columns - self.cx) / self.fx, (self.cy - rows) / self.fy
        return across.astype(np.float32)[None], up.astype(np.float32)[:, None]


def camera_file(clip: Clip) -> Path | None:
    """The nearest `camera.json` in or above the clip, unless the clip names its camera."""
    path = Path(os.path.normpath(part(clip, "depth").path.absolute()))
    files = (folder / CAMERA_FILE for folder in (path, *path.parents))
    if clip.sensor or isinstance(clip, MemoryClip):
        return None
    return next(filter(Path.is_file, files), None)


def find_camera(clip: Clip) -> Camera:
    """The camera that recorded `clip`. It is never guessed."""
    values, source = _description(clip)
    if values is None and isinstance(clip, MemoryClip):
        raise InputError(
            f"{clip}: depth in memory needs its camera. Give as_clip(frames, sensor=...) a dict of "
            f"fx, fy, cx, cy and depth_scale, or one of {', '.join(NAMED_CAMERAS)}."
        )
    if values is None:
        raise InputError(
            f"{clip}: there is no {CAMERA_FILE} in its folder or above. Write one with fx, fy, "
            'cx, cy and depth_scale (metres per unit), or name the camera: {"camera": '
            f'"kinect-v2"}}. Known cameras: {", ".join(NAMED_CAMERAS)}.'
        )
    return Camera.parse(values, source)


def find_mounting(clip: Clip) -> Mounting:
    """What is known of the camera behind a point cloud, which is in metres by default."""
    values, source = _description(clip)
    if values is None:
        return Mounting()
    if "fx" in values:  # Then `depth_scale` describes the camera's images, not its clouds.
        return Mounting(tilt=Camera.parse(values, source).tilt)
    return Mounting.parse(values, source)


def _description(clip: Clip) -> tuple[dict[str, Any] | None, object]:
    """The clip's camera values, with a named camera's filled in, and whom to blame for them."""
    if clip.sensor and clip.sensor.startswith("{"):
        return _parse(clip.sensor, f"The sensor of {clip}"), clip
    if file := camera_file(clip):
        with decoding(file):
            check_text_size(file, file.stat().st_size)
            return _parse(file.read_bytes(), file), file
    return _named(clip.sensor, clip) if clip.sensor else None, clip


def _parse(text: str | bytes, source: object) -> dict[str, Any]:
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} cannot be read as JSON: {error}. Correct it.") from None
    if not isinstance(pairs, tuple):
        raise InputError(f'{source} must hold one JSON object, such as {{"camera": "kinect-v2"}}.')
    values = {key.strip().lower(): value for key, value in pairs}
    if len(values) < len(pairs):
        raise InputError(f"{source} gives a key twice. Keep one value for each.")
    name = values.pop("camera", None)
    return values if name is None else _named(name, source) | values


def _named(name: object, source: object) -> dict[str, Any]:
    key = "-".join(str(name).lower().replace("_", " ").split())
    if key not in NAMED_CAMERAS:
        raise InputError(
            f"{source}: there is no camera {name!r}. Name one of {', '.join(NAMED_CAMERAS)}, "
            "or give fx, fy, cx, cy and depth_scale."
        )
    return NAMED_CAMERAS[key] | {"depth_scale": 0.001}
