import os
import sqlite3
from contextlib import closing

import pytest

from data_pipelines.errors import InputError
from data_pipelines.outputs import Output
from data_pipelines.records import Clip

NOTE = Output("note", mark=b"made by a test")


def write(path, inputs=(), force=False, text="new, made by a test"):
    with NOTE.writing(path, inputs, force) as draft:
        draft.write_text(text)


@pytest.mark.parametrize(
    "earlier", ["", "made by a test" + "." * 10**6, "." * 10**6 + "made by a test"], ids=len
)
def test_an_earlier_output_or_an_empty_file_is_replaced(tmp_path, earlier):
    (tmp_path / "out").write_text(earlier)
    write(tmp_path / "out", [tmp_path])
    assert (tmp_path / "out").read_text().startswith("new")


def test_anything_else_is_replaced_only_by_force(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match=r"out exists, and is not an earlier note.*--force"):
        write(tmp_path / "out")
    assert (tmp_path / "out").read_text() == "mine"
    write(tmp_path / "out", force=True)
    assert (tmp_path / "out").read_text().startswith("new")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_replaced_under_any_name(tmp_path, link):
    source, alias = tmp_path / "source", tmp_path / "alias"
    write(source)
    link(source, alias)
    for out, given in [(source, alias), (alias, Clip(source)), (source, Clip(tmp_path, (alias,)))]:
        with pytest.raises(InputError, match="never replaced"):
            write(out, [given], force=True)


def test_an_input_folder_keeps_its_files_and_gains_no_frame(tmp_path):
    (tmp_path / "weights").write_text("mine")
    with pytest.raises(InputError, match="never replaced"):
        write(tmp_path / "weights", [tmp_path], force=True)
    with pytest.raises(InputError, match="would become a frame"):
        write(tmp_path / "sheet.png", [Clip(tmp_path)], force=True)


def test_a_gallery_a_folder_and_a_pipe_are_never_replaced(tmp_path):
    with closing(sqlite3.connect(tmp_path / "gallery")) as connection:
        connection.execute("CREATE TABLE 'made by a test' (a)")
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    for name in ("gallery", "folder", "pipe"):
        with pytest.raises(InputError, match=f"{name} is a "):
            write(tmp_path / name, force=True)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    def work():
        with NOTE.writing(tmp_path / "out") as draft:
            draft.write_text("made by a test")
            (tmp_path / "out").write_text("mine")

    with pytest.raises(InputError, match="not an earlier note"):
        work()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
