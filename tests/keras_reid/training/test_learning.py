"""The depth recipe, made small, on synthetic people whom it is not validated on."""

import pytest

from data_pipelines.cache import ClipCache
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid import open_model, train_model
from keras_reid.evaluation.scoring import score
from tests.tiny_recipes import tiny_recipe

CHANGES = {
    "train": {"steps": 120, "batch_size": 8, "pretrain_share": 0, "validations": 3},
    "train.learning_rate": 0.01,
    "model": {"code": 16, "core": 16, "cell": 0.05},
    "augment": {"crouch": 0, "posture": 0, "erase": 0, "yaw": 0, "lean": 0, "shift": [0, 0, 0]},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    manifest = write_walkers(folder / "data", "depth", people=8, cameras=2, clips=1, frames=6)
    header, *rows = manifest.read_text().splitlines()
    splits = 8 * ["train"] + 4 * ["val"] + 4 * ["test"]
    manifest.write_text(
        "\n".join(map(",".join, zip([header, *rows], ["split", *splits], strict=True)))
    )
    return train_model(tiny_recipe("depth", CHANGES), manifest, folder / "run", test=False)


def test_it_learns_its_training_people(run):
    first, *_, last = run.history
    assert last["loss"] < 0.8 * first["loss"]
    assert last["accuracy"] > 0.5  # Chance is a quarter.


def test_new_people_are_validated_through_the_head_that_is_saved(run):
    model = open_model(run.path)
    saved = score(model, run.dataset(), "val", ClipCache(model.card.preparation).load)
    best = max(row["val_selection"] for row in run.history)
    assert saved.selection == pytest.approx(best, abs=1e-4)
