import json
import shutil
import signal
import sys
from subprocess import PIPE, Popen

import numpy as np
import pytest
import tensorflow as tf

from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.embedding.opening import open_model
from keras_reid.models.recurrent_attention import RecurrentAttention
from keras_reid.runs.folder import Run
from keras_reid.training.checkpoint import read_checkpoint
from keras_reid.training.pipeline import train_model
from tests.tiny_recipes import tiny_recipe

CHANGES = {"train.steps": 6, "train.validations": 3}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_walkers(tmp_path_factory.mktemp("walkers"), "depth", people=3, frames=6)


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return train_model(tiny_recipe("depth", CHANGES), data, tmp_path_factory.mktemp("run"))


@pytest.fixture
def copy(run, tmp_path):
    return Run(shutil.copytree(run.path, tmp_path / "copy"))


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(run, data, tmp_path):
    plan = {"devices": 1, "pause_at": 4, "runs": [["depth", CHANGES, str(data), str(tmp_path)]]}
    command = [sys.executable, "-m", "tests.keras_reid.training.worker", json.dumps(plan)]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        assert process.stdout.readline() == "paused\n"
        with pytest.raises(InputError, match="another process"):
            train_model(run.recipe, data, tmp_path)
        process.send_signal(signal.SIGKILL)
    assert read_checkpoint(tmp_path / "checkpoints" / "train.npz")["step"] == 2

    resumed = train_model(run.recipe, data, tmp_path, test=False)

    actual, expected = (read_checkpoint(each.checkpoints / "train.npz") for each in (resumed, run))
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, atol=1e-6)
    assert [row["step"] for row in resumed.history] == [row["step"] for row in run.history]


def test_the_model_kept_is_the_best_on_validation(run):
    best = max((row for row in run.history if "val_map" in row), key=lambda r: r["val_selection"])
    checkpoint = read_checkpoint(run.checkpoints / "best.npz")
    assert checkpoint["step"] == best["step"]
    model = open_model(run.path).model
    for index, weight in enumerate(model.weights[: -len(model.projection.weights)]):
        np.testing.assert_array_equal(weight, checkpoint[str(index)])


def test_a_run_is_private_and_complete(run):
    assert run.path.stat().st_mode & 0o077 == 0
    assert {"rank1", "map", "nauc", "cmc", "queries", "skipped", "protocol"} <= run.metrics.keys()
    assert {row["stage"] for row in run.history} == {"pretrain", "train"}
    assert run.report_file.exists()
    assert list(run.logs.glob("train/events.*"))


def test_the_command_prints_a_finished_runs_figures(run, data, capsys):
    written = run.model_file.stat().st_mtime_ns
    assert main(["train", str(run.recipe_file), "--data", str(data), "--out", str(run.path)]) == 0
    assert f"rank-1 {run.metrics['rank1']:.1%}" in capsys.readouterr().out
    assert run.model_file.stat().st_mtime_ns == written


def test_other_settings_data_or_files_are_not_overwritten(run, data, tmp_path):
    with pytest.raises(InputError, match=r"different run \(train.steps is 6, not 7\)"):
        train_model(run.recipe, data, run.path, {"train.steps": 7})
    other = write_walkers(tmp_path / "other", "depth", people=2, frames=2)
    with pytest.raises(InputError, match="other clips"):
        train_model(run.recipe, other, run.path)
    with pytest.raises(InputError, match="not a run"):
        train_model(run.recipe, data, tmp_path)


def test_a_users_own_config_file_does_not_make_a_folder_a_run(run, data, tmp_path):
    shutil.copy(run.recipe_file, tmp_path)
    with pytest.raises(InputError, match="not a run"):
        train_model(tmp_path / "config.yaml", data, tmp_path)


def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(data, tmp_path, monkeypatch):
    measure = RecurrentAttention.measure

    def nan_at_step_3(model, batch):
        poison = tf.where(model.optimizer.iterations.value == 2, np.nan, 0.0)
        return {"loss": measure(model, batch)["loss"] * (1 + poison)}

    monkeypatch.setattr(RecurrentAttention, "measure", nan_at_step_3)
    with pytest.raises(InputError, match="NaN at step 3"):
        train_model(tiny_recipe("depth", {"train.pretrain_share": 0}), data, tmp_path)
    checkpoint = read_checkpoint(tmp_path / "checkpoints" / "train.npz")
    assert checkpoint["step"] == 2
    assert all(np.isfinite(values).all() for values in checkpoint.values())
    assert not Run(tmp_path).is_trained()


def test_a_damaged_model_is_an_error(copy):
    copy.model_file.write_bytes(copy.model_file.read_bytes()[:-500])
    with pytest.raises(InputError, match="damaged"):
        open_model(copy.path)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"fingerprint": "0"}, "is not the model"), ({"format_version": 99}, "Upgrade keras-reid")],
)
def test_a_mismatched_card_is_an_error(copy, change, message):
    copy.card_file.write_text(json.dumps(json.loads(copy.card_file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        open_model(copy.path)
