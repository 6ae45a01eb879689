"""One real sweep, which is killed and resumed."""

import csv
import subprocess
import sys
import time

import pytest

from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.errors import InputError
from data_pipelines.storage import private_folder
from keras_reid.embedding.opening import open_model
from keras_reid.models.factory import resolve_model
from keras_reid.recipes.recipe import load_recipe
from tuning.folder import METRIC, Sweep, Trial
from tuning.results import steps_saved, write_results
from tuning.sweep import tune_recipe

PATIENCE = 900


@pytest.fixture(scope="module")
def outcome(recipe_file, manifest, environment, tmp_path_factory):
    for tracklet in open_dataset(manifest).query:
        tracklet.clip.path.write_bytes(b"A sweep must never read a test clip.")
    sweep = Sweep(tmp_path_factory.mktemp("sweep"))
    command = [sys.executable, "-m", "keras_reid", "tune", recipe_file, "--data", manifest]
    command += ["--out", sweep.path, "--trials", "4", "--parallel", "1", "--cpus", "1"]

    first = sweep.run(Trial(number=0, settings={}))
    with subprocess.Popen(command, env=environment) as process:
        while not (first.checkpoints / "train.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert [trial.state for trial in sweep.trials] == ["begun"]
    first_log = min((first.logs / "train").iterdir())

    # Two more had begun, let us say: one that is about to diverge, and one that is far behind.
    for number, rate in ((1, 1e38), (2, 0.001)):
        settings = {"train.learning_rate": rate, "train.batch_size": 4}
        sweep.record(Trial(number=number, settings=settings))
    behind = sweep.run(sweep.trials[2])
    private_folder(behind.path)
    behind.recipe_file.write_text(first.recipe.to_yaml())
    behind.record({"stage": "train", "step": 10, METRIC: -1.0})

    printed = subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE)
    return sweep, printed, first_log


def test_the_killed_trial_goes_on_from_its_checkpoint(outcome):
    sweep, _, first_log = outcome
    trial = sweep.trials[0]
    assert trial.settings == {"train.learning_rate": 0.01, "train.batch_size": 4}
    assert trial.state == "finished"
    assert [row["step"] for row in sweep.validations(trial)] == [10, 20, 30, 40]
    # Each validation writes one log, and only the one that the kill cut short can repeat.
    assert len(list(first_log.parent.iterdir())) == 4


def test_a_weak_trial_is_stopped_and_a_failed_one_ends_nothing(outcome):
    sweep, *_ = outcome
    _, diverged, behind, drawn = sweep.trials
    assert diverged.state == "failed"
    assert "NaN" in diverged.error
    assert behind.state == "stopped"
    assert drawn.is_settled
    assert 0.001 <= drawn.settings["train.learning_rate"] <= 0.1
    assert sweep.run(drawn).recipe.train.learning_rate == drawn.settings["train.learning_rate"]
    assert steps_saved(sweep) == (30 + 40 - sweep.validations(drawn)[-1]["step"]) / 120


def test_it_leaves_a_table_a_plot_a_recipe_and_a_run(outcome):
    sweep, printed, _ = outcome
    with sweep.table_file.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["state"] for row in rows] == [trial.state for trial in sweep.trials]
    best = max((row for row in rows if row["state"] == "finished"), key=lambda r: float(r[METRIC]))
    assert printed.startswith("4 trials")
    assert f"Best on validation: trial {best['trial']}," in printed
    recipe = load_recipe(sweep.best_recipe_file)
    assert recipe.train.learning_rate == float(best["train.learning_rate"])
    assert sweep.best_run.recipe == recipe
    assert open_model(sweep.best_run.path).card.width == 8
    assert sweep.plot_file.read_bytes().startswith(b"\x89PNG")
    assert not list(sweep.path.rglob("metrics.json"))
    assert not list(sweep.path.rglob("*.pkl"))


def test_another_sweep_is_not_overwritten(outcome, recipe_file, manifest):
    with pytest.raises(InputError, match="a sweep with another recipe"):
        tune_recipe(recipe_file, manifest, outcome[0].path, overrides={"train.steps": 50})
    with pytest.raises(InputError, match="not a sweep"):
        tune_recipe(recipe_file, manifest, manifest.parent)


def test_a_sweep_resumes_though_a_setting_has_been_added_since(recipe_file, manifest, tmp_path):
    sweep, earlier = Sweep(tmp_path), load_recipe(recipe_file)
    with sweep.claim(earlier, manifest, load_recipe):
        sweep.record(Trial(number=0, settings={}))
    today = resolve_model(earlier)
    assert today.model.keys() > earlier.model.keys()
    with sweep.claim(today, manifest, resolve_model):
        assert len(sweep.trials) == 1


def test_a_misspelt_setting_is_refused_before_anything_starts(recipe_file, manifest, tmp_path):
    with pytest.raises(InputError, match="no setting 'filtres'"):
        tune_recipe(recipe_file, manifest, tmp_path, overrides={"search.model.filtres": [[4]]})
    assert not list(tmp_path.iterdir())


def test_if_every_trial_fails_the_table_says_why_and_stays_text(tmp_path):
    sweep = Sweep(tmp_path)
    sweep.record(Trial(number=0, settings={"a": -1}, state="failed", error="=1+1"))
    with pytest.raises(InputError, match="No trial finished"):
        write_results(sweep)
    assert sweep.table_file.read_text().splitlines()[1].endswith(",-1,'=1+1")
