"""Whatever a text file holds, it is read or it is refused with an `InputError`."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.errors import InputError
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip
from data_pipelines.synthetic.rendering import ROOM, View
from data_pipelines.video.preparation import VideoPreparation
from tests.depth_scenes import film, poses, prepare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

HOSTILE = ["", "0", "-1", "1e38", "-1e308", "1e-320", "NaN", "9" * 400, "null", "[]", "{}", '"']
HOSTILE += ["\0", "\n", ",", "²", "true", '"\\ud800"']
EDITS = st.lists(st.tuples(st.integers(0, 99), st.sampled_from(HOSTILE)), min_size=1, max_size=2)
quick = settings(max_examples=60)


def edited(text, edits):
    """Replaces some of a good file's words and numbers."""
    pieces = re.split(r"([\w.]+)", text)
    for place, value in edits:
        pieces[2 * (place % (len(pieces) // 2)) + 1] = value
    return "".join(pieces)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    (folder / "scene").mkdir()
    for index in (1, 2):
        Image.radial_gradient("L").resize((32, 32)).save(folder / f"scene/{index}.png")
    np.save(folder / "depth.npy", film(poses(frames=1), view=View((60, 80), 72), boxes=ROOM))
    (folder / "good.txt").write_text("1,4,20,2,8,20\n")
    return folder


@quick
@given(EDITS)
@example([(6, "9" * 400)])
@example([(9, "9" * 400)])
def test_manifests(folder, edits):
    text = "path,person,camera,tracks,track,first_frame\nscene,A,x,good.txt,4,1\ndepth.npy,B,y\n"
    (folder / "clips.csv").write_text(edited(text, edits), "utf-8")
    with suppress(InputError):
        assert open_dataset(folder / "clips.csv", unlabelled=True).tracklets


@quick
@given(EDITS, st.sampled_from(["", "frame,id,x1,y1,x2,y2,score,class\n"]))
def test_tracks(folder, edits, header):
    text = header + "1,1,8,2,12,20,1,1,1\n2,1,9,2,13,20,1,1,1\n"
    (folder / "tracks.txt").write_text(edited(text, edits), "utf-8")
    scene = Clip(folder / "scene")
    with suppress(InputError):
        for track in read_tracks(folder / "tracks.txt", scene):
            assert min(track.frames) >= 0
            assert np.isfinite(track.boxes).all()
            VideoPreparation().prepare(replace(scene, track=track))


@quick
@given(EDITS)
@example([(5, "1e38")])
@example([(7, "-1e308")])
def test_cameras(folder, edits):
    text = '{"fx": 72, "fy": 72, "cx": 39.5, "cy": 29.5, "depth_scale": 0.001, "tilt": 0}'
    (folder / "camera.json").write_text(edited(text, edits), "utf-8")
    with suppress(InputError):
        assert np.abs(prepare(Clip(folder / "depth.npy"))).max() <= 3000


@quick
@given(EDITS)
@example([(3, "9" * 400)])
def test_keypoints(folder, edits):
    text = json.dumps([{"image_id": 0, "keypoints": [5, 6, 0.5] * 17}])
    (folder / "scene/keypoints.json").write_text(edited(text, edits), "utf-8")
    with suppress(InputError):
        prepared = VideoPreparation(pose="files").prepare(Clip(folder / "scene"))
        assert np.isfinite(prepared["keypoints"]).all()
