"""Reading a depth clip's frames, whatever files hold them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.depth.camera import CAMERA_FILE, Camera, Mounting, find_camera, find_mounting
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.reading.arrays import Stack, open_arrays
from data_pipelines.depth.reading.azure import read_calibration
from data_pipelines.depth.reading.bags import open_bag
from data_pipelines.depth.reading.clouds import read_cloud
from data_pipelines.depth.reading.faults import check_is_depth
from data_pipelines.depth.reading.images import read_image, read_mask
from data_pipelines.depth.reading.sidecars import ClipFiles, find_files
from data_pipelines.depth.units import DISTANCES, typical_value
from data_pipelines.errors import InputError
from data_pipelines.faults import decoding
from data_pipelines.frames import ARRAY_SUFFIXES, is_array, is_bag, is_cloud, is_frame
from data_pipelines.limits import check_array_size, check_clip_length, check_frame_size
from data_pipelines.media import videos
from data_pipelines.memory import MemoryClip
from data_pipelines.parallel import map_ahead
from data_pipelines.records import Clip

Shot = tuple[Frame, np.ndarray | None]
"""A frame and, if the clip has masks, which of its pixels are the person."""

_USUAL_RATE = 30.0
"""Frames a second, of every named camera."""


class Recording(ABC):
    """A depth clip that is open for reading.

    Attributes:
        clip: What was opened.
        mounting: What is known of the camera.
        floor_files: Files that state the floor's plane.
        has_clouds: Whether its frames are point clouds.
        fps: Frames a second, if it says.
    """

    has_clouds = False
    fps: float | None = None

    def __init__(self, clip: Clip, mounting: Mounting, floor_files: list[Path]) -> None:
        self.clip = clip
        self.mounting = mounting
        self.floor_files = floor_files

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, indices: Iterable[int]) -> Iterator[Shot]:
        """Yields the frames at `indices`, holding only a few at a time."""

    def stream(self) -> Iterator[Shot]:
        """Yields every frame, however many they are. It may leave none to `read`."""
        return self.read(range(len(self)))


@contextmanager
def open_recording(clip: Clip, is_scene: bool = False) -> Iterator[Recording]:
    """Opens frames in a folder or in memory, one frame, an array file or a camera's recording.

    One that `is_scene` may have any number of frames, and is to be streamed.
    """
    if isinstance(clip, MemoryClip):
        yield _SequentialRecording(clip, clip.frames)
        return
    if clip.track:
        check_clip_length(clip, len(clip.track.frames))
    is_whole = not (is_scene or clip.track)
    files = find_files(clip, is_scene)
    first = files.depth[0]
    if is_array(first) and len(files.depth) == 1 and not files.masks:
        with open_arrays(clip, first, is_whole) as (camera, depth, masks):
            yield _ArrayRecording(clip, camera, depth, masks)
    elif is_frame(first) or first.suffix.lower() == ".npy":
        yield _FileRecording(clip, files)
    elif is_bag(first):
        if len(files.depth) > 1:
            raise InputError(f"{clip} is split into {len(files.depth)} bags. Give each as a clip.")
        with open_bag(first, clip.member) as (recorded, frames, count, fps):
            check_clip_length(clip, count if is_whole else 0)
            yield _SequentialRecording(clip, frames, recorded, fps)
    elif first.suffix.lower() == ".oni":
        raise InputError(
            f"{clip} is an OpenNI recording, which only OpenNI reads. Export its depth stream with "
            "OpenNI 2 as a folder of 16-bit PNG frames in millimetres (PCL's pcl_oni2pcd writes "
            f'point clouds, which work too), and put {{"camera": "kinect-v1"}} in {CAMERA_FILE}.'
        )
    elif videos.is_video(first) and len(files.depth) == 1:
        frames, fps = videos.read_depth(first), videos.frame_rate(first, "depth")
        yield _SequentialRecording(clip, frames, read_calibration(first), fps)
    else:
        raise InputError(
            f"{clip} is not a depth clip. Export it as a folder of 16-bit frames or point clouds, "
            f"a 16-bit video, a ROS bag, or an array file ({', '.join(sorted(ARRAY_SUFFIXES))})."
        )


def frame_rate(scene: Clip) -> float:
    """Frames a second: a video's or a bag's own, or else the usual."""
    with open_recording(scene, is_scene=True) as recording:
        return recording.fps or _USUAL_RATE


class _ArrayRecording(Recording):
    def __init__(self, clip: Clip, camera: Camera, depth: Stack, masks: Stack | None) -> None:
        super().__init__(clip, camera, [])
        self._depth, self._masks = depth, masks
        height, width = (depth.array.shape[axis] for axis in depth.axes[1:])
        self._slopes = camera.slopes(height, width, clip)

    def __len__(self) -> int:
        return len(self._depth)

    def read(self, indices: Iterable[int]) -> Iterator[Shot]:
        for index in indices:
            with decoding(f"{self.clip}, frame {index},"):
                depth = self._depth[index]
                mask = self._masks[index] > 0 if self._masks else None
            yield Frame(depth, self.mounting.depth_scale, *self._slopes), mask


class _SequentialRecording(Recording):
    """Frames that come only in order. To be read in another, they are held, or a track's are."""

    def __init__(
        self,
        clip: Clip,
        frames: Iterable[np.ndarray],
        recorded: dict[str, Any] | None = None,
        fps: float | None = None,
    ) -> None:
        checked = _checked(clip, frames)
        self._unread = chain(list(islice(checked, 1)), checked)  # Colour has no camera either.
        self._camera, self.fps = find_camera(clip, recorded), fps
        super().__init__(clip, self._camera, [])

    def __len__(self) -> int:
        return self._held[0]

    def read(self, indices: Iterable[int]) -> Iterator[Shot]:
        return (self._shot(self._held[1][index]) for index in indices)

    def stream(self) -> Iterator[Shot]:
        return map(self._shot, self._unread)

    @cached_property
    def _held(self) -> tuple[int, dict[int, np.ndarray]]:
        """How many frames there are, up to the end of any track, and those that are wanted."""
        clip, count, held = self.clip, 0, {}
        wanted = set(clip.track.frames) if clip.track else None
        for count, frame in enumerate(islice(self._unread, max(wanted) + 1 if wanted else None), 1):
            if wanted is None or count - 1 in wanted:
                held[count - 1] = frame
                check_clip_length(clip, len(held))
                if not isinstance(clip, MemoryClip):
                    check_array_size(clip, len(held) * frame.nbytes)
        return count, held

    def _shot(self, depth: np.ndarray) -> Shot:
        slopes = self._camera.slopes(len(depth), depth.shape[1], self.clip)
        return Frame(np.ascontiguousarray(depth), self._camera.depth_scale, *slopes), None


def _checked(clip: Clip, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    shape = None
    for given in frames:
        frame = given[..., 0] if given.shape[2:] == (1,) else given
        check_is_depth(clip, frame.shape, frame.dtype)
        if frame.ndim != 2 or not frame.size or frame.shape != (shape := shape or frame.shape):
            raise InputError(
                f"{clip} has a frame of shape {frame.shape}. Give depth frames that all have "
                "one (height, width)."
            )
        check_frame_size(clip, *frame.shape)
        yield frame


class _FileRecording(Recording):
    def __init__(self, clip: Clip, files: ClipFiles) -> None:
        self._files = files
        clouds = [is_cloud(file) for file in files.depth]
        if any(clouds) != all(clouds):
            raise InputError(f"{clip} mixes images and point clouds. Keep one kind in a folder.")
        # A colour clip has no camera file either, and its user needs to hear the real cause.
        self._shape = None if all(clouds) else _read_depth(files.depth[0]).shape
        self.has_clouds = all(clouds)
        mounting = _cloud_mounting(clip, files.depth) if all(clouds) else find_camera(clip)
        super().__init__(clip, mounting, files.floors)

    def __len__(self) -> int:
        return len(self._files.depth)

    def read(self, indices: Iterable[int]) -> Iterator[Shot]:
        return map_ahead(self._read_shot, indices)

    def _read_shot(self, index: int) -> Shot:
        frame = self._read_frame(self._files.depth[index])
        if not self._files.masks:
            return frame, None
        mask = read_mask(self._files.masks[index])
        if mask.shape != frame.depth.shape:
            raise InputError(
                f"{self._files.masks[index]} has {mask.shape} rows and columns, and its frame "
                f"{frame.depth.shape}. Save masks on the depth camera's own grid."
            )
        return frame, mask

    def _read_frame(self, file: Path) -> Frame:
        camera = self.mounting
        if not isinstance(camera, Camera):
            return read_cloud(file, camera.depth_scale)
        depth = _read_depth(file)
        if depth.shape != self._shape and camera.width is None:
            raise InputError(
                f"{file} has {depth.shape} rows and columns, and the first frame {self._shape}. "
                f"Add width and height to {CAMERA_FILE}, so that the intrinsics can be scaled."
            )
        return Frame(depth, camera.depth_scale, *camera.slopes(len(depth), depth.shape[1], file))


def _cloud_mounting(clip: Clip, files: list[Path]) -> Mounting:
    """Where a camera also gives images, its clouds are either in their unit or in metres."""
    mounting = find_mounting(clip)
    scale = mounting.depth_scale
    if isinstance(mounting, Camera):
        typicals = (typical_value([read_cloud(file, 1).coarse()]) for file in files)
        if next(filter(None, typicals), 0) < DISTANCES[1]:
            scale = 1.0
    return Mounting(depth_scale=scale, tilt=mounting.tilt, roll=mounting.roll)


def _read_depth(file: Path) -> np.ndarray:
    depth = read_image(file)
    if depth.ndim > 2 and file.suffix.lower() == ".npy" and depth.shape[-1] > 4:
        raise InputError(f"{file} holds a whole clip. Give that file, not its folder.")
    check_is_depth(file, depth.shape, depth.dtype)
    return depth
