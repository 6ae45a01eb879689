"""How a clip is divided in time."""

from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from data_pipelines.settings import Settings

MAX_REQUEST_FRAMES = 256
"""The most frames of one clip that a model takes in one call. Longer clips go in pieces."""

MAX_REQUEST_CLIPS = 16
"""The most clips, or pieces, in one call."""


class Windows(Settings):
    """Windows of `length` frames, one every `step` frames.

    Frames past the last whole window are unused. A clip shorter than `length` has one window,
    in which its last frame repeats.

    Attributes:
        length: Frames in a window.
        step: Frames from the start of one window to the start of the next.
        limit: The most windows embedded of one clip. A longer clip keeps evenly spaced ones.
    """

    length: PositiveInt
    step: PositiveInt
    limit: PositiveInt = 32

    @model_validator(mode="after")
    def _fits_one_request(self) -> Self:
        if self.length > MAX_REQUEST_FRAMES:
            raise ValueError(f"length is at most {MAX_REQUEST_FRAMES} (received {self.length})")
        return self

    def count(self, frames: int) -> int:
        """How many windows `frames` frames hold, before `limit` applies."""
        return max(frames - self.length, 0) // self.step + 1

    def starts(self, frames: int) -> np.ndarray:
        """The first frame of each window that is embedded."""
        return np.array(spread(self.count(frames), self.limit)) * self.step

    def pieces(self, frames: int) -> list[np.ndarray]:
        """Groups `starts` into runs that leave no frame unused and fit in one call."""
        pieces: list[list[int]] = []
        for start in self.starts(frames):
            if (
                pieces
                and start - pieces[-1][-1] <= max(self.length, self.step)
                and start + self.length - pieces[-1][0] <= MAX_REQUEST_FRAMES
            ):
                pieces[-1].append(start)
            else:
                pieces.append([start])
        return [np.array(piece) for piece in pieces]


def spread(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced indices below `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
