"""Synthetic scenes of the pixel model's people, and a stand-in for the detector that finds them."""

from typing import NamedTuple

import av
import cv2
import numpy as np

from tests.keras_reid.matching.pixel_model import pattern

FPS, SIZE, BODY = 10, (240, 320), (24, 48)


class Walk(NamedTuple):
    """Someone who crosses from `start` to `end` in one of four lanes, from `first` to `last`."""

    person: int
    first: int
    last: int
    lane: float = 0
    start: int = 20
    end: int = 100

    def box(self, frame):
        left = np.interp(frame, (self.first, self.last), (self.start, self.end))
        return round(left), round(6 + 58 * self.lane), *BODY


def body(person):
    return cv2.resize(pattern(person).astype(np.uint8), BODY, interpolation=cv2.INTER_NEAREST)


def street(walks, frames):
    for frame in range(frames):
        pixels = np.zeros((*SIZE, 3), np.uint8)
        for walk in walks:
            if walk.first <= frame <= walk.last:
                left, top, width, height = walk.box(frame)
                pixels[top : top + height, left : left + width] = body(walk.person)
        yield pixels


def record(path, walks, frames, format=None):
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w", format=format) as container:
        options = {"preset": "ultrafast", "qp": "5", "g": "5"}
        stream = container.add_stream("libx264", FPS, options, height=SIZE[0], width=SIZE[1])
        for pixels in street(walks, frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))
    return path


def find_blobs(picture, threads=None):
    """A `Detector` for which a person is any patch that is not black."""
    lit = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) > 45
    patches = cv2.connectedComponentsWithStats(lit.astype(np.uint8))[2][1:]
    return np.array([(*x[:4], 0.99) for x in patches if x[4] > 200]).reshape(-1, 5)
