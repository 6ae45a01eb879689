"""`scan`, `search` and `track` on depth, with a model that knows people by their height."""

import json
import shlex
from html import unescape

import av
import numpy as np
import pytest

from data_pipelines import limits
from data_pipelines.depth import tracing
from data_pipelines.errors import InputError
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip
from data_pipelines.synthetic.rendering import ROOM
from data_pipelines.video.reading import read_frames
from keras_reid import Gallery, Scan, scan_videos, search_scan, track_video
from keras_reid.cli.main import main
from keras_reid.detection.boxes import overlaps
from tests.depth_scenes import film, poses, save_array, save_frames, top_of, write_camera
from tests.keras_reid.matching.yardstick import Yardstick

SHORT, MIDDLE, TALL = sorted(range(9), key=lambda person: top_of(poses(person)[0]))[::4]
FPS = 10


def crossing(person, start, end, z, frames=16):
    heading = 1.9 * np.sign(end - start)
    return [poses(person, (x, z), heading, frames=1)[0] for x in np.linspace(start, end, frames)]


def still(person):
    return film(poses(person, heading=np.pi), boxes=ROOM)


def record(path, frames):
    with av.open(str(path), "w") as container:
        height, width = frames[0].shape
        stream = container.add_stream("ffv1", FPS, height=height, width=width, pix_fmt="gray16le")
        for depth in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(depth, "gray16le")))
        container.mux(stream.encode(None))
    return path


NEAR, FAR = crossing(SHORT, -0.8, 0.8, 2.8), crossing(TALL, 0.8, -0.8, 3.8)


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setattr("keras_reid.gallery.models.open_model", lambda _: Yardstick())
    monkeypatch.setattr(tracing, "_STRETCH_FRAMES", 24)


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    """Two people pass each other. After a while the short one comes back, beside a third."""
    write_camera(folder := tmp_path_factory.mktemp("depth"))
    back = crossing(SHORT, 0.9, 0.2, 3, 12), crossing(MIDDLE, -0.9, -0.5, 3.4, 12)
    empty = film(boxes=ROOM, frames=1).repeat(34, axis=0)
    parts = film(NEAR, FAR, boxes=ROOM), empty, film(*back, boxes=ROOM)
    return record(folder / "hall.mkv", np.concatenate(parts))


def test_people_are_followed_apart_named_and_found_again(hall, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(hall.parent)
    gallery, out = Gallery(tmp_path / "people.db", "yardstick"), tmp_path / "scan"
    for name, person in (("Ada", SHORT), ("Grace", TALL)):
        gallery.enroll(name, save_frames(hall.parent / name, still(person)))
    monkeypatch.setattr(limits, "MAX_CLIP_FRAMES", 40)
    words = ["scan", "hall.mkv", "--out", str(out), "--gallery", str(gallery.path), "--draw"]
    assert main(words) == 0
    people = json.loads((out / "people.json").read_text())
    visits = {x["person"]: [(y["start"], y["end"]) for y in x["visits"]] for x in people}
    assert visits.keys() == {"Ada", "Grace", None}
    expected = {"Ada": [(0, 1.6), (5, 6.2)], "Grace": [(0, 1.6)], None: [(5, 6.2)]}
    for name, times in expected.items():
        np.testing.assert_allclose(visits[name], times, atol=0.21)
    assert len(list(read_frames(Clip(out / "hall.drawn.mp4"), is_scene=True))) == 62

    found = search_scan(out, "Ada")
    assert [(each.person, each.status) for each in found[:2]] == 2 * [("Ada", "known")]
    command = unescape(Scan(out).page.read_text().split("<code>")[-2].partition("</code>")[0])
    assert main(shlex.split(command.replace("NAME", "Mary"))[1:]) == 0
    assert gallery.identify(save_frames(hall.parent / "Mary", still(MIDDLE)))[0].person == "Mary"


def test_a_track_has_a_box_in_every_frame_though_its_person_is_hidden(hall, tmp_path):
    assert track_video(hall, tmp_path / "tracks.txt", "yardstick") == 4
    passing = [each for each in read_tracks(tmp_path / "tracks.txt") if not each.frames[0]]
    for track, walk in zip(sorted(passing, key=lambda x: x.boxes[0]), (NEAR, FAR), strict=True):
        lows, highs = np.array(
            [np.quantile(np.argwhere(x), [0, 1], 0) for x in film(walk)]
        ).swapaxes(0, 1)
        truth = np.hstack([lows[:, ::-1], (highs - lows + 1)[:, ::-1]])
        assert track.frames == tuple(range(16))
        assert overlaps(np.array(track.boxes), truth).diagonal().mean() > 0.65


def test_a_track_is_picked_from_a_recording_too_long_to_be_a_clip(hall, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLIP_FRAMES", 40)
    words = ["enroll", str(tmp_path / "people.db"), str(hall), "--model", "yardstick"]
    assert [main([*words, "--person", "Ada", "--track", x]) for x in ("5", "4")] == [1, 0]
    assert Gallery(tmp_path / "people.db").clips()["Ada"][0].track.frames[-1] == 61


def test_someone_who_was_cut_out_gets_the_vector_that_identify_gives(tmp_path):
    clip = save_array(tmp_path, film(poses(frames=6)))
    scan = scan_videos(clip.path, tmp_path / "scan", model="yardstick")
    (vector,) = scan.catalogue().vectors
    np.testing.assert_allclose(vector, Yardstick().embed(clip).vectors[0], atol=0.02)


def test_damage_keeps_what_came_before_and_a_new_camera_file_counts(hall, tmp_path):
    write_camera(tmp_path)
    (cut := tmp_path / "cut.mkv").write_bytes(hall.read_bytes()[: hall.stat().st_size // 3])
    index = scan_videos(cut, tmp_path / "scan", model="yardstick").index
    assert (len(index.people), index.videos[0].fault[:10]) == (2, "Stopped at")
    write_camera(tmp_path, depth_scale=0.00025)
    with pytest.raises(InputError, match=r"depth_scale .* 0.001 for millimetres"):
        scan_videos(cut, tmp_path / "scan", model="yardstick")


def test_what_only_colour_takes_is_refused(hall, yard, tmp_path):
    with pytest.raises(InputError, match="found by their shape"):
        scan_videos(hall, tmp_path / "scan", model="yardstick", detector=np.zeros)
    with pytest.raises(InputError, match=r"Nothing was scanned.*holds colour"):
        scan_videos(yard, tmp_path / "scan", model="yardstick")
