"""Whether the picture has changed, and how the camera has moved."""

from array import array

import cv2
import numpy as np

STILL = np.eye(3)

_SIDE = 320
_NOISE = 16
"""Grey levels by which a thumbnail's pixel may flicker."""

_FEWEST_CORNERS = 12
_STEADY = 0.5
"""Pixels of a thumbnail by which a camera that stands still may seem to move."""


class Thumbnail:
    """A small grey copy of a frame, whose own width and height are `size`."""

    def __init__(self, frame: np.ndarray) -> None:
        self.size = frame.shape[1::-1]
        self._scale = min(_SIDE / max(frame.shape), 1)
        size = [max(round(side * self._scale), 1) for side in self.size]
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        self._grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    def matches(self, other: Thumbnail) -> bool:
        """Whether nothing moved between the two."""
        is_alike = self._grey.shape == other._grey.shape
        return is_alike and cv2.norm(self._grey, other._grey, cv2.NORM_INF) <= _NOISE

    def follows(self, other: Thumbnail) -> bool:
        """Whether the two could be consecutive frames: most of the picture is about the same."""
        is_alike = self._grey.shape == other._grey.shape
        return is_alike and bool(np.median(cv2.absdiff(self._grey, other._grey)) <= _NOISE)

    def shift_to(self, later: Thumbnail, people: np.ndarray) -> np.ndarray:
        """The (3, 3) map from this frame's background, outside `people`, to a later frame's."""
        mask = np.ones_like(self._grey)
        for left, top, width, height in (people[:, :4] * self._scale).round().astype(int):
            cv2.rectangle(mask, (left - 3, top - 3), (left + width + 3, top + height + 3), 0, -1)
        corners = cv2.goodFeaturesToTrack(self._grey, 150, 0.001, 8, mask=mask)
        if corners is None or len(corners) < _FEWEST_CORNERS or mask.shape != later._grey.shape:
            return STILL
        moved, _, _ = cv2.calcOpticalFlowPyrLK(self._grey, later._grey, corners, corners.copy())
        shift, agree = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=1.5)
        if shift is None or agree.sum() < _FEWEST_CORNERS:
            return STILL
        return np.vstack([shift * (1, 1, 1 / self._scale), STILL[2]])

    def is_moved_by(self, shift: np.ndarray) -> bool:
        """Whether a shift moves a corner of the frame by more than noise does."""
        width, height = self.size
        corners = np.array([[0, width], [0, height], [1, 1]])
        return bool(np.abs(shift @ corners - corners).max() * self._scale > _STEADY)


class Camera:
    """Follows the background from frame to frame.

    Args:
        keeps_path: Whether to keep what `sway` needs, which is 24 bytes for each frame in motion.

    Attributes:
        is_moving: Whether it had moved when it was last asked for its shift.
    """

    def __init__(self, keeps_path: bool = False) -> None:
        self.is_moving = False
        self._last: Thumbnail | None = None
        self._shift, self._keeps_path = STILL, keeps_path
        self._frame, self._path = 0, array("d", [0, 0, 0])

    def follow(self, frame: int, thumbnail: Thumbnail, people: np.ndarray) -> None:
        """Takes in a later frame, given the boxes of `people` in an earlier one."""
        last, self._last = self._last, thumbnail
        if last:
            shift = last.shift_to(thumbnail, people)
            self._shift = shift @ self._shift
            if self._keeps_path and (self.is_moving or last.is_moved_by(shift)):
                centre = np.array([*thumbnail.size, 2]) / 2
                since, x, y = self._path[-3:]
                if since < self._frame:
                    self._path.extend([self._frame, x, y])
                self._path.extend([frame, *np.add((shift @ centre - centre)[:2], (x, y))])
        self._frame = frame

    def take_shift(self) -> np.ndarray:
        """The (3, 3) map of the background since the last call."""
        shift, self._shift = self._shift, STILL
        self.is_moving = bool(self._last and self._last.is_moved_by(shift))
        return shift if self.is_moving else STILL

    def sway(self, frames: np.ndarray) -> np.ndarray:
        """(frames, 2): how far the middle of the picture had moved by each."""
        known, *places = np.reshape(self._path[:], (-1, 3)).T
        return np.column_stack([np.interp(frames, known, each) for each in places])
