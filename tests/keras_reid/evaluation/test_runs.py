import json

import pytest

from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.evaluation.runs import evaluate_run
from keras_reid.gallery.gallery import Gallery
from keras_reid.training.pipeline import train_model
from serving.export import export_run
from serving.server import Server


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    data = write_walkers(folder / "walkers", "depth", people=4, cameras=1, clips=4, frames=6)
    return train_model("gait-energy-volume", data, folder / "run")


def test_the_command_repeats_the_figures_of_training(run, capsys):
    assert main(["evaluate", str(run.path), "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)
    assert metrics == run.metrics
    assert {"rank1", "map", "nauc", "cmc", "queries", "skipped", "open_set"} <= metrics.keys()


def test_unsplit_data_is_never_tested_on_its_training_clips(run):
    assert evaluate_run(run, run.data).pairing.queries == run.dataset().query


def test_a_manifest_may_hold_test_clips_alone(run):
    rows = [f"{each.clip},new-{each.person},test" for each in run.dataset().train]
    manifest = run.data.with_name("site.csv")
    manifest.write_text("\n".join(["path,person,split", *rows]))
    metrics = evaluate_run(run.path, manifest, rerank=True).metrics()
    assert (metrics["protocol"], metrics["queries"]) == ("query/gallery", len(rows))

    manifest.write_text(manifest.read_text().replace(",test", ",gallery"))
    with pytest.raises(InputError, match="'test' or 'query'"):
        evaluate_run(run.path, manifest)


def test_a_folder_that_is_not_a_run_is_one_message(tmp_path, capsys):
    assert main(["evaluate", str(tmp_path)]) == 1
    assert "is not a model" in capsys.readouterr().err


def test_a_gallery_takes_any_form_of_its_model_and_pins_the_served_version(run, tmp_path):
    enrolled, asked = (each.clip for each in run.dataset().train[:2])
    export_run(run.path, tmp_path / "walkers")
    with Server(tmp_path / "walkers", port=0) as server:
        Gallery(tmp_path / "people.db", server.address).enroll("walker", enrolled)
        assert Gallery(tmp_path / "people.db").model_address.endswith("/walkers/1")
        scores = [
            Gallery(tmp_path / "people.db", model).identify(asked)[0].score
            for model in (None, run.path, tmp_path / "walkers")
        ]
    assert scores == pytest.approx([scores[0]] * 3, abs=1e-4)
