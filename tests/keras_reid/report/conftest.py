"""Runs over synthetic walkers whose embeddings are made up, so that the mistakes are known."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedding
from keras_reid.evaluation.scoring import score
from keras_reid.recipes.recipe import Recipe
from keras_reid.report.results import Results
from keras_reid.runs.folder import Run

NAMES = ["<script>", "</script><img src=x onerror=alert(1)>", r"$\bad{$", "山田", "ann", "bo"]
PATH = np.array([[1, 0, 0.5, 0], [3, 0.1, 1.5, 0], [0, -0.1, 1.0, 0]])
WEIGHTS = np.array([0.1, 0.6, 0.2, 0.1])


class Staged:
    """Embeds each person along an axis of their own, except for one clip of the first."""

    def __init__(self, card, dataset):
        self.card = card
        self.mistaken = next(each for each in dataset.query if each.person == NAMES[0])

    def embed_prepared(self, tracklet):
        axes = np.eye(8)
        axis = axes[NAMES.index(tracklet.person)]
        if tracklet == self.mistaken:
            axis = axes[1] + 0.5 * axis
        seed = [NAMES.index(tracklet.person), int(tracklet.camera[-1])]
        vectors = axis + np.random.default_rng(seed).normal(0, 0.05, (3, 8))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        attention = PATH if self.card.preparation.kind == "depth" else WEIGHTS
        class_scores = np.array([axis[NAMES.index(name)] for name in self.card.people])
        return Embedding(vectors, np.arange(3), np.stack([attention] * 3), class_scores)


def stage_run(folder, kind, split, **settings):
    manifest = write_walkers(folder / "data", kind, people=6, cameras=2, clips=1, frames=6)
    rows = ["path,person,camera,split"]
    for line in manifest.read_text().splitlines()[1:]:
        path, person, camera = line.split(",")
        index = int(person[-2:])
        rows.append(f"{path},{NAMES[index]},{camera},{split(index, camera)}")
    manifest.write_text("\n".join(rows), encoding="utf-8")

    values = {
        "input": {"kind": kind, "windows": {"length": 4, "step": 1}, **settings},
        "augment": {"kind": kind},
        "model": {"name": "staged"},
        "train": {"steps": 2},
    }
    recipe, run, dataset = Recipe(**values), Run(folder / kind), open_dataset(manifest)
    with run.claim(recipe):
        run.bind(dataset)
    for step in (1, 2):
        run.record({"stage": "train", "step": step, "loss": 1 / step, "val_map": step / 2})

    people = dataset.people if dataset.is_closed_set else ()
    card = ModelCard(
        fingerprint="0",
        kind="glimpses" if kind == "depth" else "snippets",
        preparation=recipe.input,
        width=8,
        top_fraction=0.25,
        people=people,
    )
    model = Staged(card, dataset)
    run.card_file.write_text(model.card.model_dump_json(), encoding="utf-8")
    evaluation = score(model, dataset, "test", lambda tracklet: tracklet)
    run.metrics_file.write_text(json.dumps(evaluation.metrics()))
    results = Results(model.card, evaluation, dataset, ClipCache(recipe.input).load)
    return SimpleNamespace(
        run=run, evaluation=evaluation, results=results, mistaken=model.mistaken, names=NAMES
    )


@pytest.fixture(scope="session")
def depth(tmp_path_factory):
    """Closed-set: six people train on one camera and are tested on the other."""

    def split(index, camera):
        return "train" if camera == "cam0" else "test"

    return stage_run(tmp_path_factory.mktemp("report"), "depth", split)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """Open-set: four people query one camera from the other."""

    def split(index, camera):
        return "train" if index >= 4 else "query" if camera == "cam0" else "gallery"

    return stage_run(tmp_path_factory.mktemp("report"), "video", split, flow=True)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)
