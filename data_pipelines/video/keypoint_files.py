"""A user's own keypoints, in COCO's or OpenPose's JSON."""

import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.frames import frame_files, is_frame
from data_pipelines.limits import check_text_size
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Box, Clip

JOINTS = 17

_AS_COCO = {
    17: list(range(17)),
    **{count: list(range(17)) for count in (26, 133, 136)},  # Halpe and whole bodies
    18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10],  # OpenPose's COCO model
    25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11],  # OpenPose's BODY_25
}
_OPENPOSE_ENDING = "_keypoints.json"
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError)


def keypoint_files(clip: Clip) -> list[Path]:
    """The clip's one COCO file, or else OpenPose's file for each frame."""
    if isinstance(clip, MemoryClip):
        raise InputError(f"{clip}: this model reads keypoints from beside a clip. Give its files.")
    files = frame_files(clip, "video")
    first = files[0]
    is_images = is_frame(first)
    coco = first.with_name("keypoints.json") if is_images else first.with_suffix(".keypoints.json")
    if coco.exists():
        return [coco]

    def openpose(stem: str) -> Path:
        return first.with_name(stem + _OPENPOSE_ENDING)

    expected = openpose(first.stem if is_images else f"{first.stem}_{0:012}")
    if not expected.exists():
        raise InputError(
            f"{clip} has no keypoints: expected {coco} or {expected}. Add them, or set "
            "input.pose=blazepose."
        )
    if is_images:
        return [openpose(file.stem) for file in files]
    found = [expected]
    while (following := openpose(f"{first.stem}_{len(found):012}")).exists():
        found.append(following)
    return found


class KeypointFiles:
    """The people found in each frame of a clip's source."""

    def __init__(self, clip: Clip) -> None:
        self._files = keypoint_files(clip)
        self._coco: dict[int, list[np.ndarray]] | None = None
        if not self._files[0].name.endswith(_OPENPOSE_ENDING):
            self._coco = _read_coco(self._files[0], frame_files(clip, "video"))

    def person(self, index: int, box: Box) -> np.ndarray:
        """The keypoints that best fill a box of frame `index`: (17, 3), or zeros if none do."""
        corner, size = np.array(box[:2]), np.array(box[2:])

        def fit(joints: np.ndarray) -> float:
            inside = ((joints[:, :2] >= corner) & (joints[:, :2] <= corner + size)).all(axis=1)
            seen = joints[inside & (joints[:, 2] > 0)]
            return float(seen[:, 2].sum() * np.ptp(seen[:, 1])) if len(seen) else 0.0

        return max([np.zeros((JOINTS, 3)), *self._people(index)], key=fit)

    def _people(self, index: int) -> list[np.ndarray]:
        if self._coco is not None:
            return self._coco.get(index, [])
        if index >= len(self._files):
            raise InputError(f"The keypoints end at {self._files[-1]}, before the video does.")
        file = self._files[index]
        content = _read_json(file)
        try:
            return [_joints(person["pose_keypoints_2d"]) for person in content["people"]]
        except _MALFORMED as error:
            raise InputError(
                f"{file} is not OpenPose's JSON ({error!r}). Write it with --write_json."
            ) from None


def _read_coco(file: Path, frames: list[Path]) -> dict[int, list[np.ndarray]]:
    """Reads a list of results or an annotation file, for a clip's frames or its one video."""
    content = _read_json(file)
    indices = {frame.name: index for index, frame in enumerate(frames)}
    is_video = not is_frame(frames[0])
    people = defaultdict(list)
    index: int | None
    try:
        images = {}
        if isinstance(content, dict):
            images = {image["id"]: image["file_name"] for image in content.get("images", ())}
            content = content["annotations"]
        for entry in content:
            image = images.get(entry["image_id"], entry["image_id"])
            if isinstance(image, int):
                index = image
            elif is_video:  # AlphaPose calls a video's frames "0.jpg", "1.jpg" and so on.
                stem = PureWindowsPath(image).stem
                index = int(stem) if stem.isdecimal() else None
            else:
                index = indices.get(PureWindowsPath(image).name)
            if index is not None:
                if index >= len(frames) and not is_video:
                    raise ValueError(f"image_id {index} is past the last frame, counting from 0")
                people[index].append(_joints(entry["keypoints"]))
    except _MALFORMED as error:
        raise InputError(
            f"{file} is not COCO's JSON ({error!r}). Give a list of objects with 'image_id' and "
            "'keypoints'."
        ) from None
    if content and not people:
        raise InputError(
            f"{file} names none of the clip's frames. An 'image_id' is a frame's file name, or "
            "its position from 0."
        )
    return people


def _read_json(file: Path) -> Any:
    try:
        check_text_size(file, file.stat().st_size)
        return json.loads(file.read_bytes())
    except InputError:
        raise
    except (OSError, *_MALFORMED) as error:
        raise InputError(f"{file} cannot be read as JSON ({error}). Write it again.") from None


def _joints(values: Any) -> np.ndarray:
    joints = np.array(values, np.float64).reshape(-1, 3)
    if len(joints) not in _AS_COCO:
        raise ValueError(f"a person has {len(joints)} keypoints, not 17, 18, 25, 26, 133 or 136")
    joints[~np.isfinite(joints).all(axis=1)] = 0
    joints[:, 2] = joints[:, 2].clip(0, 1)  # COCO's annotations say 2 for visible.
    return joints[_AS_COCO[len(joints)]]
