import json
import shlex
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from data_pipelines.errors import InputError
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip
from data_pipelines.video.reading import read_frames
from keras_reid import Gallery, Scan, scan_videos, search_scan, track_video
from keras_reid.cli.main import main
from keras_reid.gallery.drawing import free_place
from keras_reid.matching.similarity import unit
from keras_reid.matching.strangers import Strangers
from keras_reid.scenes.grouping import Appearance, group, together
from tests.keras_reid.scenes.conftest import HALL
from tests.streets import Walk, body, find_blobs, record, street

STRANGERS = Strangers(variance=1, spread=0.125)


def run(*words):
    return main([str(word) for word in words])


def test_track_writes_mot_text_and_replaces_only_its_own(hall, tmp_path, capsys):
    out = tmp_path / "hall.txt"
    assert [run("track", hall, "--out", out) for _ in range(2)] == [0, 0]
    spans = sorted((track.frames[0], track.frames[-1]) for track in read_tracks(out))
    np.testing.assert_allclose(spans, sorted((x.first, x.last) for x in HALL), atol=1)
    out.write_text("1,1,20.0,6.0,24.0,48.0,1,-1,-1,-1\n")
    assert run("track", hall, "--out", out) == 1
    assert "--force" in capsys.readouterr().err


def test_a_detectors_file_stands_in(hall, tmp_path, monkeypatch):
    monkeypatch.delattr("keras_reid.detection.detector.find_people")
    rows = [(x + 1, -1, *Walk(1, 0, 14).box(x), 37.5, -1, -1, -1) for x in range(14)]
    np.savetxt(tmp_path / "det.txt", rows, "%g", ",")
    assert run("track", hall, "--out", tmp_path / "out", "--detections", tmp_path / "det.txt") == 0
    assert [track.frames for track in read_tracks(tmp_path / "out")] == [tuple(range(14))]


def test_people_keep_one_id_through_returns_and_videos(hall, yard, gallery, tmp_path):
    out = tmp_path / "scan"
    assert run("scan", hall, yard, "--out", out, "--gallery", gallery.path, "--draw") == 0
    people = json.loads((out / "people.json").read_text())
    assert [each["id"] for each in people] == [*range(1, 9)]
    (ada,) = (each for each in people if each["person"])
    assert (ada["person"], ada["visits"]) == (
        "Ada",
        [{"video": str(hall), "start": a, "end": b} for a, b in ((0, 1.4), (4.1, 5.6))],
    )
    ids = [
        {x.number: x.boxes[0][1] for x in read_tracks(out / y)} for y in ("hall.txt", "yard.txt")
    ]
    (both,) = ids[0].keys() & ids[1].keys()
    assert (ids[0][both], ids[1][both]) == pytest.approx((64, 122), abs=2)
    assert len(list(read_frames(Clip(out / "hall.drawn.mp4")))) == 60
    files = [x for x in (out, *out.rglob("*")) if x.name != ".lock"]
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


def test_a_killed_scan_detects_nothing_twice(hall, yard, tmp_path):
    calls, limit = [], None

    def detector(picture):
        if len(calls) == limit:
            raise KeyboardInterrupt
        calls.append(1)
        return find_blobs(picture)

    whole = scan_videos([yard, hall], tmp_path / "whole", detector=detector).people
    needed, limit = len(calls), len(calls) - 5
    calls.clear()
    with pytest.raises(KeyboardInterrupt):
        scan_videos([yard, hall], tmp_path / "scan", detector=detector)
    with pytest.raises(InputError, match="not a finished scan"):
        search_scan(tmp_path / "scan", body(1))
    with (tmp_path / "scan/tracks/hall/detections.jsonl").open("a") as journal:
        journal.write('{"half a li')
    limit = None
    assert scan_videos([yard, hall], tmp_path / "scan", detector=detector).people == whole
    assert len(calls) == needed


def test_a_scan_replaces_only_a_scan(hall, yard, tmp_path):
    scan_videos(hall, tmp_path / "scan").draw()
    scan_videos(yard, tmp_path / "scan")
    assert not [*tmp_path.rglob("hall*")]
    with pytest.raises(InputError, match="not a scan"):
        scan_videos(yard, tmp_path)
    with pytest.raises(InputError, match="Move it out"):
        scan_videos(yard, tmp_path / "scan", tracks=tmp_path / "scan" / "yard.txt")
    with pytest.raises(InputError, match="does not exist"):
        scan_videos(tmp_path / "typo.mp4", tmp_path / "scan")
    for fps in (0, -1, float("nan")):
        with pytest.raises(InputError, match="must be positive"):
            scan_videos(yard, tmp_path / "scan", fps=fps)
    assert len(Scan(tmp_path / "scan").people) == 4


def test_videos_of_one_name_are_told_apart_and_damage_stops_only_its_own(tmp_path, capsys):
    videos = [record(tmp_path / x / "0.mkv", [Walk(1, 0, 39)], 40) for x in ("door", "gate")]
    videos[0].write_bytes(videos[0].read_bytes()[: videos[0].stat().st_size // 2])
    (junk := tmp_path / "junk.mp4").write_text("not a video")
    assert run("scan", *videos, junk, "--out", tmp_path / "scan", "--draw") == 1
    errors = capsys.readouterr().err
    assert "Stopped at" in errors
    assert "junk.mp4 is damaged" in errors
    (door,), (gate,) = (read_tracks(tmp_path / f"scan/{x}-0.txt") for x in ("door", "gate"))
    assert 10 < len(door.frames) < len(gate.frames) == 40


def test_a_mot_sequence_has_its_own_frame_rate_and_a_detector_may_give_lists(tmp_path):
    (frames := tmp_path / "img1").mkdir()
    for index, pixels in enumerate(street([Walk(1, 0, 13)], 21)):
        Image.fromarray(pixels).save(frames / f"{index + 1:06}.png")
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nimDir=img1\nframeRate=7\n")
    scan = scan_videos(frames, tmp_path / "scan", detector=lambda x: find_blobs(x).tolist())
    assert [each.end for each in scan.people[0].visits] == [pytest.approx(2, abs=0.15)]


def test_a_trackers_file_stands_in(hall, tmp_path):
    run("track", hall, "--out", tmp_path / "own.txt")
    people = scan_videos(hall, tmp_path / "scan", tracks=tmp_path / "own.txt").people
    assert sorted(len(each.visits) for each in people) == [1, 1, 1, 1, 2]


def test_search_ranks_every_visit_and_matches_no_stranger(hall, yard, tmp_path, capsys):
    scan = scan_videos([hall, yard], tmp_path / "scan")
    Image.fromarray(body(1)).save(tmp_path / "ada.png")
    assert run("search", scan.path, tmp_path / "ada.png", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert [(x["start"], x["status"]) for x in found[:2]] == [(0, "known"), (4.1, "known")]
    assert [x["status"] for x in found[2:]] == 8 * ["unknown"]
    assert sorted(found, key=lambda each: -each["score"]) == found
    assert "known" not in {each.status for each in search_scan(scan, body(40))}
    with pytest.raises(InputError, match="another model"):
        search_scan(scan, body(1), "pixels/2")


def test_search_lists_the_likeliest_of_many(hall, yard, tmp_path):
    scan = scan_videos([hall, yard], tmp_path / "scan")
    everyone = search_scan(scan, body(1))
    assert search_scan(scan, body(1), top=2) == everyone[:3]
    (scan.path / "search.bin").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"search\.bin cannot be read.*remove it"):
        search_scan(scan, body(1))
    (scan.path / "search.bin").unlink()
    assert search_scan(scan, body(1)) == everyone


def test_someone_who_is_forgotten_leaves_nothing_and_stays_out(hall, tmp_path):
    scan = scan_videos(hall, tmp_path / "scan")
    scan.draw()
    (ada,) = (each for each in scan.people if len(each.visits) == 2)
    others = tuple(each for each in scan.people if each != ada)
    assert run("scan", "--out", scan.path, "--forget", ada.id) == 0
    assert scan.people == others
    assert len(scan.catalogue().vectors) == 4
    assert ada.id not in {each.id for each in search_scan(scan, body(1))}
    assert f'id="person-{ada.id}"' not in scan.page.read_text()
    assert ada.id not in {track.number for track in read_tracks(scan.tracks_file("hall"))}
    assert (len([*scan.path.rglob("*.npz")]), [*scan.path.glob("*.mp4")]) == (4, [])
    assert run("scan", "--out", scan.path, "--forget", ada.id) == 1
    assert len(scan_videos(hall, scan.path).people) == 4


def test_the_page_works_offline_and_its_command_enrols(browser, hall, tmp_path, monkeypatch):
    name, video = "<img src=x onerror=alert(1)> 'A'", tmp_path / "it's <b>.mp4"
    gallery = Gallery(tmp_path / "people.db")
    for person, called in ((1, name), (30, "Grace"), (31, "Mary")):
        gallery.enroll(called, body(person))
    scan = scan_videos(shutil.copy(hall, video), tmp_path / "scan", gallery)
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(scan.page.as_uri())
    assert page.locator("h1").inner_text() == "5 people in 1 video"
    assert page.locator("nav a").all_inner_texts() == [name]
    assert set(page.evaluate("[...document.images].map((x) => x.naturalHeight)")) == {128}
    lane, visit = (page.locator(x).last.bounding_box() for x in (".known .lane", ".known .lane a"))
    assert (visit["x"] - lane["x"]) / lane["width"] == pytest.approx(4.1 / 6, abs=0.01)
    page.locator("summary").last.click()
    command = shlex.split(page.locator("details code").last.inner_text().replace("NAME", "Eve"))
    page.close()
    assert (faults, [x for x in requests if not x.startswith("data:")]) == ([], [page.url])
    monkeypatch.chdir(scan.path)
    assert main(command[1:]) == 0
    assert gallery.identify(body(5))[0].candidates[0].person == "Eve"


def test_a_page_of_many_opens_with_everyone(browser, tmp_path):
    walks = [Walk(x, 0, 9, x % 4, 20 + 100 * (x // 4), 40 + 100 * (x // 4)) for x in range(12)]
    scan = scan_videos(record(tmp_path / "hall.mp4", walks, 10), tmp_path / "scan")
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto(scan.page.as_uri())
    page.locator(".everyone a").last.click()
    assert page.locator("article:target h2").inner_text() == "#12"
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.close()


def test_a_glimpse_of_someone_half_hidden_is_tracked_but_is_not_a_person(hall, tmp_path):
    walks = [HALL[0], HALL[4]]
    rows = [(x + 1, -1, *w.box(x), 1) for w in walks for x in range(w.first, w.last + 1)]
    rows += [(x + 1, -1, walks[0].box(x)[0], 6, 12, 20, 1) for x in range(14)]
    np.savetxt(boxes := tmp_path / "det.txt", rows, "%g", ",")
    assert track_video(hall, tmp_path / "tracks.txt", detections=boxes) == 3
    people = scan_videos(hall, tmp_path / "scan", detections=boxes).people
    assert sum(len(each.passages) for each in people) == 2


def appearances(people, starts, seed):
    rng = np.random.default_rng(seed)
    looks, cameras = rng.normal(size=(max(people) + 1, 64)), rng.normal(size=(2, 64))
    vectors = [looks[x] + cameras[at % 2] + rng.normal(0, 0.4, 64) for at, x in enumerate(people)]
    return [
        Appearance("v", at, str(at % 2), np.array([[start, start + 2]]), unit(vector), 1)
        for at, (start, vector) in enumerate(zip(starts, vectors, strict=True))
    ]


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 30)), min_size=1, max_size=20))
def test_two_in_view_together_are_never_one_person(rows):
    found = appearances(*zip(*rows, strict=True), seed=0)
    people = group(found, STRANGERS, 0.05).people
    assert (together(found) & (people[:, None] == people)).sum() == len(found)


def test_grouping_finds_the_people_of_two_cameras():
    truth = np.arange(75) % 25
    people = group(appearances(truth, 10 * np.arange(75), seed=1), STRANGERS, 0.05).people
    np.testing.assert_array_equal(people[:, None] == people, truth[:, None] == truth)


@pytest.mark.parametrize(("others", "cosine", "count"), [(0, 0.95, 1), (8, 0.9, 9), (8, 0.65, 10)])
def test_one_camera_joins_a_return_but_not_someone_dressed_alike(others, cosine, count):
    vectors = np.eye(16)[: others + 2]
    vectors[1, :2] = cosine, (1 - cosine**2) ** 0.5
    found = [Appearance("v", at, "c", np.array([[at, at]]), x, 20) for at, x in enumerate(vectors)]
    people, kin = group(found, STRANGERS, 0.05)
    assert (len(set(people)), kin[0]) == (count, kin[1])


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 200)), max_size=8))
def test_labels_do_not_hide_each_other(corners):
    taken, painted = [], np.zeros((240, 100), int)
    for corner in corners:
        taken.append(free_place((*corner, 40, 12), taken, 240))
        painted[taken[-1][1] :, corner[0] :][:12, :40] += 1
    assert (painted == 1).sum() == len(corners) * 40 * 12
