"""A depth camera's intrinsics, and where they come from."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from data_pipelines.depth.named_cameras import NAMED_CAMERAS, named_camera
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.frames import part
from data_pipelines.limits import check_text_size
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip
from data_pipelines.settings import Settings

CAMERA_FILE = "camera.json"

_Scale = Annotated[float, Field(ge=1e-6, le=1e6)]


class Mounting(Settings):
    """What may be known of a camera whose point clouds need no intrinsics.

    Attributes:
        depth_scale: Metres per stored unit.
        tilt: Degrees below the horizon, for clips that do not show the floor.
        roll: The degrees anticlockwise that stand the picture upright, for a camera on its side.
    """

    depth_scale: _Scale = 1.0
    tilt: float | None = Field(None, ge=-45, le=90)
    roll: float | None = Field(None, ge=-360, le=360)


class Camera(Mounting):
    """A depth camera.

    Attributes:
        fx: Horizontal focal length in pixels.
        fy: Vertical focal length in pixels.
        cx: The principal point's column.
        cy: The principal point's row.
        width: The picture's width for which those hold. With it, they scale to other sizes.
        height: The matching height.
        distortion: OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6, or the first few of them.
        modes: The width, height and focal length of sizes that are not scaled from this one.
    """

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    depth_scale: _Scale = Field(...)
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    distortion: tuple[float, ...] | None = Field(None, max_length=8)
    modes: tuple[tuple[PositiveInt, PositiveInt, PositiveFloat], ...] | None = None

    @model_validator(mode="after")
    def _has_whole_size(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self

    def in_mode(self, height: int, width: int) -> Self:
        """The camera as it is when it gives pictures of this size."""
        for wide, high, focal in self.modes or ():
            if (wide, high) == (width, height):
                centre = {"cx": (width - 1) / 2, "cy": (height - 1) / 2}
                size = {"width": width, "height": height, "modes": None}
                return self.model_copy(update={"fx": focal, "fy": focal} | centre | size)
        return self

    def slopes(self, height: int, width: int, source: object) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's x / z and y / z, with y up, in shapes that broadcast to the picture's."""
        zoom = width / (self.width or width)
        fault = None
        if abs((self.height or height) * zoom - height) > 1:
            if (camera := self.in_mode(height, width)) is not self:
                return camera.slopes(height, width, source)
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
        return _rays(self, height, width)


@lru_cache(maxsize=4)
def _rays(camera: Camera, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    zoom = width / (camera.width or width)
    columns, rows = ((np.arange(side) + 0.5) / zoom - 0.5 for side in (width, height))
    across, up = (columns - camera.cx) / camera.fx, (camera.cy - rows) / camera.fy
    if not camera.distortion or not any(camera.distortion):
        return across.astype(np.float32)[None], up.astype(np.float32)[:, None]
    # The rays are bent back and the picture is left alone, since resampling would blur its edges.
    bent = np.dstack(np.meshgrid(across, -up)).reshape(-1, 1, 2)
    lens = np.pad(camera.distortion, (0, 8 - len(camera.distortion)))
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)
    rays = cv2.undistortPoints(bent, np.eye(3), lens, criteria=until).reshape(height, width, 2)
    rays = np.nan_to_num(rays).clip(-5, 5).astype(np.float32)
    return rays[..., 0].copy(), -rays[..., 1]


def camera_file(clip: Clip) -> Path | None:
    """The nearest `camera.json` in or above the clip, unless the clip holds such values itself."""
    path = Path(os.path.normpath(part(clip, "depth").path.absolute()))
    files = (folder / CAMERA_FILE for folder in (path, *path.parents))
    if isinstance(clip, MemoryClip) or (clip.sensor or "").startswith("{"):
        return None
    return next(filter(Path.is_file, files), None)


def find_camera(clip: Clip, recorded: dict[str, Any] | None = None) -> Camera:
    """The camera that recorded `clip`. It is never guessed.

    The user's own values come first, then those `recorded` in the clip, then a named camera's.
    """
    values, source = _description(clip, recorded or {})
    if not values and isinstance(clip, MemoryClip):
        raise InputError(
            f"{clip}: depth in memory needs its camera. Give as_clip(frames, sensor=...) a dict of "
            f"fx, fy, cx, cy and depth_scale, or one of {', '.join(NAMED_CAMERAS)}."
        )
    if "fx" not in values and source is clip and not clip.sensor:
        raise InputError(
            f"{clip}: there is no {CAMERA_FILE} in its folder or above. Write one with fx, fy, "
            'cx, cy and depth_scale (metres per unit), or name the camera: {"camera": '
            f'"kinect-v2"}}. Known cameras: {", ".join(NAMED_CAMERAS)}.'
        )
    return Camera.parse(values, source)


def find_mounting(clip: Clip) -> Mounting:
    """What is known of the camera behind a point cloud, which is in metres by default."""
    values, source = _description(clip, {})
    return (Camera if "fx" in values else Mounting).parse(values, source)


def _description(clip: Clip, recorded: dict[str, Any]) -> tuple[dict[str, Any], object]:
    """All that is known of the clip's camera, and whom to blame for it."""
    given: dict[str, Any] = {}
    source: object = clip
    name = clip.sensor
    if name and name.startswith("{"):
        given, name = _parse(name, f"The sensor of {clip}"), None
    elif file := camera_file(clip):
        with decoding(file):
            check_text_size(file, file.stat().st_size)
            given, source = _parse(file.read_bytes(), file), file
    values = named_camera(name, clip) if name else {}
    if (stated := given.pop("camera", None)) is not None:
        if values and values is not named_camera(stated, source):
            given, source = {}, clip  # The file is about another camera.
        values = values or named_camera(stated, source)
    for closer in (recorded, given):
        if "fx" in closer:  # A lens and its modes belong to the focal length that they came with.
            values = {key: values[key] for key in values.keys() - {"distortion", "modes"}}
        values = values | closer
    return values, source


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
    return values
