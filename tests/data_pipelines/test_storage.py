import subprocess
import sys
import tempfile

import pytest

from data_pipelines.errors import InputError
from data_pipelines.storage import atomic_path, hold_folder, write_text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fill_the_disk():
        with atomic_path(tmp_path / "file") as draft:
            draft.write_text("half")
            raise OSError("No space left on device")

    write_text(tmp_path / "file", "whole")
    with pytest.raises(OSError, match="No space"):
        fill_the_disk()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "whole")]


def test_what_is_written_is_private(tmp_path):
    with atomic_path(tmp_path / "folder") as draft:
        draft.mkdir()
        (draft / "file").write_text("text")
    assert (tmp_path / "folder").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "folder" / "file").stat().st_mode & 0o777 == 0o600


def test_a_folder_with_someone_elses_lock_like_file_is_not_taken(tmp_path):
    (tmp_path / ".lockfile").touch()
    with pytest.raises(InputError, match="not a run"), hold_folder(tmp_path / "marker", "run"):
        pass


def test_a_draft_is_removed_once_its_writer_is_dead(tmp_path):
    code = (
        "import pathlib; from data_pipelines.storage import atomic_path\n"
        f"with atomic_path(pathlib.Path({str(tmp_path / 'video')!r})) as draft:\n"
        "    draft.write_text('footage'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as writer:
        writer.stdout.readline()
        write_text(tmp_path / "other", "text")
        assert [file.read_text() for file in tmp_path.glob(".*/video")] == ["footage"]
        writer.kill()
    write_text(tmp_path / "other", "text")
    assert [file.name for file in tmp_path.iterdir()] == ["other"]


def test_only_drafts_are_removed(tmp_path):
    tempfile.mkdtemp(prefix=".partial-", dir=tmp_path)  # As release 0.1.0 left them.
    (tmp_path / ".partial-download").mkdir(0o755)
    (tmp_path / ".partial-notes").mkdir(0o700)
    with atomic_path(tmp_path / "outer") as draft:
        draft.write_text("text")
        write_text(tmp_path / "inner", "text")
    names = {file.name for file in tmp_path.iterdir()}
    assert names == {".partial-download", ".partial-notes", "outer", "inner"}
