import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Tracklet

CLEAN = """path,person,camera,split
a/1.mp4,007,door,train
a/2.mp4,NA,,val
b/3.mp4,José,hall,test
"""

SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "letter case": CLEAN.replace("path,person", "Path,PERSON").replace("train", "Train"),
    "spaces": CLEAN.replace(",", " , "),
    "no-break spaces": CLEAN.replace(",", "\u00a0,"),
    "quotes": CLEAN.replace("007", ' "007"'),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Clips, March; second week\n\n" + CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows paths": CLEAN.replace("/", "\\"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "long split names": CLEAN.replace("val", "validation").replace("test", "Testing"),
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "repeated header": CLEAN.replace("b/3", "path,person,camera,split\nb/3"),
}


def read(folder, text):
    (folder / "clips.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tracklets(folder / "clips.csv")


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_reads_the_same(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]) == [
        Tracklet(Clip(tmp_path / "a" / "1.mp4"), "007", "door", "train"),
        Tracklet(Clip(tmp_path / "a" / "2.mp4"), "NA", None, "val"),
        Tracklet(Clip(tmp_path / "b" / "3.mp4"), "José", "hall", "test"),
    ]


@given(
    name=st.text("ab07,;|\"'=$<é", min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_name_survives_a_csv_writer(tmp_path_factory, name, delimiter):
    path = tmp_path_factory.mktemp("names") / "clips.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("person", "path"), (name, "a.mp4")])
    assert [tracklet.person for tracklet in read_tracklets(path)] == [name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header"),
        ("file,name\na.mp4,ann", "has no header"),
        ("path,person\n", "holds no clips"),
        ("path,person,Person\na.mp4,ann,bo", "two columns called 'person'"),
        ("path,person\na.mp4,", "line 2: 'person' is empty"),
        ("path,person\na.mp4,#N/A", "line 2: 'person' is #N/A"),
        ("path,person\na.mp4,Lee, Ann", "line 2: more cells than columns"),
        ('path,person\na.mp4,"Ann\nb.mp4,Bo\n', "line 2: .*quote"),
        ("path,person,split\n\na.mp4,ann,tran", "line 3: the split must be .*'tran'"),
        ("path,person,track\na.mp4,ann,3", "both 'tracks'"),
        ("path,person,tracks,track\na.mp4,ann,a.txt,3", "line 2: .*a.txt: there is no such file"),
        (CLEAN.encode("cp1252"), "Save it as 'CSV UTF-8'"),
        (CLEAN.encode("utf-16"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_every_bad_row_is_named_at_once(tmp_path):
    with pytest.raises(InputError, match=r"(?s)30 problems.*line 2:.*line 21:.*10 more"):
        read(tmp_path, "path,person\n" + "a.mp4,\n" * 30)


def test_a_misspelt_column_is_not_ignored_silently(tmp_path, caplog):
    read(tmp_path, "path,person,spilt\na.mp4,ann,test")
    assert "spilt" in caplog.text


def test_a_row_can_name_a_track_of_a_whole_video(tmp_path):
    (tmp_path / "hall.txt").write_text("1,4,10,20,30,60\n2,4,11,20,30,60\n2,9,50,20,30,60\n")
    header = "path,person,tracks,track\n"
    ann, bo = read(tmp_path, header + "hall.mp4,ann,hall.txt,4\nhall.mp4,bo,hall.txt,9.0")
    assert ann.clip.path == bo.clip.path == tmp_path / "hall.mp4"
    assert (ann.clip.track.frames, bo.clip.track.frames) == ((0, 1), (1,))
    with pytest.raises(InputError, match=r"line 2: .*hall.txt has no track 5"):
        read(tmp_path, header + "hall.mp4,ann,hall.txt,5")


def test_a_row_can_name_an_array_and_a_sensor(tmp_path):
    [tracklet] = read(tmp_path, "path,person,member,sensor\nall.h5,ann,ann/1,kinect-v2")
    assert tracklet.clip == Clip(tmp_path / "all.h5", member="ann/1", sensor="kinect-v2")


def test_a_folder_stands_for_its_manifest(tmp_path):
    (tmp_path / "manifest.csv").write_text(CLEAN, encoding="utf-8")
    assert read_tracklets(tmp_path) == read_tracklets(tmp_path / "manifest.csv")


def test_a_quoted_cell_may_hold_a_line_break_but_not_other_rows(tmp_path):
    text = 'path,person,notes\na.mp4,"Ann\r\nLee","one,\ntwo"\nb.mp4,Bo,'
    assert [each.person for each in read(tmp_path, text)] == ["Ann Lee", "Bo"]
    for rows in ('a.mp4,Ann,"tall\nb.mp4,Bo,\n', 'a.mp4,"Ann,\nb.mp4,"Bo",\n'):
        with pytest.raises(InputError, match=r"line 2: .*Close its quotes"):
            read(tmp_path, "path,person,notes\n" + rows)


def test_cameras_that_look_the_same_draw_a_caution(tmp_path, caplog):
    read(tmp_path, "path,person,camera\na.mp4,Ann,Door\nb.mp4,Ann\u200b,door")
    assert "'Door' and 'door' count as different cameras" in caplog.text
    assert "'Ann' and 'Ann\\u200b' count as different people" in caplog.text


def test_a_row_can_say_how_its_tracks_count_frames(tmp_path):
    (tmp_path / "hall.txt").write_text("3,4,50,20,30,60\n")
    [each] = read(tmp_path, "path,person,tracks,track,first_frame\nhall.mp4,ann,hall.txt,4,0")
    assert each.clip.track.frames == (3,)
