import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.sketches import sketch
from keras_reid.gallery.sources import Source
from keras_reid.gallery.store import Entry, Store
from tests.keras_reid.matching.fakes import unit

# Enrols through `Gallery`, with enough vectors that SQLite spills them into the file before
# the commit.
WRITER = """
import os, resource, signal, sys
from dataclasses import replace
import numpy as np
from keras_reid.gallery import store
from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.pixel_model import PixelModel

class Bulky(PixelModel):
    def embed_prepared(self, prepared):
        embedding = super().embed_prepared(prepared)
        return replace(embedding, vectors=np.tile(embedding.vectors, (9000, 1)))

fault, path, *clips = sys.argv[1:]
if fault == "kill":
    sketch = store.sketch
    def die_at_the_second_clip(*args, calls=[]):
        calls.append(args)
        return os.kill(os.getpid(), signal.SIGKILL) if len(calls) > 1 else sketch(*args)
    store.sketch = die_at_the_second_clip
else:
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
Gallery(path, Bulky()).enroll("Alan", clips)
"""


def write_with_fault(fault, path, clips):
    command = [sys.executable, "-c", WRITER, fault, path, *clips]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])


def test_a_killed_writer_loses_only_its_own_enrolment(gallery, clips):
    before = gallery.path.read_bytes()
    assert write_with_fault("kill", gallery.path, clips[2]).returncode == -signal.SIGKILL
    journal = Path(f"{gallery.path}-journal")
    assert gallery.path.stat().st_size > len(before), "the kill must come in mid-write"
    assert journal.stat().st_mode & 0o077 == 0

    assert gallery.people() == {"Ada": 2, "Grace": 1}
    assert gallery.path.read_bytes() == before
    assert gallery.enroll("Alan", clips[2]) == 3


def test_a_killed_first_enrolment_can_be_repeated(tmp_path, clips):
    assert write_with_fault("kill", tmp_path / "new.db", clips[2]).returncode == -signal.SIGKILL
    assert Gallery(tmp_path / "new.db", "pixels/2").enroll("Alan", clips[2]) == 3


def test_running_out_of_room_loses_nothing(gallery, clips):
    assert "its disk has room" in write_with_fault("full", gallery.path, clips[2]).stderr
    assert gallery.people() == {"Ada": 2, "Grace": 1}
    assert gallery.identify(clips[0][2])[0].person == "Ada"


def test_writers_that_race_to_create_a_gallery_all_succeed(tmp_path, clips):
    def enroll(person):
        gallery = Gallery(tmp_path / "new.db", "pixels/1")
        return sum(gallery.enroll(f"p{person % 4}", clip) for clip in clips[person % 4])

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(enroll, range(8))) == 12
    assert Gallery(tmp_path / "new.db").people() == {f"p{person}": 3 for person in range(4)}


def test_no_byte_of_a_forgotten_person_remains(gallery):
    rng = np.random.default_rng(0)
    entries = [
        Entry(
            "Forgotten" if index % 3 == 0 else f"kept{rng.integers(50)}",
            Source(Clip(Path(f"/clips/number-{index}.avi")), rng.bytes(32)),
            unit(rng.normal(size=(rng.integers(1, 40), 96))),
        )
        for index in range(300)
    ]
    with Store.write(gallery.path) as store:
        store.add(entries)

    def traces(entry):
        content = gallery.path.read_bytes()
        parts = [entry.person.encode(), bytes(entry.source.clip.path), entry.source.digest]
        parts += [
            sketch(0, entry.vectors.astype("<f2"))[-16:],
            entry.vectors.astype("<f2").tobytes()[:16],
        ]
        return [part in content for part in parts]

    assert all(traces(entries[0]))
    with closing(sqlite3.connect(gallery.path)) as reader:
        reader.execute("SELECT * FROM settings").fetchall()
        assert gallery.forget("Forgotten") == 100
        assert list(gallery.path.parent.iterdir()) == [gallery.path]
    assert not any(any(traces(entry)) for entry in entries[::3])
    assert all(traces(entries[1]))
    assert gallery.path.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="nobody called 'Forgotten'"):
        gallery.forget("Forgotten")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "Upgrade"),
        ("CREATE VIEW v AS SELECT 1", "not a gallery"),
        ("PRAGMA application_id = 0", "not a gallery"),
    ],
)
def test_other_databases_are_refused_untouched(gallery, clips, statement, message):
    with closing(sqlite3.connect(gallery.path)) as connection:
        connection.execute(statement)
    before = gallery.path.read_bytes()
    with pytest.raises(InputError, match=message):
        gallery.enroll("Alan", clips[2][0])
    assert gallery.path.read_bytes() == before


@pytest.mark.parametrize("content", [b"path,person\n" * 20, b"x"])
def test_other_files_are_refused_untouched(tmp_path, clips, content):
    (tmp_path / "notes").write_bytes(content)
    with pytest.raises(InputError, match="not a"):
        Gallery(tmp_path / "notes", "pixels/1").enroll("Alan", clips[2][0])
    assert (tmp_path / "notes").read_bytes() == content


def test_forgetting_writes_nothing_in_the_temporary_folder(tmp_path, gallery):
    rng = np.random.default_rng(0)
    with Store.write(gallery.path) as store:  # More than SQLite's cache holds.
        vectors = unit(rng.normal(size=(4000, 96)))
        store.add(Entry("Big", Source(Clip(Path()), rng.bytes(32)), vectors) for _ in range(8))
    (temporary := tmp_path / "temporary").mkdir()
    before = temporary.stat().st_mtime_ns
    command = [sys.executable, "-m", "keras_reid", "forget", gallery.path, "--person", "Ada"]
    subprocess.run(command, check=True, env=os.environ | {"SQLITE_TMPDIR": str(temporary)})
    assert temporary.stat().st_mtime_ns == before
