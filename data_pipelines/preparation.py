"""What every kind of input has in common between the files and the model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.settings import Settings
from data_pipelines.windows import Windows

Prepared = dict[str, np.ndarray]
"""One clip, ready for a model: named arrays that share their first axis."""

Batch = dict[str, np.ndarray]
"""Prepared clips, padded and stacked, with the true length of each in `count`."""


class ArraySpec(NamedTuple):
    """One array of a prepared clip. `shape` leaves out the first axis, which varies."""

    shape: tuple[int, ...]
    dtype: str


class Preparation(Settings, ABC):
    """Turns a clip's files into arrays, without TensorFlow.

    The cache and the gRPC client both run this, and a model carries its own, so a clip is
    prepared the same way wherever it is embedded.

    Attributes:
        windows: How a clip is divided in time.
    """

    windows: Windows

    @property
    @abstractmethod
    def arrays(self) -> dict[str, ArraySpec]:
        """The arrays that `prepare` returns."""

    @abstractmethod
    def prepare(self, clip: Clip) -> Prepared:
        """Reads and prepares one clip.

        Raises:
            NoPersonError: If the clip shows nobody.
            InputError: If it cannot be read.
        """

    @abstractmethod
    def example(self, frames: int) -> Prepared:
        """A made-up clip, always the same, for building, warming up and checking a model."""

    @abstractmethod
    def sources(self, clip: Clip) -> list[str]:
        """The path of every file whose content `prepare` depends on."""

    def prepare_all(self, clips: Sequence[Clip]) -> Iterator[tuple[int, Prepared | InputError]]:
        """Yields each clip's index with its arrays or its fault, in the cheapest order."""
        for index, clip in enumerate(clips):
            try:
                yield index, self.prepare(clip)
            except InputError as error:
                yield index, error

    def frame_count(self, prepared: Prepared) -> int:
        """How many frames a prepared clip has."""
        return row_count(prepared)

    def cut(self, prepared: Prepared, start: int, stop: int) -> Prepared:
        """Frames `start` to `stop` as a clip of their own."""
        return {name: array[start:stop] for name, array in prepared.items()}

    def random_window(self, prepared: Prepared, rng: np.random.Generator) -> Prepared:
        """A window's length of frames from anywhere in a clip, or all of a shorter one."""
        length = self.windows.length
        start = int(rng.integers(max(self.frame_count(prepared) - length, 0) + 1))
        return self.cut(prepared, start, start + length)


class Augmentation(Settings, ABC):
    """Makes a random training example from a prepared clip."""

    gains_from_threads: ClassVar[bool] = False
    """Whether its calls release the GIL for long. If not, threads only slow each other."""

    @abstractmethod
    def __call__(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> Prepared:
        """Picks one window of the clip and perturbs it, drawing only from `rng`."""

    def views(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> list[Prepared]:
        """Perturbed copies of a clip or of its windows, which a closed-form fit sees beside it."""
        return []


def row_count(prepared: Prepared) -> int:
    """The length of a prepared clip's first axis: frames for video, points for depth."""
    return len(next(iter(prepared.values())))


def collate(clips: Sequence[Prepared]) -> Batch:
    """Pads prepared clips with zeros and stacks them."""
    counts = np.array([row_count(clip) for clip in clips], np.int32)
    batch = {"count": counts}
    for name, first in clips[0].items():
        batch[name] = np.zeros((len(clips), counts.max(), *first.shape[1:]), first.dtype)
        for row, clip, count in zip(batch[name], clips, counts, strict=True):
            row[:count] = clip[name]
    return batch
