"""Synthetic clips and untrained runs, which take as long to use as real ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.records import Tracklet
from data_pipelines.synthetic.dataset import FRAME_RATE, write_walkers
from keras_reid import Gallery, Run, load_recipe
from keras_reid.gallery.models import Model


def walkers(folder: Path, kind: Any, people: int = 5, seconds: int = 1) -> list[Tracklet]:
    """One walk of each of some people."""
    frames = seconds * FRAME_RATE
    return list(read_tracklets(write_walkers(folder, kind, people, 1, 1, frames)))


def enrolled(path: Path, model: Model, tracklets: list[Tracklet]) -> Gallery:
    """A gallery of those walks."""
    gallery = Gallery(path, model)
    for each in tracklets:
        gallery.enroll(each.person, each.clip)
    return gallery


def untrained_run(name: str, out: Path, changes: Mapping[str, Any] | None = None) -> Path:
    """A run of a built-in recipe's model at its initial weights."""
    from keras_reid.models.factory import build_model, resolve_model
    from keras_reid.runs.embedder import KerasEmbedder

    recipe, run = resolve_model(load_recipe(name, changes)), Run(out)
    people = [f"person{index}" for index in range(8)]
    with run.claim(recipe):
        KerasEmbedder.from_model(build_model(recipe, len(people)), recipe, people).save(run)
    return out
