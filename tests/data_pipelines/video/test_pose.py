import json
from types import SimpleNamespace

import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Track
from data_pipelines.video import blazepose
from data_pipelines.video.preparation import VideoPreparation

OWN = VideoPreparation(height=32, width=16, pose="files")

SIDED = ["Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"]
COCO = ["Nose", *(side + part for part in SIDED for side in "LR")]
ARMS = "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist "
REST = "RHip RKnee RAnkle LHip LKnee LAnkle REye LEye REar LEar"
OPENPOSE = {18: (ARMS + REST).split(), 25: (ARMS + "MidHip " + REST + " Foot" * 6).split()}

JOINTS = np.column_stack([np.linspace(1, 30, 17), np.linspace(2, 60, 17), np.full(17, 0.5)])
SHARES = JOINTS / (32, 64, 1)


@pytest.fixture
def folder(write_frames, texture):
    return write_frames([texture(), texture()])


@pytest.mark.parametrize("layout", OPENPOSE)
@pytest.mark.parametrize("is_video", [False, True])
def test_openpose_joints_are_put_in_cocos_order(folder, write_video, texture, layout, is_video):
    by_name = dict(zip(COCO, JOINTS.tolist(), strict=True))
    values = [value for name in OPENPOSE[layout] for value in by_name.get(name, [9, 9, 1])]
    path = write_video([texture()] * 2) if is_video else folder
    stems = f"{path.with_suffix('')}_{{:012}}" if is_video else f"{folder}/frame{{}}"
    for index, people in enumerate([[{"pose_keypoints_2d": values}], []]):
        with open(stems.format(index) + "_keypoints.json", "w") as file:  # noqa: PTH123
            json.dump({"people": people}, file)
    np.testing.assert_allclose(OWN.prepare(Clip(path))["keypoints"], [SHARES, 0 * SHARES], 1e-6)
    assert sum(name.endswith(".json") for name in OWN.sources(Clip(path))) == 2


@pytest.mark.parametrize("image", [1, "frame1.png", "C:\\data\\frame1.png", "annotations"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_coco_files_name_frames_in_several_ways(folder, image, encoding):
    content = [{"image_id": image, "keypoints": JOINTS.ravel().tolist()}]
    if image == "annotations":
        content[0]["image_id"] = 77
        content = {"images": [{"id": 77, "file_name": "clip/frame1.png"}], "annotations": content}
    (folder / "keypoints.json").write_text(json.dumps(content), encoding)
    np.testing.assert_allclose(OWN.prepare(Clip(folder))["keypoints"], [0 * SHARES, SHARES], 1e-6)


def test_alphapose_names_a_videos_frames_as_pictures(write_video, texture):
    video = write_video([texture()] * 2)
    halpe = [*JOINTS.ravel(), *[9, 9, 1] * 9]
    content = [{"image_id": "1.jpg", "keypoints": halpe}]
    video.with_suffix(".keypoints.json").write_text(json.dumps(content))
    np.testing.assert_allclose(OWN.prepare(Clip(video))["keypoints"], [0 * SHARES, SHARES], 1e-6)


def test_a_track_takes_the_person_in_its_box(write_video, texture):
    video = write_video([texture(64, 96)])
    people = [JOINTS * (1, 1, 2), JOINTS + np.array([50, 0, 0])]
    content = [{"image_id": 0, "keypoints": joints.tolist()} for joints in people]
    video.with_suffix(".keypoints.json").write_text(json.dumps(content))
    clip = Clip(video, track=Track(1, (0,), ((50, 0, 32, 64),)))
    np.testing.assert_allclose(OWN.prepare(clip)["keypoints"], [SHARES], 1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "has no keypoints"),
        ("[{", "cannot be read as JSON"),
        ('[{"image_id": 0, "keypoints": [1, 2, 3]}]', "not 17, 18, 25"),
        ('[{"image_id": "other.png", "keypoints": []}]', "names none"),
        ('[{"image_id": 2, "keypoints": []}]', "past the last frame"),
        ("7", "not COCO's JSON"),
    ],
)
def test_faulty_keypoints_are_explained(folder, text, cause):
    if text:
        (folder / "keypoints.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        OWN.prepare(Clip(folder))


@pytest.fixture
def no_model_loaded(monkeypatch):
    blazepose._network.cache_clear()
    monkeypatch.delenv(blazepose.MODEL_VARIABLE, raising=False)


@pytest.mark.usefixtures("no_model_loaded")
def test_another_model_file_is_refused(folder, monkeypatch):
    monkeypatch.setenv(blazepose.MODEL_VARIABLE, str(folder / "frame0.png"))
    with pytest.raises(InputError, match="SHA-256 differs"):
        VideoPreparation(pose="blazepose").prepare(Clip(folder))


def test_landmarks_are_mapped_back_to_the_frames_pixels(monkeypatch):
    def brightest(squares, output):
        y, x = np.argwhere(squares[0, ..., 0] > 0.5).mean(axis=0) + 0.5
        return np.tile([x, y, 0, np.log(3), 0], (39, 1))

    monkeypatch.setattr(blazepose, "_network", lambda: SimpleNamespace(invoke=brightest))
    frame = np.zeros((200, 300, 3), np.uint8)
    frame[58:62, 118:122] = 255
    joints = blazepose.estimate_keypoints(frame, (100, 20, 50, 120))
    np.testing.assert_allclose(joints, [(120, 60, 0.75)] * 17, rtol=0.01)


def test_blazepose_finds_a_real_walker(real_data):
    clip = Clip(real_data / "ward/clips/0001/cam2/0001.png")
    (joints,) = VideoPreparation(pose="blazepose").prepare(clip)["keypoints"]
    nose, shoulders, hips, ankles = (
        joints[at, 1].mean() for at in ([0], [5, 6], [11, 12], [15, 16])
    )
    assert 0 < nose < shoulders < 0.35 < hips < 0.65 < ankles < 1
