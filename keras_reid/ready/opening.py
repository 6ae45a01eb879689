"""Putting a ready model together from public weights and our own."""

import hashlib
import json
from pathlib import Path

import yaml

from data_pipelines.downloads import PINNED
from keras_reid.backbones.body_parts import BodyPartsSettings
from keras_reid.embedding.card import ModelCard
from keras_reid.matching.strangers import Strangers
from keras_reid.models.co_attention import CoAttentionModel
from keras_reid.models.factory import model_settings
from keras_reid.recipes.recipe import load_recipe
from keras_reid.runs.embedder import KerasEmbedder

STRANGERS = Strangers(variance=0.8, spread=0.2)
"""Real crowds are more alike than our synthetic ones, so these are set on real validation clips."""


def open_ready(name: str) -> KerasEmbedder:
    """The ready model `name`, one of `READY_MODELS`. Its public weights are fetched once."""
    file = Path(__file__).with_name(f"{name}.yaml")
    recipe = load_recipe(file)
    model = CoAttentionModel(recipe.input, model_settings(recipe), people=1)
    model.create_weights()
    model.load_pretrained()
    card = ModelCard(
        fingerprint=_fingerprint(file, model.streams[0].trunk.settings),
        kind=model.kind,
        preparation=model.preparation,
        width=model.width,
        top_fraction=recipe.match.top_fraction,
        strangers=STRANGERS,
    )
    return KerasEmbedder(model, card, address=name)


def _fingerprint(recipe: Path, backbone: BodyPartsSettings) -> str:
    """Hashes the files, since folding the adapters in rounds differently on each processor."""
    public = [PINNED[str(each.weights)] for each in (backbone.dinov2, backbone.resnet)]
    text = json.dumps([yaml.safe_load(recipe.read_bytes()), public], sort_keys=True)
    return hashlib.sha256(text.encode() + Path(backbone.file).read_bytes()).hexdigest()
