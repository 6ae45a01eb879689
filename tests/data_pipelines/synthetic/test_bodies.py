import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.synthetic.bodies.clothes import dress
from data_pipelines.synthetic.bodies.filming import film
from data_pipelines.synthetic.bodies.mesh import JOINTS, PARENTS, Joint
from data_pipelines.synthetic.bodies.motion import ACTIONS, Manner
from data_pipelines.synthetic.bodies.population import draw_bodies
from data_pipelines.synthetic.bodies.rasterising import rasterise
from tests.manikin import manikin

BODY = manikin()
PREPARATION = DepthPreparation(spacing=0.0125, windows={"length": 2, "step": 2})
SEEDS = st.integers(0, 2**32 - 1)
quick = settings(max_examples=15, deadline=None, derandomize=True)


@quick
@given(SEEDS)
def test_a_picture_holds_the_nearest_front_face_at_each_pixel(seed):
    triangles = np.random.default_rng(seed).uniform([-3, -3, 1], [19, 15, 5], (6, 3, 3))
    rows, columns = np.indices((12, 16)).reshape(2, -1)
    expected = np.full(len(rows), np.inf)
    for triangle in triangles:
        system = np.vstack([triangle[:, :2].T, np.ones(3)])
        shares = np.linalg.solve(system, [columns, rows, np.ones_like(rows)])
        inside = (shares >= 0).all(axis=0) & (np.linalg.det(system) < 0)
        expected = np.where(inside, np.minimum(expected, triangle[:, 2] @ shares), expected)
    found = rasterise(triangles.T.astype(np.float32), (12, 16))
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-3)


def test_normals_point_outwards():
    expected = trimesh.Trimesh(BODY.vertices, BODY.faces, process=False).vertex_normals
    assert (BODY.normals * expected).sum(axis=1).min() > 0.8


@quick
@given(SEEDS, st.sampled_from(list(ACTIONS)))
def test_no_action_stretches_a_bone_or_leaves_the_floor(seed, action):
    rng = np.random.default_rng(seed)
    vertices, joints = BODY.posed(Manner.draw(rng).act(action, np.array([0, 0.1]), rng))
    bones = [np.linalg.norm(x[1:] - x[list(PARENTS[1:])], axis=1) for x in (*joints, BODY.joints)]
    np.testing.assert_allclose(bones[:2], [bones[2]] * 2, atol=1e-5)
    np.testing.assert_allclose(vertices[:, 1].min(axis=1), 0, atol=1e-6)


def test_limbs_hang_straight_down_and_a_negative_pitch_swings_them_forwards():
    angles = np.zeros((2, JOINTS, 3))
    angles[1, Joint.SHOULDER, 0] = -np.pi / 2
    vertices, joints = BODY.posed(angles)
    arms = joints[:, Joint.WRIST] - joints[:, Joint.SHOULDER]
    directions = arms / np.linalg.norm(arms, axis=1, keepdims=True)
    np.testing.assert_allclose(directions, [[0, -1, 0], [0, 0, 1]], atol=1e-6)
    hand = vertices[1][:, BODY.share(Joint.WRIST) == 1].mean(axis=1)
    assert np.linalg.norm(hand - joints[1, Joint.WRIST]) < 0.1


def test_someone_who_sits_has_their_hips_near_the_height_of_their_knees():
    rng = np.random.default_rng(0)
    angles = np.vstack([Manner.draw(rng).act("sit", np.zeros(1), rng) for _ in range(20)])
    joints = BODY.posed(angles)[1]
    _, rise, ahead = np.mean(joints[:, Joint.KNEE] - joints[:, Joint.HIP], axis=0)
    assert abs(rise) < 0.1 < 0.3 < ahead


@quick
@given(SEEDS)
def test_clothes_lie_near_the_skin_and_move_with_it(seed):
    worn = dress(BODY, np.random.default_rng(seed))
    moved = np.linalg.norm(worn.vertices[: len(BODY.vertices)] - BODY.vertices, axis=1)
    assert 0.003 < moved.mean() < moved.max() < 0.15
    np.testing.assert_allclose(worn.weights.sum(axis=1), 1, atol=1e-5)
    assert abs(worn.vertices[:, ::2]).max() < 0.9


def test_a_take_shows_the_side_of_the_body_that_faces_the_camera():
    rng, behind = np.random.default_rng(0), []
    for _ in range(30):
        prepared, joints = film(BODY, Manner.draw(rng), PREPARATION, rng)
        assert PREPARATION.frame_count(prepared) == 2
        offsets = prepared["points"][:, 1:] / 1000 - joints[Joint.WAIST]
        near = offsets[np.linalg.norm(offsets[:, :2], axis=1) < 0.08]
        behind += [-np.median(near[:, 2])] if len(near) else []
    assert len(behind) > 22
    assert 0.08 < np.median(behind) < 0.16  # The trunk's radius is 0.13.


def test_a_seed_gives_one_take():
    def take(seed):
        rng = np.random.default_rng(seed)
        return film(dress(BODY, rng), Manner.draw(rng), PREPARATION, rng).prepared["points"]

    assert np.array_equal(take(1), take(1))
    assert not np.array_equal(take(1), take(2))


def test_the_population_has_the_statures_and_the_weights_of_real_people():
    pytest.importorskip("anny")
    bodies = [trimesh.Trimesh(x.vertices, x.faces, process=False) for x in draw_bodies(300, 0)]
    statures = np.array([body.extents[1] for body in bodies])
    masses = 1010 * np.array([body.volume for body in bodies])
    assert (statures.mean(), statures.std()) == pytest.approx((1.7, 0.1), abs=0.025)
    assert 20 < np.median(masses / statures**2) < 26
