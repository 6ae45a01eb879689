"""Files written by each released format version must keep opening, with the same answers.

Each folder holds a tiny depth run on synthetic walkers, the vectors that it gave for the
preparation's example clip, its export, and a gallery made with it. `colour` holds a tiny
colour run, with its vectors. From format 2, `ready` holds a calibrated gallery of the ready model
`video`, two synthetic crops, and its answers about them. `scan` is of a synthetic street, by the
tests' pixel model, with what a search of it found.
Never regenerate one: add a folder.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from data_pipelines.synthetic.dataset import write_walkers
from keras_reid import Gallery, InputError, Run, Scan, load_recipe, open_model, search_scan
from keras_reid.gallery.store import Store
from keras_reid.models.recurrent_attention import RecurrentAttention
from tests.hub import skip_without_hub
from tests.keras_reid.matching.pixel_model import PixelModel
from tests.streets import body

RELEASED = sorted(Path(__file__).parent.glob("v*"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.name)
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


def test_a_gallery_is_read_untouched_and_migrated_by_its_first_change(stored):
    path, model = stored / "people.db", open_model(stored / "run")
    before, clips = path.read_bytes(), Gallery(path).clips()
    with closing(sqlite3.connect(path)) as connection:
        blobs = [blob for (blob,) in connection.execute("SELECT vectors FROM clips ORDER BY id")]
    data = write_walkers(stored / "walkers", "depth", people=1, cameras=1, clips=1, frames=7)
    clip = data.parent / "walker00/cam0/0.npz"
    [answer] = Gallery(path, model).identify(clip)
    assert {each.person for each in answer.candidates} == {"007", "José"}
    assert path.read_bytes() == before

    Gallery(path, model).enroll("New", clip, camera="door")
    with Store.read(path) as store:
        assert [store.entry(each).vectors.tobytes() for each in store.ids()[:3]] == blobs
    assert {person: Gallery(path).clips()[person] for person in clips} == clips


def test_damage_is_found_with_or_without_checksums(stored):
    with closing(sqlite3.connect(stored / "people.db")) as connection, connection:
        (blob,) = connection.execute("SELECT vectors FROM clips WHERE id = 1").fetchone()
        flipped = bytes([blob[0], blob[1] ^ 0x40]) + blob[2:]
        connection.execute("UPDATE clips SET vectors = ? WHERE id = 1", [flipped])
    with pytest.raises(InputError, match="is damaged: clip 1"):
        Gallery(stored / "people.db").clips()


def test_a_colour_run_gives_the_vectors_that_it_gave(stored):
    recorded = dict(np.load(stored / "colour" / "vectors.npz"))
    vectors = recorded.pop("vectors")
    embedding = open_model(stored / "colour" / "run").embed_prepared(recorded)
    np.testing.assert_allclose(embedding.vectors, vectors, atol=1e-3)


@pytest.mark.parametrize("folder", [each / "ready" for each in RELEASED[1:]])
def test_a_gallery_of_the_ready_model_gives_the_answers_that_it_gave(folder, tmp_path):
    with skip_without_hub():
        gallery = Gallery(shutil.copy(folder / "people.db", tmp_path), open_model("video"))
    assert gallery.model_address == "video"
    for name, recorded in json.loads((folder / "answers.json").read_bytes()).items():
        [answer] = gallery.identify(folder / name, camera="door")
        scores = {each.person: each.score for each in answer.candidates}
        assert answer.status == recorded["status"]
        assert scores == pytest.approx(recorded["scores"], abs=0.02)


@pytest.mark.parametrize("folder", RELEASED[1:])
def test_a_scan_is_searched_as_it_was(folder, tmp_path):
    scan = Scan(shutil.copytree(folder / "scan", tmp_path / "scan"))
    found = [each.to_dict() for each in search_scan(scan, body(1), PixelModel())]
    recorded = json.loads((folder / "scan.found.json").read_bytes())
    assert found == [pytest.approx(each, abs=1e-4) for each in recorded]
    scan.forget(found[0]["id"])
    assert len(search_scan(scan, body(1), PixelModel())) == len(found) - 2


def test_a_run_keeps_its_fingerprint_and_learns_its_kind(stored):
    for folder, kind in (("run", "glimpses"), ("colour/run", "snippets")):
        written = json.loads((stored / folder / "card.json").read_text())
        card = Run(stored / folder).card
        assert (card.fingerprint, card.kind) == (written["fingerprint"], kind)


def test_a_runs_recipe_is_read_under_todays_names(stored):
    model = load_recipe(stored / "run" / "config.yaml").model
    assert (model["drift_penalty"], model["random_glimpse_share"]) == (2.0, 0.3)


def test_a_changed_default_changes_no_stored_model(stored, monkeypatch):
    class Later(RecurrentAttention.settings_type):
        core: int = 8  # What the stored run has, and was not the default then.

    monkeypatch.setattr(RecurrentAttention, "settings_type", Later)
    assert open_model(stored / "run").model.settings.core == 8


def test_a_model_that_is_not_its_cards_is_refused(stored):
    card = stored / "run" / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"fingerprint": "0"}))
    with pytest.raises(InputError, match="is not the model"):
        open_model(stored / "run")


def test_plain_keras_loads_a_run_after_one_import():
    code = "import sys, keras, keras_reid.keras_objects\n"
    code += "for file in sys.argv[1:]: print(keras.saving.load_model(file).width)"
    files = [each / run / "model.keras" for each in RELEASED for run in ("run", "colour/run")]
    widths = subprocess.check_output([sys.executable, "-c", code, *files]).split()
    assert widths == [b"8"] * len(files)
