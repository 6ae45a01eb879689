"""One video's passages on disk, so that a scan holds none in memory and can be resumed."""

import hashlib
import io
import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from data_pipelines.faults import decoding
from data_pipelines.records import Track
from data_pipelines.storage import atomic_path, private_folder, read_json, write_text
from keras_reid.detection.detector import Detector
from keras_reid.scenes.grouping import Appearance
from keras_reid.scenes.records import Video
from keras_reid.tracking.trail import Passage, as_track

_LONGEST_GAP = 1.0
"""Seconds out of view that do not end a visit."""


class Shelf:
    """A folder with a file for each passage."""

    def __init__(self, scan: Path, name: str) -> None:
        self.path = scan.absolute() / "tracks" / name
        self._journal = self.path / "detections.jsonl"
        self._receipt = self.path / "done.json"

    def finished(self, key: str) -> Video | None:
        """The video, if the work that `key` stands for was done to the end."""
        receipt = read_json(self._receipt) if self._receipt.exists() else {}
        return Video.parse(receipt["video"], self._receipt) if receipt.get("key") == key else None

    def start(self) -> None:
        """Empties the shelf, but for what a killed scan had detected."""
        private_folder(private_folder(self.path.parent) / self.path.name)
        self._receipt.unlink(missing_ok=True)
        for file in self.path.glob("*.npz"):
            file.unlink()

    def finish(self, key: str, video: Video) -> None:
        """Marks the work as done."""
        write_text(self._receipt, json.dumps({"key": key, "video": video.model_dump()}))
        self._journal.unlink(missing_ok=True)

    def discard(self) -> None:
        """Removes the whole shelf."""
        shutil.rmtree(self.path, ignore_errors=True)

    def file(self, number: int) -> Path:
        """Where a passage is kept."""
        return self.path / f"{number}.npz"

    def put(self, number: int, passage: Passage) -> None:
        """Stores a passage, with its pictures as JPEG."""
        arrays = {name: getattr(passage, name) for name in ("frames", "boxes", "vector", "weight")}
        with atomic_path(self.file(number)) as draft:
            np.savez(draft, *map(_jpeg, passage.pictures), **arrays)

    def appearances(self, video: Video) -> Iterator[Appearance]:
        """Every passage that is stored, in order."""
        for number in sorted(int(file.stem) for file in self.path.glob("*.npz")):
            with decoding(self.file(number)), np.load(self.file(number)) as stored:
                frames, vector, weight = (stored[name] for name in ("frames", "vector", "weight"))
            spans = join_spans(np.column_stack([frames, frames]), video.fps)
            yield Appearance(video.name, number, video.camera, spans, vector, float(weight))

    def track(self, number: int, person: int) -> Track:
        """A passage's boxes, under its person's id."""
        with decoding(self.file(number)), np.load(self.file(number)) as stored:
            return as_track(person, stored["frames"], stored["boxes"])

    def pictures(self, number: int) -> list[bytes]:
        """A passage's JPEG pictures."""
        with decoding(self.file(number)), np.load(self.file(number)) as stored:
            return [stored[name].tobytes() for name in stored if name.startswith("arr_")]

    def remembering(self, key: str, detector: Detector) -> Detector:
        """A detector that repeats what it said before a kill, if that was of the same work."""
        said: dict[str, list[list[float]]] = {}
        self._journal.touch(0o600)
        for line in self._journal.read_bytes().splitlines():
            with suppress(ValueError):  # A kill may leave half a line.
                said |= json.loads(line)
        writing = threading.Lock()

        def detect(picture: np.ndarray) -> np.ndarray:
            hashed = hashlib.sha256(key.encode())
            hashed.update(np.ascontiguousarray(picture).data)
            if (found := said.get(digest := hashed.hexdigest())) is None:
                found = np.asarray(detector(picture)).tolist()
                with writing, self._journal.open("a") as journal:
                    journal.write(f"\n{json.dumps({digest: found})}")
            return np.reshape(found, (-1, 5))

        return detect


def join_spans(spans: np.ndarray, fps: float) -> np.ndarray:
    """Joins (spans, 2) first and last frames, which are in order, across short gaps."""
    breaks = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > max(_LONGEST_GAP * fps, 1))
    return np.column_stack([spans[np.r_[0, breaks + 1], 0], spans[np.r_[breaks, -1], 1]])


def _jpeg(picture: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=85)
    return np.frombuffer(file.getvalue(), np.uint8)
