"""Cameras that can be given by name."""

from typing import Any

from data_pipelines.errors import InputError

_AZURE_LENS = (0.548, -0.021, 0, 0, -0.00265, 0.89, 0.0861, -0.0139)


def _camera(
    width: int, height: int, focal: float, cx: float, cy: float, **others: Any
) -> dict[str, Any]:
    sizes = {"width": width, "height": height, "fx": focal, "fy": focal, "cx": cx, "cy": cy}
    return sizes | {"depth_scale": 0.001} | others


def _modes(wide: float, narrow: float) -> tuple[tuple[int, int, float], ...]:
    """A RealSense D400's sizes, from its focal lengths at 1280×720 and at 640×480."""
    sizes = (1280, 720), (848, 480), (640, 360), (480, 270), (424, 240)
    return (*((width, height, wide * width / 1280) for width, height in sizes), (640, 480, narrow))


NAMED_CAMERAS = {
    "kinect-v1": _camera(640, 480, 575.8, 319.5, 239.5),
    "kinect-v2": _camera(512, 424, 365.5, 255.5, 211.5),
    "azure-kinect": _camera(640, 576, 504.5, 319.5, 335.0, distortion=_AZURE_LENS),
    "azure-kinect-wide": _camera(1024, 1024, 504.5, 511.5, 511.5, distortion=_AZURE_LENS),
    "realsense-d415": _camera(1280, 720, 940.0, 639.5, 359.5, modes=_modes(940, 627)),
    "realsense-d435": _camera(848, 480, 425.0, 423.5, 239.5, modes=_modes(641.5, 385)),
    "realsense-d455": _camera(848, 480, 425.0, 423.5, 239.5, modes=_modes(641.5, 385)),
    "realsense-l515": _camera(1024, 768, 731.0, 511.5, 383.5, depth_scale=0.00025),
    "biwi": _camera(640, 480, 575.8, 319.5, 239.5),
    "ias-lab": _camera(640, 480, 575.8, 314.5, 235.5),
    "dpi-t": _camera(320, 240, 287.9, 159.5, 119.5),
}
"""Nominal values, for frames as the camera gives them. A unit differs by a percent or two."""


def named_camera(name: object, source: object) -> dict[str, Any]:
    """The values of the camera `name`, however it is spaced or capitalised."""
    key = "-".join(str(name).lower().replace("_", " ").split())
    if key not in NAMED_CAMERAS:
        raise InputError(
            f"{source}: there is no camera {name!r}. Name one of {', '.join(NAMED_CAMERAS)}, "
            "or give fx, fy, cx, cy and depth_scale."
        )
    return NAMED_CAMERAS[key]
