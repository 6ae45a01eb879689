"""From a file of joints to each frame's body measurements."""

from typing import Literal

import numpy as np

from data_pipelines.depth.units import LARGEST_PERSON
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.faults import decoding
from data_pipelines.frames import frame_files
from data_pipelines.limits import check_array_size, check_clip_length
from data_pipelines.preparation import ArraySpec, Preparation, Prepared
from data_pipelines.records import Clip
from data_pipelines.skeleton.measurements import JOINTS, MEASUREMENTS, measure

_FORMAT = (
    f"A skeleton clip is an .npz file with 'joints' of (frames, {len(JOINTS)}, 3) in metres, and "
    "'floor', the plane (a, b, c, d), of (4,) or (frames, 4)."
)


class SkeletonPreparation(Preparation):
    """Measures each frame in which every joint and the floor were tracked."""

    kind: Literal["skeleton"] = "skeleton"

    @property
    def arrays(self) -> dict[str, ArraySpec]:
        return {"measurements": ArraySpec((MEASUREMENTS,), "float32")}

    def prepare(self, clip: Clip) -> Prepared:
        joints, floor = _read(clip)
        with np.errstate(all="ignore"):  # Trackers write zeros or NaN for what they have lost.
            measurements = measure(joints, floor)
        tracked = np.isfinite(measurements).all(axis=1) & np.all(abs(joints).sum(axis=2), axis=1)
        if not tracked.any():
            raise NoPersonError(f"{clip} has no frame with a whole skeleton. Remove it.")
        if (height := np.median(measurements[tracked, 0])) > LARGEST_PERSON:
            raise InputError(f"{clip}: the head would be {height:.0f} m up. {_FORMAT}")
        return {"measurements": measurements[tracked].astype(np.float32)}

    def example(self, frames: int) -> Prepared:
        values = np.random.default_rng(0).uniform(0.2, 1.6, (frames, MEASUREMENTS))
        return {"measurements": values.astype(np.float32)}

    def sources(self, clip: Clip) -> list[str]:
        return list(map(str, frame_files(clip, "depth")))


def _read(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    if clip.path.suffix.lower() != ".npz":
        raise InputError(f"{clip} is not a skeleton clip. {_FORMAT}")
    with decoding(clip), np.load(clip.path) as archive:
        check_array_size(clip, sum(entry.file_size for entry in archive.zip.infolist()))
        joints, floor = (np.asarray(archive.get(name, ())) for name in ("joints", "floor"))
        if joints.shape[1:] != (len(JOINTS), 3) or floor.shape not in ((4,), (len(joints), 4)):
            raise InputError(f"{clip} has joints {joints.shape} and floor {floor.shape}. {_FORMAT}")
        check_clip_length(clip, len(joints))
        return joints.astype(float), floor.astype(float)
