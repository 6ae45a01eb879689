"""A close look at a place where someone may be: is it a person, and which points are theirs?"""

import cv2
import numpy as np

from data_pipelines.depth.floor import Floor
from data_pipelines.depth.frame import FAR, NEAR, Frame
from data_pipelines.depth.networks import Network

NETWORK = Network("portraits", batch=1)
"""It gives the log odds of a person, the way to their crown, and each sample's log odds."""

SHAPE = (80, 64)
STRIDE = 0.1
"""Metres. The unit in which the network gives the way to a crown."""

# All lengths are in metres.
_SPACING = 0.032  # Between samples, at the distance of the middle one.
_ROWS, _COLUMNS = (_SPACING * (np.arange(side) - (side - 1) / 2) for side in SHAPE)
_MIDDLE = np.array([0, -0.65, 0])  # From the crown. It leaves room for raised arms and for feet.
_REACH = 1.1
_THICKNESS = 0.3
_HEIGHTS = (-2.2, 0.9)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Samples:
    """A grid of samples around a possible crown, of one size in metres whatever the camera.

    Args:
        picture: A `Frame.pinhole`.
        floor: The level on which the person would stand.
        guess: The upright (x, y, z) where their crown would be.

    Attributes:
        across: Each column's x / z.
        up: Each row's y / z.
        depth: Each sample's z: zero for no reading, and negative outside the picture.
        points: Each sample in the camera's axes, as (3, rows × columns).
    """

    def __init__(self, picture: Frame, floor: Floor, guess: np.ndarray) -> None:
        self.floor, self._guess = floor, guess
        x, y, z = floor.to_camera((guess + _MIDDLE)[:, None])[:, 0]
        self.across = ((x + _COLUMNS) / max(z, 0.6)).astype(np.float32)
        self.up = ((y - _ROWS) / max(z, 0.6)).astype(np.float32)
        self._rows = _nearest(picture.up[:, 0], self.up)
        self._columns = _nearest(picture.across[0], self.across)
        self.depth = depth = np.float32(picture.scale) * self.take(picture.depth).astype(np.float32)
        depth[~((depth > NEAR) & (depth < FAR))] = 0
        depth[self._rows < 0] = depth[:, self._columns < 0] = -1
        self.points = np.array([self.across * depth, self.up[:, None] * depth, depth]).reshape(
            3, -1
        )

    def take(self, values: np.ndarray) -> np.ndarray:
        """The samples of anything that has a value for each of the picture's pixels."""
        return values.take(self._rows, axis=0).take(self._columns, axis=1)

    def channels(self) -> np.ndarray:
        """The network's input, from -1 to 1. What is behind the person looks like no reading.

        It has whether a sample is within reach, its height, depth and distance from the crown's
        vertical, how sharp an edge it is on, and whether the place is hidden.
        """
        offsets = self.floor.upright(self.points) - self._guess.astype(np.float32)[:, None]
        x, y, z = offsets.reshape(3, *SHAPE)
        radius = np.sqrt(x * x + z * z)
        is_near = (self.depth > 0) & (radius < _REACH) & (y > _HEIGHTS[0]) & (y < _HEIGHTS[1])
        away = self.floor.to_camera(self._guess[:, None])[2, 0]
        is_hidden = ~is_near & (self.depth != 0) & (self.depth < away)
        edge = cv2.morphologyEx(np.where(is_near, self.depth, 0), cv2.MORPH_GRADIENT, _CROSS)
        shape = [y / -_HEIGHTS[0], np.tanh(2 * z), radius / _REACH, np.tanh(5 * edge)]
        channels = np.array([is_near, *shape, is_hidden], np.float32)
        channels[1:-1] *= channels[0]
        return cv2.merge(list(channels))

    def cells(self, frame: Frame) -> np.ndarray:
        """For each pixel, the flat index of the sample that is next above it and to its left."""
        step = self.across[1] - self.across[0]
        columns = ((frame.across - self.across[0]) / step).clip(0, SHAPE[1] - 2).astype(np.intp)
        rows = ((self.up[0] - frame.up) / step).clip(0, SHAPE[0] - 2).astype(np.intp)
        return rows * SHAPE[1] + columns


class Portrait(Samples):
    """Samples, and what the network makes of them.

    Attributes:
        odds: The log odds that an upright person of a human size has their crown near the guess.
        crown: Where the top of their head is, upright on `floor`.
        shares: The log odds that each of `points` is theirs, or NaN where it is out of reach.
    """

    def __init__(self, picture: Frame, floor: Floor, guess: np.ndarray) -> None:
        super().__init__(picture, floor, guess)
        channels = self.channels()
        [verdict] = NETWORK(channels[None])
        self.odds, self.crown = float(verdict[0]), guess + STRIDE * verdict[1:4]
        self.shares = np.where(channels[..., 0].ravel() > 0, verdict[4:], np.nan)

    def mirrored_odds(self) -> float:
        """A second opinion on `odds`."""
        return float(NETWORK(self.channels()[None, :, ::-1])[0, 0])

    def has_left(self, picture: Frame) -> bool:
        """Whether another moment's picture shows what lies behind most of the person."""
        behind = Samples(picture, self.floor, self._guess).depth - self.depth > _THICKNESS
        own = self.shares > 0
        return bool(2 * np.count_nonzero(behind.ravel() & own) > np.count_nonzero(own))

    def crown_over(self, floor: Floor) -> np.ndarray:
        """The crown, upright on another floor."""
        return floor.upright(self.floor.to_camera(self.crown[:, None]))[:, 0]


def _nearest(slopes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of each `wanted` among evenly spaced `slopes`, or -1 outside them."""
    index = np.rint((wanted - slopes[0]) / (slopes[-1] - slopes[0]) * (len(slopes) - 1))
    return np.where((index >= 0) & (index < len(slopes)), index, -1).astype(np.intp)
