import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from data_pipelines.synthetic.crowd.sites import film_site
from keras_reid import open_model
from keras_reid.backbones.shipped import SHIPPED
from keras_reid.matching.similarity import centroid
from serving.export import export_run
from tests.hub import skip_without_hub

# Galleries hold this model's vectors under its fingerprint, so neither may ever change.
FINGERPRINT = "729a8723891e23a92fea4237cece36a01f9c9fcd5f8e89ae80927da6b46877f4"
RECORDED = [0.0197, -0.0109, 0.0097, -0.0012, 0.0011, -0.0165]
PATTERN = (127 + 120 * np.sin(0.011 * np.arange(168 * 70 * 3))).astype(np.uint8).reshape(168, 70, 3)


@pytest.fixture(scope="module")
def ready():
    with skip_without_hub():
        return open_model("video")


def test_it_is_the_released_model(ready):
    assert (ready.address, ready.card.fingerprint) == ("video", FINGERPRINT)
    np.testing.assert_allclose(ready.embed(PATTERN).vectors[0, :6], RECORDED, atol=2e-3)


def test_it_needs_no_tensorflow_and_prints_nothing(ready, tmp_path):
    np.save(tmp_path / "clip.npy", PATTERN)
    code = "import sys, keras_reid; keras_reid.open_model('video').embed(sys.argv[1]);"
    code += "sys.exit('tensorflow' in sys.modules)"
    command = [sys.executable, "-c", code, tmp_path / "clip.npy"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_our_weights_are_small():
    assert 0 < max(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6


def test_new_people_under_another_camera_outscore_strangers_under_their_own(ready):
    sightings = list(film_site(seed=1, people=10, cameras=2))
    vectors = np.array([centroid(ready.embed(each.frames).vectors) for each in sightings])
    people = np.array([each.person for each in sightings])
    nearest = (vectors @ vectors.T - 2 * np.eye(len(vectors))).argmax(axis=1)
    assert np.mean(people[nearest] == people) >= 0.7


def test_a_long_clip_is_sampled_from_end_to_end(ready):
    starts = ready.embed(np.repeat(PATTERN[None], 300, axis=0)).starts
    assert (len(starts), starts[0], starts[-1]) == (4, 0, 296)


def test_its_export_gives_its_vectors(ready, tmp_path):
    exported = open_model(export_run("video", tmp_path / "video"))
    assert exported.card == ready.card
    np.testing.assert_allclose(exported.embed(PATTERN).vectors[0, :6], RECORDED, atol=2e-4)
    (sighting,) = film_site(seed=1, people=1, cameras=1, frames=40)
    for frames in (1, 3, 9, 40):
        rounded, exact = (model.embed(sighting.frames[:frames]) for model in (ready, exported))
        assert (rounded.vectors * exact.vectors).sum(axis=1).min() > 0.997
        np.testing.assert_allclose(rounded.attention, exact.attention, atol=0.02)


def test_an_export_at_that_path_comes_first(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "formats/v1/export", tmp_path / "video")
    monkeypatch.chdir(tmp_path)
    assert open_model("video").card.preparation.kind == "depth"
