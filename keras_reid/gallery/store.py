"""What a gallery holds: its model, its settings, its cameras and each enrolled clip's vectors."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from data_pipelines.errors import InputError
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery import database
from keras_reid.gallery.database import GalleryError
from keras_reid.gallery.schema import STORED, DamageError, Summary, checksum, parsing, seal
from keras_reid.gallery.sketches import sketch
from keras_reid.gallery.sources import Source
from keras_reid.matching.crowd import Footage
from keras_reid.matching.similarity import centroid

_CHECKED = "person, camera, digest, source, vectors"


@dataclass(frozen=True)
class Entry:
    """One enrolled clip, with its files as `pack` gives them if the gallery keeps those."""

    person: str
    source: Source
    vectors: np.ndarray
    camera: str | None = None
    content: bytes | None = None


class Store:
    """One transaction on a gallery's file. Open it with `read` or `write`.

    Whatever it returns has passed a checksum, apart from `get` and `has_clips`.
    """

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._run = connection.execute
        self._connection = connection
        self._path = path

    @classmethod
    @contextmanager
    def read(cls, path: Path) -> Iterator[Store]:
        """A view that no writer changes while it is open."""
        with database.reading(path) as connection:
            yield cls(connection, path)

    @classmethod
    @contextmanager
    def write(cls, path: Path) -> Iterator[Store]:
        """A transaction that takes effect whole, when the block ends without an error."""
        with database.writing(path) as connection:
            store = cls(connection, path)
            _ = store.summary  # Damage must not be sealed in.
            yield store
            if connection.total_changes:
                seal(connection)

    @cached_property
    def summary(self) -> Summary:
        """The gallery as the transaction found it."""
        summary = Summary.read(self._connection)
        if summary.seal != self.get("seal"):
            raise DamageError("its list of clips, cameras and settings fails its checksum")
        return summary

    @cached_property
    def settings(self) -> dict[str, str]:
        """The settings as the transaction found them."""
        return dict(self.summary.settings)

    def get(self, key: str) -> str | None:
        """A setting as it is now, if it has been set."""
        row = self._run("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        return row and row[0]

    def set(self, key: str, value: str) -> None:
        """Stores a setting."""
        self._run("REPLACE INTO settings VALUES (?, ?)", [key, value])

    def check_model(self, embedder: Embedder) -> None:
        """Refuses a model whose vectors cannot be compared with those here."""
        card = embedder.card
        if (self.get("fingerprint"), self.get("width")) != (card.fingerprint, str(card.width)):
            raise GalleryError(
                f"{self._path} holds embeddings from {self.settings.get('model')} as it was at "
                f"enrolment, and {embedder.address} is a different model. Use the original, or "
                "make a gallery for this one with `keras-reid rebuild`."
            )

    def adopt_model(self, embedder: Embedder) -> None:
        """Ties a new gallery to the model, or checks that an old one is tied to it."""
        if self.get("fingerprint") is None:
            self.set("model", embedder.address)
            self.set("fingerprint", embedder.card.fingerprint)
            self.set("width", str(embedder.card.width))
        self.check_model(embedder)

    def holds(self, person: str, source: Source) -> bool:
        """Whether the clip is enrolled already. It is refused if that was as someone else."""
        row = self._run("SELECT person FROM clips WHERE digest = ?", [source.digest]).fetchone()
        if row and row[0] != person:
            raise InputError(
                f"{source.clip} is enrolled in {self._path} as '{row[0]}', so it cannot also be "
                f"'{person}'. If that name is wrong, forget that clip first."
            )
        return bool(row)

    def add(self, entries: Iterable[Entry]) -> int:
        """Stores the clips that are new, and returns how many were."""
        added = 0
        for entry in entries:
            if self.holds(entry.person, entry.source):
                continue
            source, vectors = entry.source, entry.vectors.astype(STORED)
            row = entry.person, entry.camera, source.digest, source.to_json(), vectors.tobytes()
            clip = self._run(
                f"INSERT INTO clips ({_CHECKED}, checksum) VALUES (?, ?, ?, ?, ?, ?)",
                [*row, checksum(*row)],
            ).lastrowid
            self._run("INSERT INTO sketches VALUES (?, ?)", [clip, sketch(clip, vectors)])
            if entry.content:
                self._run("INSERT INTO kept VALUES (?, ?)", [clip, entry.content])
            added += 1
        return added

    def remove(self, clips: Sequence[int]) -> None:
        """Deletes clips, given by id."""
        self._connection.executemany("DELETE FROM clips WHERE id = ?", [[each] for each in clips])

    def people(self) -> dict[str, int]:
        """How many clips each person has, in order of name."""
        return dict(sorted(Counter(person for _, person, _ in self.summary.clips).items()))

    def has_clips(self) -> bool:
        """Whether there seem to be any, unchecked and at once."""
        return bool(self._run("SELECT 1 FROM clips LIMIT 1").fetchone())

    def ids(self) -> list[int]:
        """Every clip that can be found, even in a gallery that fails its checksum."""
        return [clip for (clip,) in self._run("SELECT id FROM clips NOT INDEXED")]

    def entry(self, clip: int) -> Entry:
        """A clip, given by id, without its `content`."""
        query = f"SELECT checksum, {_CHECKED} FROM clips WHERE id = ?"
        stored, *row = self._run(query, [clip]).fetchone() or [None]
        if stored != checksum(*row):
            raise DamageError(f"clip {clip}, of {row[0] if row else 'nobody'}, fails its checksum")
        person, camera, digest, source, blob = row
        with parsing(f"clip {clip}"):
            vectors = np.frombuffer(blob, STORED).reshape(-1, int(self.get("width") or 0))
            return Entry(person, Source.from_json(source, digest), vectors, camera)

    def centroids(self, clips: Sequence[int]) -> np.ndarray:
        """Those of some clips, given by id."""
        return np.array([centroid(self.entry(clip).vectors) for clip in clips])

    def content(self, clip: int) -> bytes | None:
        """A clip's files, if the gallery keeps them. The clip's digest vouches for them."""
        row = self._run("SELECT content FROM kept WHERE clip = ?", [clip]).fetchone()
        return row and row[0]

    def cameras(self) -> dict[str | None, tuple[Footage, list[str]]]:
        """Each calibrated camera's footage, and the flaws that most of it had."""
        with parsing("a camera"):
            width = int(self.settings.get("width", 0))
            return {
                name or None: (Footage.from_bytes(blob, width), json.loads(flaws))
                for name, flaws, blob in self.summary.cameras
            }

    def set_camera(self, name: str | None, footage: Footage, flaws: Sequence[str]) -> None:
        """Replaces what is known of a camera."""
        row = name or "", json.dumps(flaws), footage.to_bytes()
        self._run("REPLACE INTO cameras VALUES (?, ?, ?)", row)
