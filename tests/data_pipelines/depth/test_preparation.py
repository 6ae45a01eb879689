from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines import limits
from data_pipelines.depth.centring import smooth_path
from data_pipelines.depth.points import thin
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import Clip
from data_pipelines.synthetic.rendering import View
from data_pipelines.synthetic.walker import Walker
from tests.depth_scenes import (
    LEVEL,
    PREPARATION,
    film,
    found_pixels,
    iou,
    poses,
    prepare,
    save_array,
    top_of,
    tops,
    with_part,
)

WALK = poses()
DEPTH = film(WALK)


def assert_heights(points, truth):
    """With no floor in view, zero is a little above the tips of the shoes, alike in all frames."""
    shortfall = np.array([top_of(pose) for pose in truth]) - tops(points)
    assert 0 < shortfall.mean() < 80
    assert np.ptp(shortfall) < 25


def test_points_are_millimetres_up_from_the_feet_and_centred(tmp_path):
    points = prepare(save_array(tmp_path, DEPTH))
    assert points.dtype == np.int16
    assert (np.diff(points[:, 0]) >= 0).all()
    assert_heights(points, WALK)
    assert abs(np.median(points[:, 1::2], axis=0)).max() < 30


def test_x_is_to_the_cameras_right_and_z_away_from_it(tmp_path):
    pose = with_part(Walker.draw(0, 1).pose(0, (0, 3), np.pi), (0.5, 2.0, 2.7), (0.1, 0.1, 0.1))
    points = prepare(save_array(tmp_path, film([pose])))
    ball = points[points[:, 2] > 1920]
    assert ball[:, 1::2].mean(axis=0) == pytest.approx([490, -290], abs=50)


def test_where_someone_stands_does_not_show(tmp_path):
    here, there = (
        prepare(save_array(tmp_path, film(poses(middle=middle)))) for middle in [(0, 3), (0.4, 4)]
    )
    quantiles = [np.quantile(each[:, 1:], [0.1, 0.5, 0.9], axis=0) for each in (here, there)]
    np.testing.assert_allclose(*quantiles, atol=35)


def test_an_outstretched_arm_does_not_move_the_centre(tmp_path):
    still = Walker.draw(0, 1).pose(0, (0, 3), np.pi)
    reaching = with_part(still, (0.55, 1.45, 3), (0.38, 0.05, 0.05))
    heads = []
    for pose in (still, reaching):
        points = prepare(save_array(tmp_path, film([pose])))
        heads.append(points[points[:, 2] > 1650, 1].mean())
    assert heads[1] == pytest.approx(heads[0], abs=5)


def test_a_jump_stays_in_the_air(tmp_path):
    still = Walker.draw(0, 0).pose(0, (0, 3.5), np.pi)
    lifts = [0, 0, 0.2, 0.3, 0.2, 0]
    jump = [still._replace(centres=still.centres + np.array([0, lift, 0])) for lift in lifts]
    assert_heights(prepare(save_array(tmp_path, film(jump))), jump)


def test_specks_go_and_a_detached_hand_stays(tmp_path):
    depth = film([with_part(WALK[0], (0.6, 1.2, 3.2), (0.06, 0.09, 0.04))])
    noisy = depth.copy()
    noisy[0, 175:177, 120:122], noisy[0, 5:25, 5:25], noisy[0, 90, 200] = 3000, 7000, 65535
    assert (found_pixels(save_array(tmp_path, noisy))[0] == (depth[0] > 0)).all()


def test_a_trail_of_flying_pixels_does_not_make_the_person_too_large(tmp_path):
    depth = film(WALK[:1])
    row, column = np.argwhere(depth[0])[800]
    depth[0, row : row + 80, column] = depth[0, row, column] + 50 * np.arange(80)
    assert prepare(save_array(tmp_path, depth))[:, 3].max() < 1500


@pytest.mark.parametrize("half_side", [0.55, 1.0])
def test_floor_left_under_the_feet_is_removed(tmp_path, half_side):
    scrap = ((-half_side, -0.01, 3.2 - half_side), (half_side, 0, 3.2 + half_side))
    points = prepare(save_array(tmp_path, film(WALK, boxes=[scrap])))
    assert len(points) == pytest.approx(len(prepare(save_array(tmp_path, DEPTH))), rel=0.015)
    assert_heights(points, WALK)


@pytest.mark.parametrize(
    "box",
    [((0.6, 0, 3.2), (1.1, 0.9, 3.3)), ((0.7, 0, 3.7), (1.7, 1.4, 3.8))],
    ids=["chair", "wall"],
)
def test_things_left_beside_the_person_are_removed(tmp_path, box):
    walk = poses(0, heading=np.pi)
    masks = found_pixels(save_array(tmp_path, film(walk, boxes=[box])))
    assert min(map(iou, masks.values(), film(walk) > 0, strict=True)) > 0.98


def test_someone_cut_off_at_the_waist_is_kept_whole(tmp_path):
    depth = DEPTH.copy()
    depth[:, 90:] = 0
    masks = found_pixels(save_array(tmp_path, depth))
    assert (np.stack(list(masks.values())) == (depth > 0)).all()


def test_a_stated_tilt_stands_someone_upright_without_a_floor(tmp_path):
    view = replace(LEVEL, height=2.4, tilt=0.5)
    points = prepare(save_array(tmp_path, film(WALK, view=view), view, tilt=np.degrees(0.5)))
    assert_heights(points, WALK)


def test_frames_with_nobody_are_dropped(tmp_path):
    depth = np.insert(DEPTH, [0, 2], 0, axis=0)
    assert list(found_pixels(save_array(tmp_path, depth))) == [1, 2, 4, 5]
    assert np.unique(prepare(save_array(tmp_path, depth))[:, 0]).tolist() == [0, 1, 2, 3]
    with pytest.raises(NoPersonError, match=r"clip\.npy shows nobody"):
        prepare(save_array(tmp_path, 0 * depth))


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        (1.0, "0.001 for millimetres"),
        (0.01, "0.001 for millimetres"),
        (0.0001, "units are wrong"),
        (0.002, r"0.001 for millimetres, which makes the person 1\.[89] m tall"),
    ],
)
def test_wrong_units_are_refused_with_the_likely_cause(tmp_path, scale, cause):
    with pytest.raises(InputError, match=cause):
        prepare(save_array(tmp_path, DEPTH, depth_scale=scale))


def test_a_clip_with_too_many_points_is_refused_before_its_end(tmp_path, monkeypatch):
    view = View((60, 80), 71)
    depth = film(WALK[:1], view=view).repeat(2000, axis=0)
    monkeypatch.setattr(limits, "MAX_CLIP_POINTS", np.count_nonzero(depth) // 2)
    with pytest.raises(InputError, match=f"about {np.count_nonzero(depth):,} points are past"):
        prepare(save_array(tmp_path, depth, view))


@given(st.integers(0, 5), st.integers(1, 9))
def test_cut_keeps_exactly_its_frames(start, length):
    points = PREPARATION.example(6)["points"]
    cut = PREPARATION.cut({"points": points}, start, start + length)
    wanted = points[(points[:, 0] >= start) & (points[:, 0] < start + length)]
    np.testing.assert_array_equal(cut["points"], wanted - [start, 0, 0, 0])
    assert PREPARATION.frame_count(cut) == min(length, 6 - start)


@given(st.integers(1, 500), st.sampled_from([0.0625, 0.125]))
def test_thinning_keeps_the_first_point_of_each_cube(count, side):
    points = np.random.default_rng(count).normal(0, 0.2, (3, count)).astype(np.float32)
    first = np.unique(np.floor(points / side).astype(int), axis=1, return_index=True)[1]
    np.testing.assert_array_equal(thin(points, side), points[:, first])


@given(st.lists(st.integers(0, 80), min_size=1, unique=True))
def test_smoothing_follows_a_steady_walk_to_its_ends_and_over_gaps(times):
    times = np.sort(times)
    path = np.outer(times, [0.01, -0.04]) + 3
    np.testing.assert_allclose(smooth_path(times, path), path, atol=1e-3)


def test_smoothing_leaves_sway_to_the_body():
    times = np.arange(90)
    path = np.outer(0.04 * np.sin(times * 2 * np.pi / 20), [1, 0])
    assert abs(smooth_path(times, path)[20:-20]).max() < 0.01


@pytest.mark.parametrize("name", ["a3_s1_t1", "a7_s6_t1", "a12_s1_t1", "a24_s1_t1"])
def test_real_actions_keep_every_frame_and_nearly_every_point(real_data, name):
    from scipy.io import loadmat

    file = real_data / "utd-mhad" / "clips" / f"{name}_depth.mat"
    depth, points = loadmat(file)["d_depth"], prepare(Clip(file))
    assert points[-1, 0] + 1 == depth.shape[2]
    assert len(points) > 0.8 * np.count_nonzero(depth)
