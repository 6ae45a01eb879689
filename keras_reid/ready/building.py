"""A ready model in Keras. `python -m keras_reid.ready.building NAME FILE` compiles it."""

import sys
from pathlib import Path

from keras_reid.models.factory import model_class, model_settings
from keras_reid.ready.description import Description
from keras_reid.recipes.recipe import load_recipe
from keras_reid.runs.compiling import write_compiled
from keras_reid.runs.embedder import KerasEmbedder


def build_ready(name: str) -> KerasEmbedder:
    """The ready model `name` in float32, as it is exported. Its public weights are fetched once."""
    description = Description.of(name)
    recipe = description.recipe
    if recipe.input.kind == "video":  # Its own file is hashed, so cannot say this.
        recipe = load_recipe(recipe, {"model.main.int8": True})
    model = model_class(recipe.model["name"])(recipe.input, model_settings(recipe), people=1)
    model.create_weights()
    model.load_pretrained()
    return KerasEmbedder(model, description.card, address=name)


if __name__ == "__main__":
    write_compiled(build_ready(sys.argv[1]).model, Path(sys.argv[2]))
