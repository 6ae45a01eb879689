"""Where a person will be: a Kalman filter whose unit of length is their own height."""

import numpy as np

from keras_reid.detection.boxes import centres, cut_sides

# The state is the box's centre, its width and height, and the centre's velocity.
_BOX_ERROR = np.array([0.04, 0.04, 0.08, 0.07])
_FIRST_SPEED = np.array([0.8, 0.4])
"""People walk about 0.8 of their height in a second, and mostly across the picture."""

_RESIZING = np.array([0.1, 0.08])
_TURNING = np.array([0.3, 0.15])
"""How far size and velocity wander in one second."""

_PARALLAX = 1.5
"""How much further they wander before a moving camera, which moves near things more than far."""

_DEGREES = 8
"""Of the Student's t that errors follow. A detector's are now and then far off."""


class Motion:
    """One person's box and velocity, with their uncertainty."""

    def __init__(self, box: np.ndarray) -> None:
        self._state = np.r_[centres(box), box[2:4], 0, 0]
        self._covariance = np.diag(np.square(box[3] * np.append(_BOX_ERROR, _FIRST_SPEED)))

    @property
    def box(self) -> np.ndarray:
        """Left, top, width and height."""
        return np.append(self._state[:2] - self._state[2:4] / 2, self._state[2:4])

    def advance(self, seconds: float, shift: np.ndarray) -> None:
        """Moves on in time, while the camera moves the background by the (3, 3) map `shift`."""
        step, camera = np.eye(6), np.eye(6) * np.sqrt(abs(np.linalg.det(shift[:2, :2])))
        step[[0, 1], [4, 5]] = seconds
        camera[:2, :2] = camera[4:, 4:] = shift[:2, :2]
        noise = np.diag(np.r_[0, 0, _RESIZING**2 * seconds, 0, 0])
        wander = [[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]]
        noise[np.ix_([0, 1, 4, 5], [0, 1, 4, 5])] = np.kron(wander, np.diag(_TURNING**2))
        noise *= 1 if np.array_equal(shift, np.eye(3)) else _PARALLAX**2
        step = camera @ step
        self._state = step @ self._state + np.append(shift[:2, 2], np.zeros(4))
        self._covariance = step @ self._covariance @ step.T + noise * self._state[3] ** 2

    def likelihoods(self, boxes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """The log density of each box in a picture of `size` being theirs, up to a constant."""
        spread, errors = self._spread(1), self._errors(boxes, size)
        distances = (errors @ np.linalg.inv(spread) * errors).sum(axis=1)
        volume = np.linalg.slogdet(spread / self._state[3] ** 2)[1]
        return -volume / 2 - (_DEGREES + 4) / 2 * np.log1p(distances / _DEGREES)

    def correct(self, box: np.ndarray, purity: float, size: tuple[int, ...]) -> None:
        """Takes in a detection. One that others overlap is trusted less."""
        gain = self._covariance[:, :4] @ np.linalg.inv(self._spread(2 - purity))
        self._state = self._state + gain @ self._errors(box, size)
        self._state[2:4] = self._state[2:4].clip(1)
        self._covariance = self._covariance - gain @ self._covariance[:4]

    def _errors(self, boxes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """A box that the picture's edge cuts goes on beyond it, as far as they are expected to."""
        start, length = self.box[:2], self._state[2:4]
        low, high = boxes[..., :2], boxes[..., :2] + boxes[..., 2:4]
        before, after = cut_sides(boxes, size)
        low, high = (
            np.where(before, np.minimum(low, np.minimum(start, high - length)), low),
            np.where(after, np.maximum(high, np.maximum(start, low) + length), high),
        )
        return np.concatenate([(low + high) / 2, high - low], axis=-1) - self._state[:4]

    def _spread(self, doubt: float) -> np.ndarray:
        return self._covariance[:4, :4] + np.diag(np.square(doubt * _BOX_ERROR * self._state[3]))
