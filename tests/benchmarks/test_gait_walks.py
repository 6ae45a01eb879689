import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.gait_walks import on_one_body


def skeleton(lengths, stride=0.4):
    """A walk along x, by someone whose trunk, shoulders, hips and limb bones have `lengths`."""
    trunk, shoulders, hips, *bones = 1000 * np.array(lengths)
    swing = np.sin(np.arange(16) / 2)
    joints = {"Hip-centro": np.zeros((16, 3)), "Shoulder-Center": np.tile([0, trunk, 0], (16, 1))}
    for side, sign in (("Left", 1), ("Right", -1)):
        joints[f"Shoulder-{side}"] = joints["Shoulder-Center"] + [0, 0, sign * shoulders]
        joints[f"Hip-{side}"] = joints["Hip-centro"] + [0, 0, sign * hips]
        starts = ("Shoulder", "Elbow", "Hip", "Knee", "Ankle")
        ends = ("Elbow", "Wrist", "Knee", "Ankle", "Foot")
        for start, end, length in zip(starts, ends, bones, strict=True):
            pitch = sign * stride * swing
            bone = np.column_stack([np.sin(pitch), -np.cos(pitch), 0 * pitch])
            joints[f"{end}-{side}"] = joints[f"{start}-{side}"] + length * bone
    return joints


def solids(joints):
    return np.array(
        [np.dstack([each.centres[..., None], each.axes]) for each in on_one_body(joints)], float
    )


@given(
    lengths=st.lists(st.floats(0.1, 0.6), min_size=8, max_size=8),
    heading=st.floats(-60, 60),
    place=st.floats(-2000, 2000),
)
def test_build_heading_and_place_leave_no_trace(lengths, heading, place):
    turn = Rotation.from_euler("y", heading, degrees=True)
    other = {name: turn.apply(each) + place for name, each in skeleton(lengths).items()}
    np.testing.assert_allclose(solids(other), solids(skeleton([0.3] * 8)), atol=1e-6)


def test_a_longer_stride_does():
    short, long = (solids(skeleton([0.3] * 8, stride)) for stride in (0.2, 0.4))
    assert np.abs(long - short).max() > 0.1
