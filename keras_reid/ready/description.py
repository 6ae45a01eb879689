"""What a ready model is, without building it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from data_pipelines.downloads import PINNED
from keras_reid.backbones.shipped import own_weights
from keras_reid.embedding.card import ModelCard
from keras_reid.matching.strangers import Strangers
from keras_reid.recipes.recipe import Recipe, load_recipe

STRANGERS = {
    "video": Strangers(variance=0.8, spread=0.2),
    "depth": Strangers(variance=0.9, spread=0.1, is_bound=True),
}
"""Real crowds are more alike than our synthetic ones, so these are set on real validation clips."""


@dataclass(frozen=True)
class Description:
    """A ready model's recipe and card, and the public weights that it is built on."""

    recipe: Recipe
    card: ModelCard
    public: tuple[str, ...]

    @classmethod
    def of(cls, name: str) -> Self:
        """Of one of `READY_MODELS`."""
        file = Path(__file__).with_name(f"{name}.yaml")
        recipe = load_recipe(file)
        main = recipe.model.get("main", recipe.model)
        public = tuple(main[each]["weights"] for each in ("dinov2", "resnet") if each in main)
        # The files are hashed, since folding the adapters in rounds differently on each processor.
        named = [yaml.safe_load(file.read_bytes()), [PINNED[each] for each in public]]
        ours = Path(own_weights(main["weights"])).read_bytes()
        card = ModelCard(
            fingerprint=hashlib.sha256(
                json.dumps(named, sort_keys=True).encode() + ours
            ).hexdigest(),
            kind="snippets" if name == "video" else "glimpses",
            preparation=recipe.input,
            width=recipe.model["width"],
            top_fraction=recipe.match.top_fraction,
            strangers=STRANGERS[name],
        )
        return cls(recipe, card, public)
