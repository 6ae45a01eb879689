"""Reading `.pcd` and `.ply` point clouds."""

import re
from pathlib import Path

import numpy as np

from data_pipelines.depth.frame import Frame
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.limits import check_array_size, check_frame_size

_HEADER_BYTES = 65536
_POINT_COUNT = re.compile(rb"^(?:POINTS|element vertex) +(\d+)", re.MULTILINE)
_WIDEST_SLOPE = 2.5  # No depth camera sees further to the side.


def read_cloud(file: Path, scale: float) -> Frame:
    """A cloud in its camera's axes: x right, then y down and z forward, or y up and z back."""
    with decoding(file):
        check_array_size(file, file.stat().st_size)
        with file.open("rb") as stream:
            header = _POINT_COUNT.search(stream.read(_HEADER_BYTES))
        if not header:
            raise ValueError("its header does not say how many points it has")
        count = int(header[1])
        check_frame_size(file, 1, count)
        if count == 0:
            grid = np.zeros((1, 1, 3))
        else:
            grid = _read_pcd(file) if file.suffix.lower() == ".pcd" else _read_ply(file)
            if grid.size != 3 * count:
                raise ValueError(f"it has {grid.size // 3:,} of its {count:,} points")
    x, y, z = np.moveaxis(grid.astype(np.float32), 2, 0)
    measured = np.count_nonzero(np.isfinite(z) & (z != 0))
    y, z = (y, -z) if 2 * np.count_nonzero(z < 0) > measured else (-y, z)
    visible = np.isfinite(z) & (np.maximum(abs(x), abs(y)) < _WIDEST_SLOPE * z)
    if np.count_nonzero(visible) < 0.9 * measured:
        raise InputError(
            f"{file} has points beside or behind its origin, so it is not in a camera's axes. "
            "Save it as the camera gave it, before any move to the room's axes."
        )
    across, up = (np.divide(side, z, out=np.zeros_like(z), where=visible) for side in (x, y))
    return Frame(np.where(visible, z, 0), scale, across, up)


def _read_pcd(file: Path) -> np.ndarray:
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(file)
    points = np.stack([cloud.pc_data[axis] for axis in "xyz"], axis=-1)
    return points.reshape(cloud.metadata.height, -1, 3)


def _read_ply(file: Path) -> np.ndarray:
    from trimesh.exchange.ply import load_ply

    with file.open("rb") as stream:
        return load_ply(stream, fix_texture=False, skip_materials=True)["vertices"][None]
