"""Files written by each released format version must keep opening, with the same answers.

Each folder holds a tiny depth run on synthetic walkers, the vectors that it gave for the
preparation's example clip, its export, and a gallery made with it. `colour` holds a tiny
colour run, with its vectors.
Never regenerate one: add a folder.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from keras_reid import Gallery, Run, open_model


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


@pytest.mark.parametrize("form", ["run", "export"])
def test_a_model_gives_the_vectors_that_it_gave(stored, form):
    model = open_model(stored / form)
    recorded = np.load(stored / "vectors.npz")
    embedding = model.embed_prepared({"points": recorded["points"]})
    np.testing.assert_allclose(embedding.vectors, recorded["vectors"], atol=1e-3)


def test_a_run_keeps_its_recipe(stored):
    assert Run(stored / "run").recipe.train.steps == 4


def test_a_gallery_keeps_its_people(stored):
    assert Gallery(stored / "people.db").people() == {"007": 1, "José": 2}


def test_a_colour_run_gives_the_vectors_that_it_gave(stored):
    recorded = dict(np.load(stored / "colour" / "vectors.npz"))
    vectors = recorded.pop("vectors")
    embedding = open_model(stored / "colour" / "run").embed_prepared(recorded)
    np.testing.assert_allclose(embedding.vectors, vectors, atol=1e-3)
