"""A scan's people, arranged so that a search reads only the likeliest of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from data_pipelines.faults import decoding
from data_pipelines.storage import atomic_path
from keras_reid.scenes.records import Person, Provenance


class _Heading(Provenance):
    cameras: tuple[str, ...]


@dataclass(frozen=True)
class Catalogue:
    """A row for each person in each camera that saw them.

    Attributes:
        provenance: Which model made the vectors.
        vectors: (rows, width).
        people: Each row's person, as a key to `person`.
        cameras: Each row's camera.
    """

    provenance: Provenance
    vectors: np.ndarray
    people: list[str]
    cameras: list[str]
    _entries: list[bytes]
    _source: object

    @classmethod
    def of(
        cls, provenance: Provenance, people: Iterable[tuple[Person, Mapping[str, np.ndarray]]]
    ) -> Self:
        """From each person, and their vector in each camera."""
        rows = list(people)
        entries = [person.model_dump_json().encode() for person, _ in rows]
        keys = [str(place) for place, (_, looks) in enumerate(rows) for _ in looks]
        cameras = [camera for _, looks in rows for camera in looks]
        vectors = np.array([each for _, looks in rows for each in looks.values()], np.float32)
        return cls(provenance, vectors, keys, cameras, entries, "A scan")

    @classmethod
    def read(cls, file: Path) -> Self:
        """The inverse of `write`."""
        with decoding(file), file.open("rb") as stream:
            vectors = np.load(file, mmap_mode="r")
            stream.seek(vectors.offset + vectors.nbytes)
            people, cameras = np.load(stream).tolist()
            first, *entries = stream.read().splitlines()
            heading = _Heading.model_validate_json(first)
            names = [heading.cameras[place] for place in cameras]
            return cls(heading, np.asarray(vectors), list(map(str, people)), names, entries, file)

    def write(self, file: Path) -> None:
        """Writes two arrays as `.npy`, then a line of JSON for the whole and for each person."""
        names, cameras = np.unique(self.cameras, return_inverse=True)
        own = self.provenance
        heading = _Heading(model=own.model, fingerprint=own.fingerprint, cameras=names.tolist())
        with atomic_path(file) as draft, draft.open("wb") as stream:
            np.save(stream, self.vectors)
            np.save(stream, np.array([list(map(int, self.people)), cameras], np.int32))
            stream.write(b"\n".join([heading.model_dump_json().encode(), *self._entries]))

    def person(self, key: str) -> Person:
        """One of `people`, with their name and their visits."""
        with decoding(self._source):
            return Person.model_validate_json(self._entries[int(key)])
