import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.video.augmentation import VideoAugmentation
from data_pipelines.video.flow import optical_flow
from data_pipelines.video.preparation import VideoPreparation

PREPARATION = VideoPreparation(height=64, width=32, flow=True, pose="files")
PLAIN = {"colour": 0, "optics": 0, "background": 0}

seeds = st.integers(0, 2**31)


def draw(clip, seed, **settings):
    return VideoAugmentation(**settings)(clip, PREPARATION, np.random.default_rng(seed))


@given(seeds, st.integers(1, 12))
def test_a_draw_is_one_seeded_snippet_and_leaves_the_clip_alone(seed, frames):
    clip = PREPARATION.example(frames)
    for array in clip.values():
        array.flags.writeable = False
    first = draw(clip, seed, erase=0.5)
    np.testing.assert_equal(first, draw(clip, seed, erase=0.5))
    for name, array in clip.items():
        assert (first[name].shape, first[name].dtype) == (array[:8].shape, array.dtype)


@given(seeds)
def test_every_frame_gets_the_same_draw(seed):
    still = {name: array.repeat(8, axis=0) for name, array in PREPARATION.example(1).items()}
    for array in draw(still, seed, optics=0, erase=1).values():
        assert (array == array[0]).all()


def test_a_mirror_negates_flow_x_and_swaps_the_sides():
    clip = PREPARATION.example(8)
    draws = [draw(clip, seed, geometry=0, **PLAIN) for seed in range(8)]
    mirrored = [each for each in draws if (each["frames"] != clip["frames"]).any()]
    assert 0 < len(mirrored) < len(draws)
    np.testing.assert_array_equal(mirrored[0]["frames"], clip["frames"][:, :, ::-1])
    np.testing.assert_array_equal(mirrored[0]["flow"], clip["flow"][:, :, ::-1] * (-1, 1))
    left_wrist, right_wrist = mirrored[0]["keypoints"][:, 9], clip["keypoints"][:, 10]
    np.testing.assert_allclose(left_wrist, right_wrist * (-1, 1, 1) + (1, 0, 0), atol=1e-6)


@given(seeds)
def test_keypoints_follow_the_pixels(seed):
    clip = PREPARATION.example(1)
    clip["frames"][:] = 0
    clip["frames"][0, 18:22, 10:14] = 255
    clip["keypoints"][0, 0] = 12 / 32, 20 / 64, 1
    moved = draw(clip, seed, geometry=2, **PLAIN)
    spot = moved["frames"][0, ..., 0]
    centre = (np.indices(spot.shape) * spot).sum(axis=(1, 2)) / spot.sum() + 0.5
    np.testing.assert_allclose(moved["keypoints"][0, 0, 1::-1] * (64, 32), centre, atol=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_warped_flow_is_the_flow_of_the_warped_frames(texture, seed):
    frames = np.stack([texture(128, 64), np.roll(texture(128, 64), (2, 2), (0, 1))])
    moved = draw({"frames": frames, "flow": optical_flow(frames)}, seed, geometry=2, **PLAIN)
    expected = np.median(optical_flow(moved["frames"]), axis=(0, 1, 2))
    np.testing.assert_allclose(np.median(moved["flow"], axis=(0, 1, 2)), expected, atol=2)


def test_views_are_whole_clips_with_a_draw_for_each_frame():
    still = {name: array.repeat(12, axis=0) for name, array in PREPARATION.example(1).items()}
    views = VideoAugmentation(copies=3).views(still, PREPARATION, np.random.default_rng(0))
    assert [len(view["keypoints"]) for view in views] == [12] * 3
    assert len({frame.tobytes() for view in views for frame in view["frames"]}) == 36


@given(seeds, st.integers(1, 12))
def test_fewer_frames_come_from_one_window_in_order(seed, frames):
    clip = PREPARATION.example(frames)
    clip["keypoints"][..., 2] = np.arange(frames)[:, None]
    kept = draw(clip, seed, frames=3)["keypoints"][:, 0, 2]
    assert len(kept) == min(frames, 3)
    assert (np.diff(kept) > 0).all()
    assert np.ptp(kept) < 8
