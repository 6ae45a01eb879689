"""The gallery's file, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.gallery.schema import APPLICATION_ID, FORMAT_VERSION, DamageError, migrate

_WAIT_SECONDS = 120
"""How long to wait for another writer."""

_PRAGMAS = (
    "synchronous = EXTRA",
    "secure_delete = ON",
    "foreign_keys = ON",
    "trusted_schema = OFF",
    "cell_size_check = ON",
    "temp_store = MEMORY",  # Or VACUUM would copy everyone into the system's temporary folder.
)


class GalleryError(InputError):
    """A fault of the gallery or of its model, and not of the clips that were given."""


def exists(path: Path) -> bool:
    """Whether a gallery is there. A first enrolment that was killed leaves an empty file."""
    if not path.exists():
        return False
    with _connect(path) as connection:
        connection.execute("BEGIN")
        return _version(connection, path) > 0


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of an existing gallery. An earlier format is migrated in memory."""
    if not exists(path):
        raise GalleryError(f"{path} does not exist. Check the path, or enrol someone to create it.")
    with _connect(path) as connection:
        connection.execute("BEGIN")
        if (version := _version(connection, path)) == FORMAT_VERSION:
            yield connection
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            connection.backup(copy)
            migrate(copy, version)
            yield copy


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """A transaction that is wholly on disk when it ends, or not at all. Creates the gallery."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    with _connect(path) as connection:
        connection.execute("BEGIN IMMEDIATE")
        if not (version := _version(connection, path)):
            path.chmod(0o600)
        migrate(connection, version)
        yield connection
        connection.execute("COMMIT")


def scrub(path: Path) -> None:
    """Rewrites the file from its live rows.

    `secure_delete` zeroes a deleted row, but not the copies that moving it between pages has
    left behind.
    """
    with _connect(path) as connection:
        connection.execute("VACUUM")


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(
            sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            # The default rollback journal is deleted at each commit. A write-ahead log would
            # keep forgotten people for as long as any reader had the gallery open.
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            yield connection
    except (sqlite3.DatabaseError, UnicodeDecodeError, DamageError) as error:
        raise GalleryError(_explain(error, path)) from None


def _explain(error: Exception, path: Path) -> str:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return f"{path} is not a gallery, or is damaged. Give a gallery's file, or restore it."
    if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CONSTRAINT):
        return (
            f"{path} is damaged: {ascii(str(error))[1:-1]:.200}. Restore it, or save what is whole "
            "with `keras-reid rebuild --skip-missing`."
        )
    return (
        f"{path}: {error}. Check that it is a gallery that you may write to, that its disk has "
        "room and that no other program holds it, and repeat the command."
    )


def _version(connection: sqlite3.Connection, path: Path) -> int:
    """A gallery's format, or 0 for an empty file. Anything else is refused."""
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if not path.stat().st_size:
        return version
    foreign = "SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index')"
    if application != APPLICATION_ID or version < 1 or connection.execute(foreign).fetchone():
        raise GalleryError(f"{path} is not a gallery, or is damaged. Give another file.")
    if version > FORMAT_VERSION:
        raise GalleryError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade keras-reid."
        )
    return version
