"""The gallery's tables, the checksums that vouch for them, and the way from each format on."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from data_pipelines.errors import InputError
from keras_reid.gallery.sketches import sketch
from keras_reid.matching.strangers import Strangers

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"KRID")

STORED = np.dtype("<f2")
"""The type of a clip's vectors."""

_TO_FORMAT_1 = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE clips (
        id INTEGER PRIMARY KEY,
        person TEXT NOT NULL,
        digest BLOB NOT NULL UNIQUE,
        source TEXT NOT NULL,
        vectors BLOB NOT NULL)""",
    "CREATE INDEX clips_by_person ON clips (person)",
    # Apart from the vectors, so that reading every sketch does not read the whole file.
    """CREATE TABLE sketches (
        clip INTEGER PRIMARY KEY REFERENCES clips ON DELETE CASCADE,
        sketch BLOB NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_TO_FORMAT_2 = (
    "ALTER TABLE clips ADD camera TEXT",
    "ALTER TABLE clips ADD checksum INTEGER",
    "DROP INDEX clips_by_person",
    "CREATE INDEX clips_by_person ON clips (person, camera)",
    """CREATE TABLE kept (
        clip INTEGER PRIMARY KEY REFERENCES clips ON DELETE CASCADE,
        content BLOB NOT NULL)""",
    "CREATE TABLE cameras (name TEXT PRIMARY KEY, flaws TEXT NOT NULL, footage BLOB NOT NULL)",
)


class DamageError(Exception):
    """What is stored is not what was written."""


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Takes a stored value that makes no sense for damage."""
    try:
        yield
    except InputError:
        raise
    except ValueError, TypeError, LookupError, OverflowError, RecursionError:
        raise DamageError(f"{what} cannot be read") from None


def checksum(*values: Any) -> int:
    """A CRC-32 of bytes and plain values, which is the same in every release of Python."""
    total = 0
    for value in values:
        content = value if isinstance(value, bytes) else json.dumps(value, default=repr).encode()
        total = zlib.crc32(content, total)
    return total


class Summary(NamedTuple):
    """All that a search reads of every row. The setting `seal` is its checksum."""

    settings: list[tuple[str, str]]
    clips: list[tuple[int, str, str | None]]
    sketches: bytes
    cameras: list[tuple[str, str, bytes]]

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Summary:
        """Reads it unchecked."""
        rows = connection.execute
        with parsing("the list of clips"):
            return cls(
                rows("SELECT key, value FROM settings WHERE key != 'seal' ORDER BY key").fetchall(),
                sorted(rows("SELECT id, person, camera FROM clips INDEXED BY clips_by_person")),
                b"".join([each for (each,) in rows("SELECT sketch FROM sketches ORDER BY clip")]),
                rows("SELECT name, flaws, footage FROM cameras ORDER BY name").fetchall(),
            )

    @property
    def seal(self) -> str:
        """The checksum."""
        cameras = (value for row in self.cameras for value in row)
        return str(checksum(self.settings, self.clips, self.sketches, *cameras))


def seal(connection: sqlite3.Connection) -> None:
    """Vouches for the gallery as it now is."""
    connection.execute("REPLACE INTO settings VALUES ('seal', ?)", [Summary.read(connection).seal])


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Brings a gallery of format `version`, or an empty file at 0, to the present format."""
    if version == FORMAT_VERSION:
        return
    for statements in (_TO_FORMAT_1, _TO_FORMAT_2)[version:]:
        for statement in statements:
            connection.execute(statement)
    with parsing("the earlier format"):
        _fill_format_2(connection)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    seal(connection)


def _fill_format_2(connection: sqlite3.Connection) -> None:
    """Format 1 had no checksums, so a clip gets one if its vectors still have unit length."""
    run = connection.execute
    settings = dict(run("SELECT key, value FROM settings"))
    run("DELETE FROM settings WHERE key IN ('revision', 'calibration')")
    if calibration := settings.get("calibration"):
        strangers = Strangers.from_format_1(json.loads(calibration))
        run("INSERT INTO settings VALUES ('strangers', ?)", [strangers.model_dump_json()])
    for (clip,) in run("SELECT id FROM clips").fetchall():
        query = "SELECT person, camera, digest, source, vectors FROM clips WHERE id = ?"
        row = run(query, [clip]).fetchone()
        vectors = np.frombuffer(row[-1], STORED).reshape(-1, int(settings["width"])).astype("f4")
        if np.isfinite(vectors).all() and np.allclose(np.square(vectors).sum(1), 1, atol=0.01):
            run("UPDATE clips SET checksum = ? WHERE id = ?", [checksum(*row), clip])
            run("REPLACE INTO sketches VALUES (?, ?)", [clip, sketch(clip, vectors)])
