"""Embedding with a Keras model in this process, and saving one into a run."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import tensorflow as tf

from data_pipelines.errors import InputError
from data_pipelines.preparation import Batch
from data_pipelines.storage import atomic_path, write_text
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.strangers import Strangers
from keras_reid.models.base import ReidModel
from keras_reid.models.factory import model_class
from keras_reid.recipes.recipe import Recipe
from keras_reid.runs.first_format import first_fingerprint
from keras_reid.runs.folder import Run


class KerasEmbedder(Embedder):
    """A Keras model behind the `Embedder` interface. It follows the model's current weights."""

    def __init__(self, model: ReidModel, card: ModelCard, address: str) -> None:
        self.model = model
        self.card = card
        self.address = address
        self._graph = tf.function(model, [model.input_signature], autograph=False)

    @classmethod
    def from_model(cls, model: ReidModel, recipe: Recipe, people: Sequence[str]) -> Self:
        """Wraps a model that is being trained with `recipe` on `people`."""
        card = ModelCard(
            fingerprint=fingerprint(model),
            kind=model.kind,
            preparation=model.preparation,
            width=model.width,
            top_fraction=recipe.match.top_fraction,
            people=tuple(people) if model.classifies else (),
        )
        return cls(model, card, address="")

    @classmethod
    def from_run(cls, run: Run) -> Self:
        """Loads a run's final model, in float32, and checks it against the run's card."""
        card = run.card
        model, is_described = _load(run, card)
        if not is_described or model.preparation != card.preparation:
            raise InputError(
                f"{run.model_file} is not the model that {run.card_file.name} describes. "
                "Restore both from the same run."
            )
        return cls(model, card, str(run.path.resolve()))

    def predict(self, batch: Batch) -> Batch:
        return {name: tensor.numpy() for name, tensor in self._graph(batch).items()}

    def save(self, run: Run, strangers: Strangers | None = None) -> None:
        """Writes the model, then the card, whose presence marks the run as trained."""
        name = fingerprint(self.model)
        with atomic_path(run.model_file) as draft:
            self.model.save(draft)
        final = {"fingerprint": name, "checksum": _checksum(run.model_file, name)}
        self.card = self.card.model_copy(update=final | {"strangers": strangers})
        self.address = str(run.path.resolve())
        write_text(run.card_file, self.card.model_dump_json())


def fingerprint(model: ReidModel) -> str:
    """A hash of the weights, the architecture and the preparation, to name a new model by."""
    settings = [part.model_dump(mode="json") for part in (model.preparation, model.settings)]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for weight in model.weights:
        digest.update(weight.numpy().tobytes())
    return digest.hexdigest()


def _load(run: Run, card: ModelCard) -> tuple[ReidModel, bool]:
    """The run's model, and whether it is the one that `card` was written for.

    The file gives settings and weights, and has no say in which code runs.
    """
    cls, file = model_class(run.recipe.model["name"]), run.model_file
    try:
        with zipfile.ZipFile(file) as archive:
            stored = json.loads(archive.read("config.json"))
        model = cls.from_config(stored["config"])
        model.load_weights(file)
        if card.checksum:
            return model, card.checksum == _checksum(file, card.fingerprint)
        return model, card.fingerprint == first_fingerprint(model, stored)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # Keras lets through whatever zipfile, json and h5py raise.
        raise InputError(f"{file} is missing or damaged. Restore it.") from error


def _checksum(file: Path, fingerprint: str) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha256(fingerprint.encode())).hexdigest()
