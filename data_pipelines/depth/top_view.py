"""A room seen from above, as a map of the ground that upright points cover."""

import cv2
import numpy as np

_ARM = 1.0  # Metres. The furthest that a limb reaches from the trunk's axis.
_TRUNK = 0.35
_CELL = 0.08
_RANGE = 7.2  # Metres to each side of the camera.
_SIDE = round(2 * _RANGE / _CELL)
_LAYERS = 64  # They wrap around, since a stand-in for the floor may be far below everything.
_DISC = (np.hypot(*np.mgrid[-3:4, -3:4]) < 2.5).astype(np.uint8)


class Furniture:
    """The space that was filled while the people were somewhere else."""

    def __init__(self) -> None:
        self._filled = np.zeros(_SIDE * _SIDE * _LAYERS, bool)

    def learn(self, points: np.ndarray, people: list[np.ndarray], haunts: list[np.ndarray]) -> None:
        """Takes in all points that are out of the reach of the `people` at each (x, z).

        It leaves the `haunts` where anyone stood at another moment: they may have been missed.
        """
        for places, radius in ((people, _ARM), (haunts, _TRUNK)):
            for place in places:
                points = points.compress(distance_to(points, place) > radius, axis=1)
        self._filled[_voxels(points)] = True

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which of the points are furniture."""
        return self._filled.take(_voxels(points))


def is_largest_object(points: np.ndarray) -> np.ndarray:
    """Which points are over the unbroken piece of ground that has most of them."""
    objects = cv2.connectedComponents(_ground(points))[1].take(_cells(points)).astype(int)
    return objects == np.bincount(objects, minlength=1).argmax()


def over(points: np.ndarray, figure: np.ndarray) -> np.ndarray:
    """Which of `points` lie over the ground that `figure` covers, or a foot's length from it."""
    return cv2.dilate(_ground(figure), _DISC).view(bool).take(_cells(points))


def distance_to(points: np.ndarray, position: np.ndarray) -> np.ndarray:
    """How far each point is from the vertical line through (x, z)."""
    x, z = position.tolist()
    return np.sqrt((points[0] - x) ** 2 + (points[2] - z) ** 2)


def _ground(points: np.ndarray) -> np.ndarray:
    ground = np.zeros((_SIDE, _SIDE), np.uint8)
    ground.ravel()[_cells(points)] = 1
    return ground


def _cells(points: np.ndarray) -> np.ndarray:
    x, z = ((points[::2] + _RANGE) / _CELL).clip(0, _SIDE - 1).astype(np.int32)
    return x * _SIDE + z


def _voxels(points: np.ndarray) -> np.ndarray:
    return _cells(points) * _LAYERS + ((points[1] / _CELL).astype(np.int32) & _LAYERS - 1)
