import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from data_pipelines.clips import as_clip
from data_pipelines.datasets.dataset import Dataset
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import UNLABELLED, Clip, Tracklet
from data_pipelines.video.preparation import VideoPreparation
from keras_reid import track_clips
from keras_reid.cli.main import main
from keras_reid.detection.crops import is_scene
from keras_reid.tracking.datasets import with_subjects
from tests.streets import Walk, body, record, street


def photo(*people):
    return next(street([Walk(x, 0, 1, start=20 + 120 * at) for at, x in enumerate(people)], 1))


def write_boxes(path, walks, change=lambda box: box):
    rows = [(x + 1, 1, *change(w.box(x))) for w in walks for x in range(w.first, w.last + 1)]
    np.savetxt(path, rows, "%g", ",")
    return path


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([(128, 64), (64, 64), (500, 300), (1400, 500)], False),
        ([(240, 320), (1920, 1080), (1200, 900)], True),
    ],
)
def test_a_cameras_shape_is_a_scene(sizes, expected):
    assert {is_scene(np.zeros((*size, 3), np.uint8)) for size in sizes} == {expected}


def test_crops_never_meet_the_detector(gallery, monkeypatch):
    monkeypatch.delattr("keras_reid.detection.detector.find_people")
    (answer,) = gallery.identify(body(1))
    assert (answer.person, "start" in answer.to_dict()) == ("Ada", False)


def test_a_crop_in_which_nothing_stands_out_is_left_to_the_detector(gallery, monkeypatch):
    noise = np.random.default_rng(0).integers(256, size=(128, 64, 3), dtype=np.uint8)
    assert gallery.identify(noise)[0].status != "no-person"
    monkeypatch.setattr("keras_reid.detection.detector.find_people", lambda _: np.zeros((0, 5)))
    answers = gallery.identify([noise, [*10 * [noise], cv2.resize(body(1), (64, 128))]])
    assert [each.status == "no-person" for each in answers] == [True, False]
    with pytest.raises(NoPersonError, match="shows nobody"):
        gallery.enroll("Noise", noise)


def test_a_large_crop_is_one_person_whoever_else_shows_at_its_edge(gallery):
    picture = np.zeros((760, 400, 3), np.uint8)
    picture[20:740, 10:340], picture[100:250, 350:400] = 200, 200
    (answer,) = gallery.identify(picture)
    assert answer.clip.track is None


def test_a_data_sets_scenes_become_tracks(gallery, hall, tmp_path, monkeypatch):
    monkeypatch.setattr("keras_reid.tracking.datasets.open_model", lambda _: gallery.embedder)
    named = Tracklet(as_clip(photo(5)), "Eve"), Tracklet(as_clip(body(6)), "Flo")
    passers = (Tracklet(Clip(hall), UNLABELLED, "hall"),)
    dataset = Dataset(tmp_path, named, (), (), (), unlabelled=passers)
    cropped = with_subjects(dataset, VideoPreparation())
    assert cropped.train[0].clip.track.boxes[0] == pytest.approx((20, 6, 24, 48), abs=1)
    assert cropped.train[1] == named[1]
    assert [(x.camera, x.clip.track.number) for x in cropped.unlabelled] == [
        ("hall", number) for number in range(1, 7)
    ]
    with pytest.raises(InputError, match=r"has 6 tracks.*which is Ada"):
        with_subjects(replace(dataset, val=(Tracklet(Clip(hall), "Ada"),)), VideoPreparation())


def test_identify_answers_for_each_track_with_its_times(gallery, hall, tmp_path, capsys):
    words = ["identify", gallery.path, hall, "--json", "--draw", tmp_path / "named.mp4"]
    assert main([*map(str, words)]) == 0
    answers = json.loads(capsys.readouterr().out)
    assert [each["track"] for each in answers] == [1, 2, 3, 4, 5, 6]
    named = [(x["person"], x["frames"], x["start"], x["end"]) for x in answers if x["person"]]
    assert named == [("Ada", [1, 14], 0, 1.4), ("Ada", [42, 56], 4.1, 5.6)]
    assert (tmp_path / "named.mp4").exists()


def test_a_photo_gives_its_person_and_an_empty_one_nobody(gallery):
    gallery.enroll("Eve", photo(5))
    answers = gallery.identify([photo(5), photo(), photo(6)])
    assert [each.person or each.status for each in answers] == ["Eve", "no-person", "unknown"]
    assert [gallery.compare(photo(1), x).status for x in (body(1), photo(2))] == [
        "same",
        "different",
    ]
    with pytest.raises(NoPersonError, match="shows nobody"):
        gallery.enroll("Nobody", photo())


def test_enroll_lists_several_people_and_asks_which(gallery, tmp_path, capsys):
    Image.fromarray(photo(5, 6, 7)).save(tmp_path / "party.png")
    words = ["enroll", str(gallery.path), str(tmp_path / "party.png"), "--person", "Eve"]
    assert [main(words), main([*words, "--track", "4"])] == [1, 1]
    assert "2: in the middle (x=140)" in capsys.readouterr().err
    assert "Eve" not in gallery.people()
    assert main([*words, "--track", "2"]) == 0
    assert gallery.identify(body(6))[0].person == "Eve"


def test_separate_photos_are_not_taken_for_a_film(gallery):
    with pytest.raises(InputError, match="separate photos"):
        gallery.enroll("Eve", [[photo(5), 255 - photo(5), photo(5)]])
    (answer,) = gallery.identify([list(street([Walk(1, 0, 3, end=44)], 4))])
    assert [box[0] for box in answer.clip.track.boxes] == pytest.approx([20, 28, 36, 44], abs=1)


def test_calibrate_learns_from_whoever_is_in_a_scene(gallery, hall):
    assert gallery.calibrate(clips=[hall, photo()], camera="hall") == {"hall": 5}


@pytest.mark.parametrize(
    "change",
    [lambda box: np.divide(box, 2), lambda box: np.add(box, (100, 0, 0, 0))],
    ids=["half scale", "elsewhere"],
)
def test_boxes_that_do_not_hold_people_are_refused(hall, tmp_path, change):
    walks = [Walk(3, 0, 14, lane=2)]
    assert len(track_clips(hall, write_boxes(tmp_path / "right.txt", walks))) == 1
    wrong = write_boxes(tmp_path / "wrong.txt", walks, change)
    with pytest.raises(InputError, match="do not hold people"):
        track_clips(hall, wrong)
    assert len(track_clips(hall, wrong, person_class="any")) == 1


def test_two_people_under_one_track_get_no_name(gallery, tmp_path):
    walks = [Walk(1, 0, 13), Walk(9, 14, 19, start=100, end=120)]
    video = record(tmp_path / "joined.mp4", walks, 20)
    answers = [
        gallery.identify(track_clips(video, write_boxes(tmp_path / "boxes.txt", own)))[0]
        for own in (walks[:1], walks)
    ]
    assert [each.status for each in answers] == ["known", "unsure"]
    assert "keras-reid scan" in answers[1].advice
