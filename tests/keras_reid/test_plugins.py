import json
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_reid
from data_pipelines.settings import Settings
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.layers.windowing import gather_windows

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_walkers(tmp_path_factory.mktemp("walkers"), "video", people=4, frames=4)


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    changes = {"train": {"steps": 60, "validations": 2, "batch_size": 8, "learning_rate": 0.01}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_REID_PLUGINS", str(EXAMPLES / "own_parts.py"))
        out = tmp_path_factory.mktemp("run")
        return keras_reid.train_model(EXAMPLES / "own_parts.yaml", data, out, changes, test=False)


def test_the_example_trains_exports_and_identifies(run, data, tmp_path, capsys):
    first, last = run.history
    assert last["contrastive"] < first["contrastive"]
    assert last["loss"] == pytest.approx(last["identity"] + last["contrastive"], rel=1e-4)

    export, gallery = str(tmp_path / "export"), str(tmp_path / "people.db")
    assert main(["export", str(run.path), "--out", export]) == 0
    people = sorted(data.parent.glob("walker*"))
    for person in people:
        keras_reid.Gallery(gallery, export).enroll(person.name, sorted(person.glob("*/*"))[0])
    capsys.readouterr()
    clips = [str(sorted(person.glob("*/*"))[1]) for person in people]
    assert main(["identify", gallery, *clips, "--json"]) == 0
    best = [answer["candidates"][0]["person"] for answer in json.loads(capsys.readouterr().out)]
    assert best == [person.name for person in people]


@pytest.mark.parametrize("name", ["theirs", "theirs.py", "theirs.Net", "theirs:Net"])
def test_opening_a_run_imports_nothing_that_it_names(name, run, tmp_path, monkeypatch):
    copy = keras_reid.Run(shutil.copytree(run.path, tmp_path / "run"))
    (copy.path / "theirs.py").write_text("open('ran', 'w').close()")
    with zipfile.ZipFile(run.model_file) as old, zipfile.ZipFile(copy.model_file, "w") as new:
        config = json.loads(old.read("config.json")) | {"module": "theirs", "class_name": "Net"}
        config["config"]["settings"]["main"]["backbone"] = name
        new.writestr("config.json", json.dumps(config))
    monkeypatch.chdir(copy.path)
    monkeypatch.syspath_prepend(copy.path)
    with pytest.raises(keras_reid.InputError, match=f"no backbone '{name}'.*KERAS_REID_PLUGINS"):
        keras_reid.open_model(copy.path)
    assert not Path("ran").exists()


class MeanColourSettings(Settings):
    width: int = 8


@keras_reid.register
class MeanColour(keras_reid.ReidModel):
    """A user's own model, which has no loss but the one that it is given."""

    settings_type = MeanColourSettings
    input_kind = "video"

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.dense = keras.layers.Dense(self.width)

    def encode(self, batch):
        colours = tf.reduce_mean(tf.cast(batch["frames"], tf.float32) / 255, axis=[2, 3])
        windows, counts = gather_windows(colours, batch["count"], self.preparation.windows)
        return {"colour": tf.reduce_mean(windows, axis=2), "count": counts}

    def head(self, features):
        return self.outputs(features["count"], self.dense(features["colour"]))

    def measure(self, batch, training=True):
        return {"loss": tf.zeros(1), "vectors": self(batch)["embeddings"][:, 0]}


def test_a_users_model_trains_with_a_keras_loss_and_exports(data, tmp_path):
    keras_reid.register(type("MyCircle", (keras.losses.Circle,), {}))
    changes = {"model.name": "MeanColour"}
    changes["train"] = {"steps": 2, "validations": 1, "losses": {"contrastive": 0, "MyCircle": 1}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_REID_PLUGINS", str(EXAMPLES / "own_parts.py"))
        recipe = EXAMPLES / "own_parts.yaml"
        run = keras_reid.train_model(recipe, data, tmp_path / "run", changes, test=False)
    assert run.history[0]["loss"] == pytest.approx(run.history[0]["MyCircle"])
    clip = next(data.parent.glob("walker*/*/*"))
    export = keras_reid.export_run(run.path, tmp_path / "export")
    one, other = (keras_reid.open_model(each).embed(clip).vectors for each in (run.path, export))
    np.testing.assert_allclose(one, other, atol=1e-5)


def test_a_listed_file_that_is_missing_is_named(monkeypatch):
    monkeypatch.setenv("KERAS_REID_PLUGINS", "nowhere.py")
    with pytest.raises(keras_reid.InputError, match=r"nowhere\.py is not a Python file"):
        keras_reid.build_model(keras_reid.load_recipe("depth", {"model.name": "Mine"}), 2)
