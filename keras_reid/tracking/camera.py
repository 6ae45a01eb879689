"""Whether the picture has changed, and how the camera has moved."""

import cv2
import numpy as np

STILL = np.eye(2, 3)

_SIDE = 320
_NOISE = 16
"""Grey levels by which a thumbnail's pixel may flicker."""

_FEWEST_CORNERS = 12


class Thumbnail:
    """A small grey copy of a frame."""

    def __init__(self, frame: np.ndarray) -> None:
        self._scale = min(_SIDE / max(frame.shape), 1)
        size = [max(round(side * self._scale), 1) for side in frame.shape[1::-1]]
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        self._grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    def matches(self, other: "Thumbnail") -> bool:
        """Whether nothing moved between the two."""
        is_alike = self._grey.shape == other._grey.shape
        return is_alike and cv2.norm(self._grey, other._grey, cv2.NORM_INF) <= _NOISE

    def follows(self, other: "Thumbnail") -> bool:
        """Whether the two could be consecutive frames: most of the picture is about the same."""
        is_alike = self._grey.shape == other._grey.shape
        return is_alike and bool(np.median(cv2.absdiff(self._grey, other._grey)) <= _NOISE)

    def shift_to(self, later: "Thumbnail", people: np.ndarray) -> np.ndarray:
        """The (2, 3) map from this frame's background, outside `people`, to a later frame's."""
        mask = np.ones_like(self._grey)
        for left, top, width, height in (people[:, :4] * self._scale).round().astype(int):
            cv2.rectangle(mask, (left - 3, top - 3), (left + width + 3, top + height + 3), 0, -1)
        corners = cv2.goodFeaturesToTrack(self._grey, 150, 0.01, 8, mask=mask)
        if corners is None or len(corners) < _FEWEST_CORNERS or mask.shape != later._grey.shape:
            return STILL
        moved, _, _ = cv2.calcOpticalFlowPyrLK(self._grey, later._grey, corners, corners.copy())
        shift, agree = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=1.5)
        if shift is None or agree.sum() < _FEWEST_CORNERS:
            return STILL
        return shift * (1, 1, 1 / self._scale)
