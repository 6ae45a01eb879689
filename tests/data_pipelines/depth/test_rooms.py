"""Scenes that are easily misread: the person comes out whole and upright, or the cause is named."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from data_pipelines.depth.floor import Floor
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.outline import Outline, surfaces
from data_pipelines.depth.people import people_clips
from data_pipelines.depth.portraits import SHAPE, Portrait, Samples
from data_pipelines.depth.scene import Scene
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import Clip, Track
from data_pipelines.synthetic.rendering import ROOM, View
from tests.depth_scenes import (
    LEVEL,
    film,
    found_pixels,
    iou,
    poses,
    prepare,
    save_array,
    save_frames,
    top_of,
    tops,
    with_part,
    write_camera,
)

STILL = poses(heading=np.pi, frames=1)
HEIGHT = top_of(STILL[0])
FLOOR, *_ = ROOM
# From the wall ahead, the desk's end stands up like someone seen from overhead.
CLUTTER = (
    FLOOR,
    ((-9, 0, 3.9), (9, 3, 4)),
    ((0.9, 0.45, 2.4), (1.1, 0.8, 3.9)),
    ((0.7, 0.4, 2.7), (1.3, 0.85, 3.9)),
    ((-1.6, 0, 2.5), (-1.0, 1.4, 3.9)),
)


def wall_at(z):
    return (-9, -9, z), (9, 9, z + 1)


def overlap(folder, depth, truth, view=LEVEL):
    return iou(found_pixels(save_array(folder, depth, view), view)[0], truth[0] > 0)


def test_the_back_wall_is_not_the_floor_and_its_furniture_is_nobody(tmp_path):
    view = replace(LEVEL, height=1.2)
    depth, truth = film(STILL, view=view, boxes=CLUTTER), film(STILL, view=view)
    assert overlap(tmp_path, depth, truth, view) > 0.95
    np.savez(tmp_path / "masked.npz", depth=depth, mask=truth > 0)
    for name in ("clip.npy", "masked.npz"):
        assert tops(prepare(Clip(tmp_path / name))) == pytest.approx([HEIGHT], abs=70)
    with pytest.raises(NoPersonError):
        prepare(save_array(tmp_path, film(view=view, boxes=CLUTTER), view))


def test_a_wall_shows_the_tilt_where_no_floor_is_in_view(tmp_path):
    view, walk = View((180, 240), 260, height=1.9, tilt=0.28), poses(middle=(0, 2.1), frames=1)
    depth = film(walk, view=view, boxes=[wall_at(2.45)])
    assert overlap(tmp_path, depth, film(walk, view=view), view) > 0.97
    points = prepare(Clip(tmp_path / "clip.npy"))
    assert np.ptp(points[points[:, 2] > points[:, 2].max() - 900, 3]) < 400


def test_an_outline_that_trails_backwards_hides_nobody(tmp_path):
    depth, truth = film(STILL, boxes=ROOM), film(STILL) > 0
    rim = truth[0] & ~cv2.erode(truth[0].view(np.uint8), np.ones((2, 2))).view(bool)
    depth[0, rim] += np.random.default_rng(0).integers(0, 1500, rim.sum(), np.uint16)
    assert overlap(tmp_path, depth, truth & ~rim) > 0.93


def test_someone_close_is_found_with_a_far_patch_in_view(tmp_path):
    view, walk = replace(LEVEL, height=1.45), poses(middle=(0, 1.2), heading=np.pi, frames=1)
    depth = film(walk, view=view, boxes=[((1, -3, 7), (5, 5, 8))])
    assert overlap(tmp_path, depth, film(walk, view=view), view) > 0.95


@pytest.mark.parametrize("x", [0, 0.3])
def test_someone_who_holds_something_up_is_found(tmp_path, x):
    top = HEIGHT / 1000
    arm = with_part(STILL[0], (0.22, top - 0.05, 3.2), (0.045, 0.33, 0.045))
    walk = [with_part(arm, (x, top + 0.27, 3.15), (0.28, 0.13, 0.05))]
    assert overlap(tmp_path, film(walk, boxes=ROOM), film(walk)) > 0.9


def test_furniture_at_arms_length_is_left_out(tmp_path):
    beside = [((0.33, 0, 3.3), (0.8, 1.1, 3.7)), ((-0.5, 0, 3.5), (0.1, 1.3, 3.55))]
    assert overlap(tmp_path, film(STILL, boxes=[*ROOM, *beside]), film(STILL)) > 0.93


@pytest.mark.parametrize("boxes", [ROOM, ()], ids=["room", "no background"])
@pytest.mark.parametrize("roll", [90, -90, 180])
def test_a_rolled_camera_is_named_and_can_be_stated(tmp_path, roll, boxes):
    view = View((200, 200), 214, roll=np.radians(roll))
    depth = film(STILL, view=view, boxes=boxes)
    with pytest.raises(InputError, match=f'rolled .* about {roll} to "roll"'):
        prepare(save_array(tmp_path, depth, view))
    points = prepare(save_array(tmp_path, depth, view, roll=roll))
    level = replace(view, roll=0)
    expected = prepare(save_array(tmp_path, film(STILL, view=level, boxes=boxes), level))
    assert tops(points) == pytest.approx(tops(expected), abs=15)
    assert np.ptp(points[points[:, 2] > HEIGHT - 220, 1]) < 250


def test_a_cut_out_person_under_an_unstated_tilt_is_still_a_person(tmp_path):
    view, walk = replace(LEVEL, height=3.4, tilt=np.pi / 2), poses(middle=(0, 0.4), frames=1)
    depth = film(walk, view=view)
    assert overlap(tmp_path, depth, depth, view) > 0.9


@pytest.mark.parametrize(
    ("stored", "stated", "boxes", "offer"),
    [
        (4, 0.001, ROOM, "0.00025 for quarters"),
        (4, 0.001, (), "0.00025 for quarters"),
        (1, 0.00025, (), "0.001 for millimetres"),
        (1, 0.00025, ROOM, "0.001 for millimetres"),
    ],
)
def test_the_unit_that_makes_an_adult_is_offered_first(tmp_path, stored, stated, boxes, offer):
    clip = save_array(tmp_path, stored * film(STILL, boxes=boxes), depth_scale=stated)
    with pytest.raises(InputError, match=f"depth_scale .* per unit: {offer}.* 1.[6-9] m tall"):
        prepare(clip)


@pytest.mark.parametrize(
    "boxes",
    [
        [((-0.4, 0, 2.8), (0.4, 2, 2.85))],
        [((-0.25, 0, 2.8), (0.25, 1.7, 3.2))],
        [((-0.3, 0, 3), (0.3, 1.1, 3.1)), ((-0.3, 0.4, 2.6), (0.3, 0.5, 3))],
    ],
    ids=["door", "locker", "chair"],
)
def test_furniture_is_nobody_even_when_cut_out_masked_or_boxed(tmp_path, boxes):
    alone, room = film(boxes=boxes, frames=1), film(boxes=[*ROOM, *boxes], frames=1)
    np.savez(tmp_path / "masked.npz", depth=room, mask=alone > 0)
    np.save(tmp_path / "room.npy", room)
    track = Track(1, (0,), (cv2.boundingRect((alone[0] > 0).view(np.uint8)),))
    boxed = Clip(tmp_path / "room.npy", track=track)
    for clip in (save_array(tmp_path, alone), Clip(tmp_path / "masked.npz"), boxed):
        with pytest.raises(NoPersonError):
            prepare(clip)


@pytest.mark.parametrize("unknown", [2047, None])
def test_raw_disparity_is_named(tmp_path, unknown):
    depth = film(STILL, boxes=ROOM)
    raw = np.rint((3.3309 - 1000 / depth.clip(500)) / 0.0030711).astype(np.uint16)
    raw[..., -8:] = unknown or raw[..., -8:]
    with pytest.raises(InputError, match=r"11-bit disparity.*FREENECT_DEPTH_MM"):
        prepare(save_array(tmp_path, raw))


def test_a_little_endian_pgm_is_named(tmp_path):
    write_camera(tmp_path)
    pixels = film(STILL, boxes=ROOM).astype("<u2").tobytes()
    (tmp_path / "0.pgm").write_bytes(b"P5 240 180 65535\n" + pixels)
    with pytest.raises(InputError, match="two bytes swapped"):
        prepare(Clip(tmp_path))


def test_a_named_sensor_takes_the_values_in_the_camera_file(tmp_path):
    walk = film(STILL, view=View((240, 320), 287.9))
    expected = prepare(replace(save_frames(tmp_path, walk), sensor="kinect-v1"))
    (tmp_path / "camera.json").write_text(json.dumps({"depth_scale": 0.000125}))
    clip = replace(save_frames(tmp_path, 8 * walk), sensor="kinect-v1")
    np.testing.assert_array_equal(prepare(clip), expected)


def test_people_who_pass_each_other_get_a_clip_each(tmp_path):
    places = np.linspace(-0.8, 0.8, 13)
    near = [poses(3, (x, 2.8), 1.9, frames=1)[0] for x in places]
    far = [poses(4, (-x, 3.8), -1.9, frames=1)[0] for x in places]
    clips = people_clips(save_array(tmp_path, film(near, far, boxes=ROOM)))
    assert [clip.track.number for clip in clips] == list(range(1, len(clips) + 1))
    truths, seen = [film(near) > 0, (film(far) > 0) & (film(near) == 0)], [0, 0]
    for clip in clips:
        found = found_pixels(clip)
        overlaps = [[iou(mask, truth[time]) for time, mask in found.items()] for truth in truths]
        who = int(np.argmax(np.mean(overlaps, axis=1)))
        assert np.median(overlaps[who]) > 0.9
        assert max(overlaps[1 - who]) < 0.05
        seen[who] += len(found)
    assert min(seen) >= 9
    assert people_clips(save_array(tmp_path, film(boxes=ROOM))) == []


def test_someone_who_is_missed_at_one_moment_does_not_become_furniture(tmp_path):
    left, right = (poses(n, (x, 3.2), np.pi, frames=1) for n, x in ((3, -0.9), (4, 0.6)))
    depth = film(left, right, boxes=ROOM).repeat(4, axis=0)
    rows = np.flatnonzero(film(right)[0].any(axis=1))
    depth[0, rows[0] : rows[0] + 45, 130:] = 0
    clips = people_clips(save_array(tmp_path, depth))
    assert [clip.track.frames for clip in clips] == [(0, 1, 2, 3), (1, 2, 3)]


def test_a_person_has_left_a_place_only_if_what_is_behind_it_is_seen():
    rays = LEVEL.camera.slopes(*LEVEL.size, "test")
    scenes = film(STILL, boxes=ROOM), film(boxes=ROOM), film(boxes=[wall_at(2)])
    there, gone, hidden = (Frame(depth[0], 0.001, *rays) for depth in scenes)
    head = Portrait(there, Floor(np.array([0.0, 1, 0]), 1), np.array([0, HEIGHT / 1000, 3.2]))
    assert [head.has_left(picture) for picture in (there, gone, hidden)] == [False, True, False]


def test_all_five_real_people_are_found(real_data):
    clips = people_clips(real_data / "rooms" / "five_people.pcd")
    assert len(clips) == 5
    for points in map(prepare, clips):
        assert 1550 < points[:, 2].max() < 1950
        assert np.ptp(points[:, 1]) < 750


@given(st.integers(0, 1000), st.sampled_from([0, 30, 90, 180]))
def test_a_pinhole_picture_keeps_each_reading_on_its_ray(seed, roll):
    slope = np.random.default_rng(seed).uniform(-0.5, 0.5, 2)
    across, up = LEVEL.camera.slopes(*LEVEL.size, "test")
    frame = Frame(np.ones(LEVEL.size), 1, across, up).rolled(roll)
    frame = replace(frame, depth=3 / (1 - slope[0] * frame.across - slope[1] * frame.up))
    picture = frame.pinhole()
    points = picture.points()
    assert (len(picture.across), picture.up.shape[1]) == (1, 1)
    assert abs(points[2] - slope @ points[:2] - 3).max() < 0.05
    area = np.diff(picture.across[0, :2]).item() ** 2 * points.shape[1]
    assert area == pytest.approx(np.prod(LEVEL.size) / LEVEL.focal**2, rel=0.05)


@given(st.integers(0, 1000))
def test_a_pixel_belongs_to_the_sample_around_it_that_is_nearest_in_depth(seed):
    rng = np.random.default_rng(seed)
    picture = Frame(rng.uniform(3, 3.09, LEVEL.size), 1, *LEVEL.camera.slopes(*LEVEL.size, "test"))
    samples = Samples(picture, Floor(np.array([0.0, 1, 0]), 1), np.array([0, 1.6, 3.5]))
    other = rng.random(SHAPE) < 0.2
    cloud = Frame(rng.uniform(3, 3.09, (1, 40)), 1, *rng.uniform(-0.25, 0.25, (2, 1, 40)))
    expected = []
    for x, y, z in cloud.points().T:
        rows, columns = abs(samples.up - y / z), abs(samples.across - x / z)
        around = np.ix_(rows.argsort()[:2], columns.argsort()[:2])
        expected.append(not other[around].flat[abs(samples.depth[around] - z).argmin()])
    outline = Outline(samples, ~other.ravel(), other.ravel())
    assert outline.claims(cloud)[0].tolist() == expected
    assert not outline.claims(replace(cloud, depth=cloud.depth + 0.2)).any()


@given(st.integers(0, 1000))
def test_surfaces_are_the_connected_parts_of_a_graph_of_small_steps(seed):
    rng = np.random.default_rng(seed)
    depth, chosen = rng.uniform(3, 3.4, (6, 7)), rng.random(42) < 0.8
    places = np.argwhere(depth)
    is_joined = abs(places[:, None] - places).sum(axis=2) == 1
    is_joined &= (abs(depth.reshape(-1, 1) - depth.ravel()) < 0.12) & np.outer(chosen, chosen)
    expected, found = connected_components(is_joined)[1][chosen], surfaces(depth, chosen)
    np.testing.assert_array_equal(found > 0, chosen)
    np.testing.assert_array_equal(*(x[:, None] == x for x in (found[chosen], expected)))


def test_what_hangs_from_someone_is_theirs_and_what_stands_on_the_floor_is_not():
    rays, floor = LEVEL.camera.slopes(*LEVEL.size, "test"), Floor(np.array([0.0, 1, 0]), 1)
    trunk, bag, post = (
        ((-0.2, 0, 3), (0.2, 1.7, 3.1)),
        ((0.2, 1, 3), (0.5, 1.3, 3.1)),
        ((-0.3, 0, 3), (-0.2, 1.3, 3.1)),
    )
    frame = Frame(film(boxes=[trunk, bag, post], frames=1)[0], 0.001, *rays)
    head = Portrait(frame, floor, np.array([0, 1.7, 3.05]))
    head.shares = np.where(abs(head.points[0]) < 0.2, 5.0, -2.0)
    x = Outline.of(head, Scene(floor, floor)).points(frame)[0]
    assert (x.min(), x.max()) == pytest.approx((-0.2, 0.5), abs=0.04)
