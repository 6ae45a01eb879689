import json

import numpy as np
import pytest

from data_pipelines.datasets.dataset import read_tracklets
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.fakes import tracklets
from tests.keras_reid.matching.pixel_model import STRANGERS, PixelModel, write_manifest

PEOPLE, CAMERAS = np.indices((6, 2)).reshape(2, -1)


def simulate(axes, cameras=CAMERAS):
    """Each clip is embedded as one axis, so that two clips score 1 or 0."""
    sets = dict(zip(tracklets(PEOPLE, cameras), np.eye(6)[axes, None], strict=True))
    return simulate_galleries(sets, STRANGERS)


def rates(result):
    metrics = json.loads(json.dumps(result.metrics()))
    names = "named", "false_accepts_same_camera", "false_accepts_other_camera"
    return [metrics[name] for name in names]


def test_a_perfect_model():
    result = simulate(PEOPLE)
    assert rates(result) == [1, 0, 0]
    assert len(result.right) == len(result.same_camera) == len(result.other_camera) == 3 * 200


def test_a_model_that_sees_only_the_camera_names_nobody():
    assert rates(simulate(CAMERAS)) == [0, 0, 0]


def test_twins_are_accepted():
    assert rates(simulate(PEOPLE // 2))[1] > 0.2


def test_without_cameras_other_clips_are_asked_about():
    assert rates(simulate(PEOPLE, cameras=None)) == [1, 0, None]


def test_the_figures_are_those_of_a_real_gallery(tmp_path):
    model = PixelModel()
    test, passers = (
        read_tracklets(write_manifest(tmp_path / name, dict.fromkeys(people, ("", ""))))
        for name, people in (("test", range(4)), ("passers", range(20, 26)))
    )
    sets, footage = ({x: model.embed(x.clip).vectors for x in each} for each in (test, passers))
    simulated = simulate_galleries(sets, STRANGERS, enrolled=4, footage=footage).right[:4]

    gallery = Gallery(tmp_path / "people.db", model)
    for each in test[::2]:
        gallery.enroll(each.person, each.clip, each.camera)
    gallery.calibrate(tmp_path / "passers" / "manifest.csv")
    answers = gallery.identify([each.clip for each in test[1::2]], camera="cam1")
    assert [(x.candidates[0].score, x.threshold) for x in simulated] == [
        pytest.approx((x.score, x.threshold), abs=2e-3) for x in answers
    ]
