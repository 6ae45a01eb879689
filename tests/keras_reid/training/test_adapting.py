"""The recipe `video`, on synthetic crowds that the ready model was not fitted on."""

import numpy as np
import pytest
from PIL import Image

import keras_reid
from data_pipelines.preparation import collate
from data_pipelines.synthetic.crowd.sites import film_site
from keras_reid.cli.main import main
from keras_reid.ready.description import STRANGERS
from tests.hub import skip_without_hub

PEOPLE = 5


@pytest.fixture(scope="module")
def sightings():
    return list(film_site(1, people=PEOPLE, cameras=2))


@pytest.fixture(scope="module")
def unnamed(sightings, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("site"), ["path,person,camera"]
    for index, each in enumerate(sightings):
        Image.fromarray(each.frames[0]).save(folder / f"{index}.png")
        rows.append(f"{index}.png,,{each.camera}")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder / "clips.csv"


@pytest.fixture(scope="module")
def model(unnamed):
    with skip_without_hub():
        run = keras_reid.train_model("video", unnamed, unnamed.parent / "run")
    return keras_reid.open_model(run.path, in_keras=True)


def test_it_learns_from_clips_without_names_and_stays_near_the_ready_model(model, sightings):
    features = model.model.encode(collate([{"frames": each.frames} for each in sightings]))

    def similarities():
        vectors = model.model.head(features)["embeddings"][:, 0].numpy()
        return vectors[::2] @ vectors[1::2].T

    trained, weights = similarities(), model.model.streams[0].get_weights()
    model.model.adapt_head([], [])
    ready = similarities()
    model.model.streams[0].set_weights(weights)
    assert trained.diagonal().mean() > ready.diagonal().mean() + 0.02
    assert np.corrcoef(trained.ravel(), ready.ravel())[0, 1] > 0.9
    assert model.card.strangers == STRANGERS["video"]


def test_a_run_that_has_no_test_says_so(model, unnamed, capsys):
    assert main(["train", "video", "--data", str(unnamed), "--out", model.address]) == 0
    assert main(["report", model.address]) == 1
    assert "no named test clips" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("recipe", "changes", "message"),
    [
        ("video", {"train.steps": 5}, "needs more named people"),
        ("video", {"model.guide.inputs": ["flow"]}, "video-resnet"),
        ("video-resnet", {}, "person"),
    ],
)
def test_what_cannot_work_is_refused_before_training(recipe, changes, message, unnamed, tmp_path):
    with pytest.raises(keras_reid.InputError, match=message):
        keras_reid.train_model(recipe, unnamed, tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()
