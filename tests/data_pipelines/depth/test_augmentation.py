import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from data_pipelines.depth.augmentation import DepthAugmentation
from data_pipelines.depth.posture import crouch, features, rotation
from data_pipelines.depth.preparation import DepthPreparation
from keras_reid.recipes.recipe import load_recipe

PREPARATION = DepthPreparation(spacing=0.05, windows={"length": 4, "step": 2})
seeds = st.integers(0, 9999).map(np.random.default_rng)


@given(st.integers(0, 2), st.floats(-180, 180))
def test_rotation_agrees_with_scipy(axis, degrees):
    expected = Rotation.from_euler("xyz"[axis], degrees, degrees=True).as_matrix()
    np.testing.assert_allclose(rotation(axis, degrees), expected, atol=1e-6)


def test_without_changes_a_window_is_the_clips_own():
    clip = PREPARATION.example(4)
    window = DepthAugmentation()(clip, PREPARATION, np.random.default_rng(0))
    np.testing.assert_array_equal(window["points"], clip["points"])


def test_a_closed_form_fit_sees_windows_in_other_postures():
    clip, augment = PREPARATION.example(9), DepthAugmentation(crouch=1, copies=3)
    views = augment.views(clip, PREPARATION, np.random.default_rng(0))
    heights = {int(each["points"][:, 2].max()) for each in views}
    assert [PREPARATION.frame_count(each) for each in views] == [4, 4, 4]
    assert len(heights) == 3
    assert max(heights) < clip["points"][:, 2].max()


@given(seeds, st.integers(1, 12))
def test_no_frame_of_a_window_is_lost(rng, frames):
    window = load_recipe("depth-scratch").augment(PREPARATION.example(frames), PREPARATION, rng)
    assert (np.diff(window["points"][:, 0]) >= 0).all()
    assert np.unique(window["points"][:, 0]).tolist() == list(range(min(frames, 4)))


@given(seeds)
def test_turning_keeps_the_bodys_size(rng):
    clip = PREPARATION.example(4)
    window = DepthAugmentation(yaw=45, lean=10, mirror=True)(clip, PREPARATION, rng)
    before, after = (np.linalg.norm(each["points"][:, 1:], axis=1) for each in (clip, window))
    np.testing.assert_allclose(after, before, atol=1)


@given(seeds)
def test_a_crouch_lowers_the_head_and_keeps_the_limbs_lengths(rng):
    spine = np.outer([0, 1, 0], np.linspace(0, 1.8, 1601)).astype(np.float32)
    folded = spine + crouch(rng) @ features(spine)
    assert folded[1, 0] == 0 < folded[1, -1] <= 1.8001
    assert abs(np.linalg.norm(np.diff(folded), axis=0).sum() - 1.8) < 0.005


@given(seeds)
def test_a_stride_keeps_whole_frames_at_an_even_pace(rng):
    clip = {"points": np.int16([[t, t, y, 0] for t in range(20) for y in (0, 900)])}
    window = DepthAugmentation(frame_stride=3)(clip, PREPARATION, rng)["points"]
    assert window[:, 0].tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert set(np.diff(window[::2, 1])) in ({1}, {2}, {3})
