"""One camera's crops of a passer-by, as a detector would cut them."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.crowd.fabrics import noise
from data_pipelines.synthetic.crowd.optics import Light, Sensor
from data_pipelines.synthetic.crowd.people import Person
from data_pipelines.synthetic.crowd.posing import Bearing
from data_pipelines.synthetic.crowd.scenery import SCENE, scene
from data_pipelines.synthetic.crowd.tubes import CANVAS, STATURE, Part
from data_pipelines.video.cropping import crop, whole

_STEP = 0.9  # Radians of the gait from one frame to the next.


class Shot(NamedTuple):
    """(frames, height, width, 3) RGB bytes, and the `Part` of the person that each pixel shows."""

    frames: np.ndarray
    parts: np.ndarray


class _Cutout(NamedTuple):
    """A lit figure on `CANVAS`, and its parts."""

    colours: np.ndarray
    parts: np.ndarray


class Viewpoint:
    """A camera at its place. Those whom it filmed before stay around as bystanders.

    Args:
        rng: Draws the camera, and then all that happens before it.
        size: The height and width of its crops.
    """

    def __init__(self, rng: Generator, size: tuple[int, int]) -> None:
        self._rng, self._size = rng, size
        self._elevation = min(abs(rng.normal(0.15, 0.22)), 0.85)
        self._scene = scene(rng, self._elevation)
        self._light, self._sensor = Light.draw(rng), Sensor.draw(rng)
        self._path = rng.uniform(0, 2 * np.pi), rng.choice([0.25, 0.6, 3])
        self._range = rng.uniform(0.1, 1)
        self._margins = rng.uniform(-0.01, 0.07), rng.uniform(0.35, 0.52)
        self._crowding = rng.uniform(0, 0.45)
        self._bystanders: deque[_Cutout] = deque(maxlen=8)

    def film(self, person: Person, frames: int = 1) -> Shot:
        """One pass of `person`."""
        rng = self._rng
        bearing, phase = Bearing.draw(rng), rng.uniform(0, 2 * np.pi)
        heading = rng.normal(*self._path) + np.pi * (rng.random() < 0.3)
        light = self._light
        if rng.random() < 0.3:  # The weather changes, or they walk into the shade.
            light = replace(Light.draw(rng), direction=light.direction)
        gain, scale = np.exp(rng.normal(0, (0.08, 0.15)))
        place = rng.uniform(-self._range, self._range, 2)
        framing = self._framing()
        crops = []
        for frame in range(frames):
            elevation = self._elevation + rng.normal(0, 0.03)
            heading += rng.normal(0, 0.08)
            bones = bearing.bones(person.walker, phase + _STEP * frame, heading, elevation)
            sight = person.figure.seen(*bones)
            cutout = _Cutout(np.zeros((*CANVAS, 3), np.float32), np.zeros(CANVAS, np.uint8))
            cutout.colours.reshape(-1, 3)[sight.pixels] = light.on(sight, rng)
            cutout.parts.ravel()[sight.pixels] = sight.parts
            place[1] += 0.06 * bearing.pace * np.sin(heading)
            picture, parts = self._cut(*self._compose(cutout, place), cutout.parts > 0, framing)
            pixels = self._sensor.record(picture, gain, scale, rng)
            crops.append((crop(pixels, whole(pixels), *self._size), parts))
        self._bystanders.append(cutout)
        return Shot(*map(np.array, zip(*crops, strict=True)))

    def _compose(self, cutout: _Cutout, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The person before the scene at `place` (from -1 to 1), among bystanders and things."""
        rng = self._rng
        picture, parts = self._backdrop(place), np.zeros(CANVAS, np.uint8)
        feet = CANVAS[1] // 2, int(np.flatnonzero(cutout.parts.any(axis=1))[-1]) - 5
        shadow = np.ones(CANVAS, np.float32)
        reach = int(rng.uniform(15, 50)), int(rng.uniform(4, 12))
        cv2.ellipse(shadow, feet, reach, rng.normal(0, 15), 0, 360, rng.uniform(0.5, 1), -1)
        picture *= cv2.blur(shadow, (7, 5))[..., None]

        def paste(colours: np.ndarray, mask: np.ndarray, labels: np.ndarray) -> None:
            cv2.copyTo(colours, mask, picture)
            cv2.copyTo(labels, mask, parts)

        nothing = np.full(CANVAS, Part.NOTHING, np.uint8)
        while self._bystanders and rng.random() < self._crowding:
            paste(*self._bystander(rng.uniform(0.1, 0.3), rng.uniform(0.6, 1)), nothing)
        paste(cutout.colours, cutout.parts, cutout.parts)
        if self._bystanders and rng.random() < 0.25 * self._crowding:
            paste(*self._bystander(rng.uniform(0.17, 0.3), rng.uniform(1, 1.2)), nothing)
        if rng.random() < 0.08:  # A post, or something low.
            mask, left = np.zeros(CANVAS, np.uint8), rng.integers(20, 90)
            is_post = rng.random() < 0.4
            top, width = (0, rng.integers(4, 14)) if is_post else rng.integers((125, 25), (180, 90))
            mask[top:, max(left - width // 2, 0) : left + width] = 1
            paste(self._backdrop(rng.uniform(-1, 1, 2)), mask, nothing)
        return picture, parts

    def _backdrop(self, place: np.ndarray) -> np.ndarray:
        top, left = (np.subtract(SCENE, CANVAS) * (1 + place.clip(-1, 1)) / 2).astype(int)
        return self._scene[top : top + CANVAS[0], left : left + CANVAS[1]].copy()

    def _bystander(self, aside: float, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """The colours and the mask of someone `aside` statures to the left or right."""
        rng = self._rng
        other = self._bystanders[rng.integers(len(self._bystanders))]
        move = cv2.getRotationMatrix2D((CANVAS[1] / 2, CANVAS[0] / 2), 0, scale)
        move[0, 2] += STATURE * rng.choice([-1, 1]) * aside
        move[1, 2] += 300 * (scale - 1) * self._elevation  # Farther is higher.
        colours, mask = (
            cv2.warpAffine(each, move, CANVAS[::-1], flags=cv2.INTER_NEAREST) for each in other
        )
        return colours, mask

    def _framing(self) -> np.ndarray:
        """A box's top, bottom, middle and half width, in heights of the person from their crown."""
        rng, (margin, aspect) = self._rng, self._margins
        box = np.array([-margin, 1 + margin, 0, aspect * (0.5 + margin)])
        box += rng.normal(0, (0.015, 0.02, 0.02, 0.015)) * (3 if rng.random() < 0.15 else 1)
        if rng.random() < 0.05:  # Cut off by the edge of the picture, or by a desk.
            box[1] = rng.uniform(0.5, 0.85)
        return box

    def _cut(
        self, picture: np.ndarray, parts: np.ndarray, outline: np.ndarray, framing: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cuts out the box, tilted and rippled a little so that no outline is a clean curve."""
        rng = self._rng
        rows, columns = np.nonzero(outline)
        tall = rows[-1] - rows[0]
        top, bottom, middle, half = tall * (framing + rng.normal(0, 0.008, 4))
        half = max(half, rng.uniform(0.3, 0.55) * np.ptp(columns))
        size = int(bottom - top), int(2 * half)
        y, x = np.indices(size, np.float32)
        x += rng.normal(0, 0.03) * (y - size[0] / 2) + float(columns.mean() + middle - half)
        y += float(rows[0] + top)
        x, y = (each + 0.5 * noise(rng, size, 6) + noise(rng, size, 30) for each in (x, y))
        picture = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        parts = cv2.remap(parts, x, y, cv2.INTER_NEAREST)
        return picture, cv2.resize(parts, self._size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
