import cv2
import numpy as np
import pytest

from data_pipelines.clips import as_clip
from data_pipelines.records import Track
from keras_reid.detection.boxes import overlaps
from keras_reid.detection.finding import Finder
from keras_reid.tracking.figures import Figure
from keras_reid.tracking.following import Following
from keras_reid.tracking.trail import Trail
from tests.keras_reid.matching.pixel_model import PixelModel
from tests.streets import FPS, Walk, body, find_blobs, record, street


def follow(frames, detector=find_blobs, detections=None, glance_rate=5, model=None):
    following = Following(as_clip(list(frames)), model or PixelModel(), FPS, glance_rate)
    passages = following.detected(detector, detections)
    return sorted(passages, key=lambda each: (each.frames[0], each.boxes[0, 0]))


def true_detections(walks, frames):
    return {
        frame: np.array([(*x.box(frame), 1.0) for x in walks if x.first <= frame <= x.last])
        for frame in frames
    }


def ground():
    cells = np.random.default_rng(0).integers(40, size=(30, 60, 3), dtype=np.uint8)
    return cv2.resize(cells, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)


def fit(passage, walk):
    truth = np.array([walk.box(frame) for frame in passage.frames], float)
    return overlaps(passage.boxes, truth).diagonal()


def test_every_frame_gets_a_box_though_few_are_searched():
    walks, searched = [Walk(1, 0, 29), Walk(2, 9, 24, lane=2, start=200, end=150)], []
    passages = follow(street(walks, 30), lambda x: searched.append(x) or find_blobs(x))
    assert len(searched) == 15
    assert [each.frames.tolist() for each in passages] == [[*range(30)], [*range(9, 25)]]
    assert min(fit(*pair).min() for pair in zip(passages, walks, strict=True)) > 0.8


def test_a_picture_that_does_not_change_is_seldom_searched():
    searched = []
    (passage,) = follow(
        street([Walk(1, 0, 79, end=20)], 80), lambda x: searched.append(x) or find_blobs(x)
    )
    assert (len(searched), len(passage.frames)) == (2, 80)


def test_looks_tell_apart_two_who_meet_unseen_and_turn_back():
    left = [Walk(1, 0, 19, 0, 60, 140), Walk(1, 20, 39, 0, 140, 60)]
    right = [Walk(2, 0, 19, 0, 220, 140), Walk(2, 20, 39, 0, 140, 220)]
    detections = true_detections(left + right, range(40))
    detections |= dict.fromkeys(range(15, 25), np.zeros((0, 5)))
    one, other = follow(street(left + right, 40), detections=detections)
    assert fit(one, left[1])[-10:].min() > 0.7
    assert fit(other, right[1])[-10:].min() > 0.7


def test_twins_are_followed_while_the_camera_swings():
    world = ground()
    for left in (150, 180):
        world[100:148, left : left + 24] = body(1)
    offsets = [0, 0, 0, 30, 60, 30, 0, 30, 30, 60]
    frames = [world[:, offset : offset + 320] for offset in offsets]
    passages = follow(frames, glance_rate=FPS)
    places = [each.boxes[:, 0] + offsets for each in passages]
    np.testing.assert_allclose(places, [[150] * 10, [180] * 10], atol=3)


def test_a_slip_of_the_detector_is_nobody_but_a_photo_needs_one_sighting():
    assert follow(street([Walk(1, 4, 6)], 20)) == []
    assert len(follow(street([Walk(1, 0, 1), Walk(2, 0, 1, lane=1)], 1))) == 2


def test_detections_of_every_nth_frame_are_all_used():
    walk = Walk(1, 0, 29)
    (passage,) = follow(street([walk], 30), None, true_detections([walk], range(1, 30, 4)))
    assert fit(passage, walk).min() > 0.8


def test_a_given_track_that_changes_person_is_split_there():
    walks = [Walk(1, 0, 19), Walk(2, 20, 39, start=100, end=180)]
    track = Track(7, tuple(range(40)), tuple(walks[x // 20].box(x) for x in range(40)))
    following = Following(as_clip(list(street(walks, 40))), PixelModel(), FPS, 5)
    first, second = following.given([track])
    assert (first.frames.tolist(), second.frames.tolist()) == ([*range(20)], [*range(20, 40)])
    assert first.track(7).boxes + second.track(7).boxes == track.boxes


def test_a_damaged_video_gives_what_came_before(tmp_path):
    video = record(tmp_path / "hall.mkv", [Walk(1, 0, 59)], 60)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    following = Following(as_clip(video), PixelModel())
    (passage,) = following.detected(find_blobs)
    assert 20 < len(passage.frames) == following.frames < 40
    assert f"(frame {following.frames})" in str(following.fault)


def test_a_folder_of_separate_photos_is_noticed_though_few_are_searched(tmp_path):
    for name, size in (("a", (240, 320)), ("b", (300, 400))):
        cv2.imwrite(str(tmp_path / f"{name}.png"), cv2.resize(ground(), size))
    following = Following(as_clip(tmp_path), PixelModel())
    list(following.detected(find_blobs))
    assert "changed size by frame 2" in str(following.fault)


def test_searching_ahead_on_threads_changes_no_track(monkeypatch):
    monkeypatch.setattr("keras_reid.detection.detector.find_people", find_blobs)
    frames = list(street([Walk(1, 0, 29), Walk(2, 9, 24, lane=2, start=200, end=150)], 30))
    expected = [each.track(1) for each in follow(frames, Finder(find_blobs))]
    for cores in (1, 4):
        monkeypatch.setattr("keras_reid.tracking.following.thread_budget", lambda n=cores: n)
        assert [each.track(1) for each in follow(frames, None)] == expected


def test_boxes_between_glances_shake_with_the_camera():
    world = ground()
    world[100:148, 150:174] = body(1)
    offsets = [0, 0, 0, 0, 6, 14, 3, 12, 0, 15, 4, 13, 8]
    (passage,) = follow([world[:, x : x + 320] for x in offsets], glance_rate=FPS / 4)
    np.testing.assert_allclose((passage.boxes[:, 0] + offsets)[4:], 150, atol=1.5)


def test_someone_who_cannot_be_mistaken_is_seldom_embedded(monkeypatch):
    model, counts = PixelModel(), []
    predict = model.predict
    monkeypatch.setattr(model, "predict", lambda x: counts.append(len(x["count"])) or predict(x))
    (passage,) = follow(street([Walk(1, 0, 199, end=290)], 200), model=model)
    assert 10 < sum(counts) < 20
    assert passage.weight == pytest.approx(sum(counts), rel=0.05)


def test_someone_who_walks_out_does_not_hand_their_track_to_whoever_comes_in():
    world = [np.pad(x, ((0, 0), (0, 40), (0, 0))) for x in street([], 40)]
    for frame, pixels in enumerate(world):
        left = 328 - 4 * abs(frame - 20)
        pixels[50:98, left : left + 24] = body(1 if frame < 20 else 2)
    assert len(follow([each[:, :320] for each in world])) == 2


def test_a_long_stay_keeps_its_mean_in_a_bounded_summary():
    vectors, trail = np.eye(8)[np.random.default_rng(0).integers(8, size=300)], Trail()
    for frame, vector in enumerate(vectors):
        trail.add(frame, Figure(np.ones(4), 1, 1, body(1), vector, vector=vector))
    total = vectors.sum(axis=0)
    np.testing.assert_allclose(trail.vector, total / np.linalg.norm(total), atol=1e-6)
    assert len(trail._stretches) == 64
