import argparse
import importlib
import json
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

from data_pipelines.errors import InputError
from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.pixel_model import pattern, write_manifest


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *paths, status=None):
        name, *arguments = line.split()
        module = importlib.import_module(f"keras_reid.cli.commands.{name}")
        parser = argparse.ArgumentParser()
        module.configure(parser)
        assert (
            module.run(parser.parse_intermixed_args([*arguments, *map(str, paths)])) or None
        ) == status
        return capsys.readouterr().out

    return run


@pytest.fixture
def scene(tmp_path):
    """People 0 and 5 walk side by side, as tracks 7 and 9, in frames with odd sides."""
    (tmp_path / "scene").mkdir()
    rows = []
    for frame in range(4):
        image = np.zeros((161, 201, 3), np.uint8)
        for number, person, left in ((7, 0, 10 + frame), (9, 5, 110 + frame)):
            image[24:152, left : left + 64] = pattern(person).repeat(4, axis=0).repeat(4, axis=1)
            rows.append(f"{frame + 1},{number},{left},24,64,128,1,-1,-1,-1")
        cv2.imwrite(str(tmp_path / "scene" / f"{frame}.png"), image[..., ::-1])
    (tmp_path / "tracks.txt").write_text("\n".join(rows))


def test_a_gallery_from_start_to_finish(command, clips, tmp_path):
    assert "2 of 2" in command("enroll g.db --person Ada --model pixels/1", *clips[0][:2])
    command("enroll g.db --person Grace", clips[1][0])
    assert command("list g.db") == "Ada\t2\nGrace\t1\n"
    site = write_manifest(tmp_path / "site", dict.fromkeys(range(20, 28), ("", "")))
    assert command("calibrate g.db --false-accept-rate 2% --data", site).splitlines() == [
        f"Calibrated camera {camera} on about 8 people." for camera in ("cam0", "cam1")
    ]

    answers = json.loads(command("identify g.db --json", clips[0][2], clips[2][2], "no", status=1))
    assert [(each["person"], each["status"]) for each in answers] == [
        ("Ada", "known"),
        (None, "unknown"),
        (None, "unreadable"),
    ]
    assert answers[0]["candidates"][0] == {"person": "Ada", "score": answers[0]["score"]}

    command("forget g.db --person Ada")
    assert ': unknown; closest is "Grace"' in command("identify g.db --camera cam0", clips[0][2])
    assert command("compare --gallery g.db --camera cam0", *clips[3][:2]).startswith("same (")
    assert command("compare", *clips[3][:2]).startswith("unsure (")
    command("rebuild g.db --model pixels/2 --out h.db")
    assert json.loads(command("list h.db --json")) == {
        "model": "pixels/2",
        "people": {"Grace": [str(clips[1][0])]},
        "cameras": {"": 0},
    }


def test_everyone_in_a_manifest_is_enrolled_with_their_cameras(command, tmp_path):
    site = write_manifest(tmp_path / "site", dict.fromkeys(range(3), ("", "")))
    assert "6 new clips" in command("enroll g.db --data", site)
    assert Gallery("g.db").cameras() == {"cam0": 0, "cam1": 0}
    command("forget g.db --person p1 --clip", site.parent / "1-0")
    assert Gallery("g.db").people() == {"p0": 2, "p1": 1, "p2": 2}


@pytest.mark.usefixtures("scene", "gallery")
def test_tracks_are_named_and_drawn(command, tmp_path):
    output = command("identify people.db scene --tracks tracks.txt --json --draw named.mp4")
    assert [(each["track"], each["person"]) for each in json.loads(output)] == [
        (7, "Ada"),
        (9, None),
    ]

    with av.open("named.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 4
    known, unknown = (frames[0][14:24, left : left + 16].mean((0, 1)) for left in (10, 110))
    assert (known.argmax(), unknown.argmax()) == (1, 0), "green for a name, red for none"
    assert (tmp_path / "named.mp4").stat().st_mode & 0o077 == 0


@pytest.mark.usefixtures("scene", "gallery")
def test_one_track_is_enrolled_and_survives_a_rebuild(command, clips):
    command("enroll people.db scene --tracks tracks.txt --track 9 --person Alan")
    command("rebuild people.db --model pixels/2 --out new.db")
    assert Gallery("new.db").identify(clips[5][0])[0].person == "Alan"


@pytest.mark.usefixtures("scene", "gallery")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("enroll people.db scene --tracks tracks.txt --person Alan", "Say which"),
        ("identify people.db scene --tracks tracks.txt --track 8", "no track 8"),
        ("identify people.db scene --track 7", "--tracks"),
        ("identify people.db scene scene --tracks tracks.txt", "one video"),
        ("identify people.db scene --draw out.mp4", "--tracks"),
        ("identify people.db scene --tracks tracks.txt --draw out.gif", "Cannot write"),
        ("identify people.db scene --false-accept-rate 5", "between 0 and 1"),
        ("enroll people.db scene", "--person"),
        ("calibrate people.db", "nothing to calibrate on"),
        ("compare scene", "two clips"),
        ("identify people.db scene --tracks tracks.txt --draw people.db", "Cannot write"),
        ("embed pixels/1 scene --out out.txt", "Cannot write"),
        ("embed pixels/1 a.npz --out a.npz", "one of the clips"),
    ],
)
def test_mistakes_are_named(command, line, message):
    with pytest.raises(InputError, match=message):
        command(line)


def test_embed_writes_an_archive_that_needs_no_pickle(command, clips, gallery):
    command("embed pixels/1 --out out.npz", *clips[0][:2])
    with np.load("out.npz", allow_pickle=False) as archive:
        assert archive["clips"].tolist() == [str(clip) for clip in clips[0][:2]]
        second = np.split(archive["vectors"], archive["counts"].cumsum())[1]
        np.testing.assert_array_equal(second, gallery.embedder.embed(clips[0][1]).vectors)
        assert archive["centroids"].shape == (2, 96)


def test_nothing_here_imports_tensorflow():
    modules = "gallery.rebuilding", "gallery.drawing", "evaluation.runs", "matching.reranking"
    imports = ", ".join(f"keras_reid.{module}" for module in modules)
    check = f"import sys, {imports}; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
