"""Clips whose frames are arrays that the caller holds."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from data_pipelines.faults import decoding
from data_pipelines.limits import check_array_size
from data_pipelines.records import Clip, Track


@dataclass(frozen=True)
class MemoryClip(Clip):
    """A clip with no files, as `as_clip` makes of arrays. It equals only itself.

    Attributes:
        frames: Each is (height, width, 3) RGB bytes, or (height, width) depth. They are neither
            copied nor checked until they are read.
    """

    path: Path = Path("<frames>")
    frames: tuple[np.ndarray, ...] = field(default=(), repr=False)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the frames, in hexadecimal, which stands for a file's."""
        digest = hashlib.sha256()
        for frame in self.frames:
            digest.update(f"{frame.dtype.str}{frame.shape}".encode())
            digest.update(frame.tobytes())
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        """The frames, the sensor and the track, as a compressed `.npz` file."""
        check_array_size(self, sum(frame.nbytes for frame in self.frames))
        about = json.dumps({"sensor": self.sensor, "track": self.track and asdict(self.track)})
        file = io.BytesIO()
        np.savez_compressed(file, *self.frames, about=about, allow_pickle=False)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, source: object) -> Self:
        """The inverse of `to_bytes`, blaming `source` for damage."""
        with decoding(source), np.load(io.BytesIO(content)) as archive:
            check_array_size(source, sum(entry.file_size for entry in archive.zip.infolist()))
            frames = tuple(archive[f"arr_{index}"] for index in range(len(archive) - 1))
            about = json.loads(str(archive["about"]))
            if track := about["track"]:
                boxes = tuple(map(tuple, track["boxes"]))
                track = Track(track["number"], tuple(track["frames"]), boxes)
            return cls(frames=frames, sensor=about["sensor"], track=track)
