"""The ready model `depth`, on walkers of ellipsoids: a kind of body that it was not fitted on."""

import json
import subprocess
import sys

import numpy as np
import pytest

import keras_reid
from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.matching.similarity import centroid

# Galleries hold this model's vectors under its fingerprint, so neither may ever change.
FINGERPRINT = "4a5438316f407ced1ffe24036cdecb86db136dc29fa5ca2552c9b8962e4acace"
RECORDED = [0.06238, -0.061, 0.01127, -0.03775, 0.00809, -0.01123]
NAMES = [f"walker{index:02}" for index in range(8)]


@pytest.fixture(scope="module")
def ready():
    return keras_reid.open_model("depth")


@pytest.fixture(scope="module")
def walkers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkers")
    write_walkers(folder, "depth", people=len(NAMES), cameras=1, clips=4, frames=14)
    return folder


def test_it_is_the_released_model(ready):
    assert (ready.address, ready.card.fingerprint) == ("depth", FINGERPRINT)
    vectors = ready.embed_prepared(ready.card.preparation.example(2)).vectors
    np.testing.assert_allclose(vectors[0, :6], RECORDED, atol=2e-4)


def test_a_new_gallery_takes_it_and_names_its_people_but_few_strangers(walkers, tmp_path):
    gallery = keras_reid.Gallery(tmp_path / "people.db")
    for name in NAMES[:4]:
        gallery.enroll(name, walkers / name / "cam0/0.npz")
    answers = gallery.identify([walkers / name / "cam0/1.npz" for name in NAMES])
    assert gallery.model_address == "depth"
    assert [each.candidates[0].person for each in answers[:4]] == NAMES[:4]
    assert sum(bool(each.person) for each in answers[:4]) >= 3
    assert sum(bool(each.person) for each in answers[4:]) <= 1


def test_asking_a_new_gallery_for_its_model_does_not_settle_it(walkers, tmp_path, monkeypatch):
    opened = {"video": object(), "depth": keras_reid.open_model("depth")}
    monkeypatch.setattr("keras_reid.gallery.models.open_model", lambda name: opened[name])
    gallery = keras_reid.Gallery(tmp_path / "people.db")
    assert gallery.embedder is opened["video"]
    gallery.enroll("Ada", walkers / "walker00/cam0/0.npz")
    assert gallery.embedder is opened["depth"]


def test_without_tensorflow_it_gives_the_same_vectors_in_silence(ready, walkers, tmp_path):
    code = "import sys, numpy, keras_reid; model = keras_reid.open_model('depth');"
    code += "numpy.save(sys.argv[2], model.embed(sys.argv[1]).vectors);"
    code += "sys.exit('tensorflow' in sys.modules)"
    clip, out = walkers / "walker00/cam0/0.npz", tmp_path / "vectors.npy"
    result = subprocess.run([sys.executable, "-c", code, clip, out], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
    np.testing.assert_allclose(np.load(out), ready.embed(clip).vectors, atol=1e-5)


def test_its_export_gives_its_vectors(ready, walkers, tmp_path):
    exported = keras_reid.open_model(keras_reid.export_run("depth", tmp_path / "depth"))
    clip = walkers / "walker01/cam0/0.npz"
    assert exported.card == ready.card
    np.testing.assert_allclose(exported.embed(clip).vectors, ready.embed(clip).vectors, atol=1e-4)


def test_training_learns_the_names_and_stays_near_it(ready, walkers, tmp_path):
    rows = [f"{walkers / name}/cam0/{take}.npz,{name},train" for name in NAMES for take in range(3)]
    rows += [f"{walkers / name}/cam0/3.npz,{name},test" for name in NAMES]
    (tmp_path / "data.csv").write_text("\n".join(["path,person,split", *rows]))
    run = keras_reid.train_model("depth", tmp_path / "data.csv", tmp_path / "run", test=False)
    model = keras_reid.open_model(run.path)
    clips = [walkers / name / "cam0/3.npz" for name in model.card.people]
    own, usual = ([each.embed(clip) for clip in clips] for each in (model, ready))
    assert [each.class_scores.argmax() for each in own] == list(range(len(clips)))
    sets = (np.array([centroid(each.vectors) for each in side]) for side in (own, usual))
    np.testing.assert_allclose(*(vectors @ vectors.T for vectors in sets), atol=0.25)
    assert model.card.strangers == ready.card.strangers


def test_descent_goes_on_from_it(walkers, tmp_path, capsys):
    command = ["train", "depth", "--data", str(walkers / "manifest.csv"), "--out", str(tmp_path)]
    changes = ("train.steps=2", "train.validations=1", "train.batch_size=8")
    assert main([*command, *(word for each in changes for word in ("--set", each))]) == 0
    start, end = json.loads((tmp_path / "history.json").read_text())
    assert (start["step"], end["step"]) == (0, 2)
    assert min(start["val_map"], end["val_map"]) > 0.8


@pytest.mark.parametrize(
    "change", [{"model.glimpses": 3}, {"model.scales": [2, 3]}, {"input.windows.length": 3}]
)
def test_another_network_is_refused(change):
    with pytest.raises(InputError, match="depth-scratch"):
        keras_reid.build_model(keras_reid.load_recipe("depth", change), people=2)
