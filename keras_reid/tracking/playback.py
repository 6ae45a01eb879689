"""What following people through colour and through depth have in common."""

import math
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from data_pipelines.errors import InputError
from data_pipelines.records import Clip

_Shape = tuple[int, ...]


class Playback:
    """One pass over a scene. Only the people who are in view are held in memory.

    Attributes:
        fps: Frames a second.
        frames: How many have been read.
        size: Their width and height.
        fault: Why reading stopped early, if it did. Those who were found until then are yielded.
    """

    def __init__(self, scene: Clip, fps: float, glance_rate: float) -> None:
        self.fps, self.frames = fps, 0
        self.size: _Shape = ()
        self.fault: InputError | None = None
        self._scene = scene
        self._stride = max(math.ceil(fps / glance_rate - 0.01), 1)

    def _play[Frame](
        self, frames: Iterable[tuple[Frame, _Shape | None]], total: int = 0
    ) -> Iterator[Frame]:
        """Counts frames up to any damage. Each comes with its shape, if that is known."""
        name = self._scene.path.name
        try:
            for frame, shape in tqdm(
                frames, name, total or None, unit="frame", delay=2, disable=None
            ):
                if shape:
                    self._check_size(shape[1::-1])
                self.frames += 1
                yield frame
        except InputError as error:
            if not self.frames:
                raise
            where = f"{self.frames / self.fps:.1f} s (frame {self.frames})"
            self.fault = InputError(f"Stopped at {where}, and kept what came before. {error}")

    def _check_size(self, size: _Shape) -> None:
        self.size = self.size or size
        if self.size != size:
            raise InputError(
                f"{self._scene} has changed size by frame {self.frames + 1}. Give each recording, "
                "and each photo, by itself."
            )
