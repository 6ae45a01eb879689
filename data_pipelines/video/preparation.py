"""From colour frames on disk to the arrays that a video model reads."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.frames import frame_files
from data_pipelines.limits import check_array_size, check_clip_length
from data_pipelines.preparation import ArraySpec, Preparation, Prepared
from data_pipelines.records import Box, Clip
from data_pipelines.video.blazepose import estimate_keypoints
from data_pipelines.video.cropping import crop, whole
from data_pipelines.video.flow import optical_flow
from data_pipelines.video.keypoint_files import JOINTS, KeypointFiles, keypoint_files
from data_pipelines.video.reading import declared_frames, read_frames
from data_pipelines.windows import Windows

logger = logging.getLogger(__name__)

_BLANK_RANGE = 8
"""A frame whose grey levels span no more than this shows nothing."""

_FindPose = Callable[[int, np.ndarray, Box], np.ndarray]


class VideoPreparation(Preparation):
    """Crops and resizes each frame, and adds its motion and its pose where they are asked for.

    The arrays, each with a row for every frame:

    - `frames`: (height, width, 3) RGB bytes.
    - `flow`: (height, width, 2), as `optical_flow` gives it.
    - `keypoints`: (17, 3) in COCO's order: x and y as shares of the crop, and a confidence.

    Attributes:
        height: Of a prepared frame, in pixels.
        width: Of a prepared frame, in pixels.
        flow: Whether to compute optical flow.
        pose: Where keypoints come from: BlazePose, the user's own files, or nowhere.
    """

    kind: Literal["video"] = "video"
    windows: Windows = Windows(length=8, step=3)
    height: int = Field(128, ge=32, le=512)
    width: int = Field(64, ge=16, le=512)
    flow: bool = False
    pose: Literal["blazepose", "files"] | None = None

    @property
    def arrays(self) -> dict[str, ArraySpec]:
        arrays = {"frames": ArraySpec((self.height, self.width, 3), "uint8")}
        if self.flow:
            arrays["flow"] = ArraySpec((self.height, self.width, 2), "int8")
        if self.pose:
            arrays["keypoints"] = ArraySpec((JOINTS, 3), "float32")
        return arrays

    def prepare(self, clip: Clip) -> Prepared:
        if not clip.track:
            check_clip_length(clip, declared_frames(clip.path))
            return self.prepare_frames(read_frames(clip), clip)
        _, result = next(self._prepare_tracks({0: clip}))
        if isinstance(result, InputError):
            raise result
        return result

    def prepare_frames(self, frames: Iterable[np.ndarray], clip: Clip) -> Prepared:
        """Prepares decoded RGB crops of one person. `clip` says where they came from."""
        crops = _Crops(self, clip, self._pose_finder(clip))
        for index, frame in enumerate(frames):
            crops.add(index, frame, whole(frame))
        return crops.finish()

    def prepare_all(self, clips: Sequence[Clip]) -> Iterator[tuple[int, Prepared | InputError]]:
        """Decodes each video once for all its tracks, and yields a track as soon as it ends."""
        scenes: dict[Clip, dict[int, Clip]] = defaultdict(dict)
        for index, clip in enumerate(clips):
            if clip.track:
                scenes[replace(clip, track=None)][index] = clip
            else:
                yield index, next(super().prepare_all([clip]))[1]
        for tracks in scenes.values():
            yield from self._prepare_tracks(tracks)

    def example(self, frames: int) -> Prepared:
        rng = np.random.default_rng(0)
        ranges = {"frames": (0, 256), "flow": (-32, 32), "keypoints": (0, 1)}
        return {
            name: rng.uniform(*ranges[name], (frames, *array.shape)).astype(array.dtype)
            for name, array in self.arrays.items()
        }

    def sources(self, clip: Clip) -> list[str]:
        files = frame_files(clip, "video") + (keypoint_files(clip) if self.pose == "files" else [])
        return [str(file) for file in files]

    def _pose_finder(self, clip: Clip) -> _FindPose:
        if self.pose == "files":
            files = KeypointFiles(clip)
            return lambda index, frame, box: files.person(index, box)
        return lambda index, frame, box: estimate_keypoints(frame, box)

    def _prepare_tracks(
        self, clips: dict[int, Clip]
    ) -> Iterator[tuple[int, Prepared | InputError]]:
        """Prepares tracks of one scene. Only those in view at once are held in memory."""
        boxes: dict[int, list[tuple[int, Box]]] = defaultdict(list)
        waiting = {key: clip.track for key, clip in clips.items() if clip.track}
        for key, track in waiting.items():
            for index, box in zip(track.frames, track.boxes, strict=True):
                boxes[index].append((key, box))

        # Any track names the scene, but reading checks that track's length against the limit.
        scene = clips[min(waiting, key=lambda key: len(waiting[key].frames))]
        try:
            find_pose = self._pose_finder(scene)
            crops = {key: _Crops(self, clip, find_pose) for key, clip in clips.items()}
            for index, frame in enumerate(read_frames(scene)):
                for key, box in boxes.pop(index, ()):
                    if key not in waiting:
                        continue
                    result: Prepared | InputError
                    try:
                        crops[key].add(index, frame, box)
                        if index < waiting[key].frames[-1]:
                            continue
                        result = crops[key].finish()
                    except InputError as error:
                        result = error
                    del waiting[key], crops[key]
                    yield key, result
                if not waiting:
                    return
            raise InputError(
                f"{scene.path} ends at frame {index + 1}, but its tracks go on to frame "
                f"{max(boxes) + 1}. Check that they were made from this video."
            )
        except InputError as error:
            yield from ((key, error) for key in waiting)


class _Crops:
    """One person's frames, gathered as they are decoded."""

    def __init__(self, preparation: VideoPreparation, clip: Clip, find_pose: _FindPose) -> None:
        self._preparation = preparation
        self._clip = clip
        self._find_pose = find_pose
        self._frame_bytes = sum(math.prod(array.shape) for array in preparation.arrays.values())
        self._frames: list[np.ndarray] = []
        self._keypoints: list[np.ndarray] = []
        self._outside = 0

    def add(self, index: int, frame: np.ndarray, box: Box) -> None:
        person = crop(frame, box, self._preparation.height, self._preparation.width)
        if person is None:
            self._outside += 1
            return
        self._frames.append(person)
        check_clip_length(self._clip, len(self._frames))
        check_array_size(self._clip, len(self._frames) * self._frame_bytes)
        if self._preparation.pose:
            joints = self._find_pose(index, frame, box)
            self._keypoints.append(((joints - (*box[:2], 0)) / (*box[2:], 1)).clip(-1, 2))

    def finish(self) -> Prepared:
        if self._outside and not self._frames:
            raise NoPersonError(
                f"{self._clip}: every box is outside the picture. Check that the tracks were "
                "made from this video, at this size."
            )
        if all(np.ptp(frame, axis=(0, 1)).max() <= _BLANK_RANGE for frame in self._frames):
            raise NoPersonError(f"{self._clip}: every frame is blank. Give a clip of a person.")
        if self._outside:
            logger.warning("%s: left out %d boxes outside the picture.", self._clip, self._outside)
        prepared = {"frames": np.stack(self._frames)}
        if self._preparation.flow:
            prepared["flow"] = optical_flow(prepared["frames"])
        if self._preparation.pose:
            prepared["keypoints"] = np.array(self._keypoints, np.float32)
        return prepared
