"""Embedding with a model that has been compiled, so that TensorFlow need not be imported."""

import hashlib
import pkgutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np

from data_pipelines.lite import Interpreters
from data_pipelines.preparation import Batch, collate
from keras_reid import backbones, models
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedder
from keras_reid.lite.compiled import thread_budget
from keras_reid.lite.files import cached_file
from keras_reid.lite.frozen import Frozen, find_library
from keras_reid.runs.folder import Run

_MOST_THREADS = 8
"""Each holds a copy of the weights."""


class LiteEmbedder(Embedder):
    """A colour model on LiteRT, which encodes a frame on each core."""

    def __init__(self, file: Path, card: ModelCard, address: str) -> None:
        self.card, self.address = card, address
        self._run = Interpreters(file).run
        self._pool = ThreadPoolExecutor(min(thread_budget(), _MOST_THREADS))

    def predict(self, batch: Batch) -> Batch:
        frames = self._run("list", batch)
        counts = frames.pop("count")

        def encode(index: int) -> Batch:
            return self._run("encode", {name: rows[index, None] for name, rows in frames.items()})

        encoded = list(self._pool.map(encode, range(counts.sum())))
        clips = [
            encoded[end - count : end] for count, end in zip(counts, counts.cumsum(), strict=True)
        ]
        return self._run("head", collate([_joined(clip) for clip in clips]))


class FrozenEmbedder(Embedder):
    """Any model as a frozen graph, which gives the vectors that Keras gives."""

    def __init__(self, file: Path, card: ModelCard, address: str) -> None:
        self.card, self.address = card, address
        self._graph = Frozen(file)

    def predict(self, batch: Batch) -> Batch:
        return self._graph(batch)


EMBEDDERS = {"tflite": LiteEmbedder, "pb": FrozenEmbedder}
"""By the suffix of the file that `keras_reid.runs.compiling` writes for each."""


def compiled_suffix(in_8_bits: bool) -> str | None:
    """The kind of file to run a model from, or None if Keras would be as quick."""
    if in_8_bits:
        return "tflite"
    return "pb" if "tensorflow" not in sys.modules and find_library() else None


def open_compiled(run: Run) -> Embedder | None:
    """A run's model, compiled on first use. None leaves it to Keras, which also names any fault."""
    card, settings = run.card, run.recipe.model
    streams = [each for each in settings.values() if isinstance(each, dict) and "backbone" in each]
    suffix = compiled_suffix(any(each.get("int8") for each in streams))
    # A user's own model or backbone is never compiled, since its code may change.
    parts = [(models, settings["name"]), *((backbones, each["backbone"]) for each in streams)]
    if not (suffix and all(_holds(*part) for part in parts) and run.model_file.is_file()):
        return None
    # Compiling checks these against each other, so the same contents need no checking again.
    digest = hashlib.sha256(run.recipe_file.read_bytes() + run.card_file.read_bytes())
    with run.model_file.open("rb") as stream:
        name = f"{settings['name']}-{hashlib.file_digest(stream, lambda: digest).hexdigest()[:32]}"
    address = str(run.path.resolve())
    file = cached_file(name, suffix, ["keras_reid.runs.compiling", address])
    return EMBEDDERS[suffix](file, card, address) if file else None


def _joined(frames: list[Batch]) -> Batch:
    return {name: np.concatenate([each[name] for each in frames]) for name in frames[0]}


def _holds(package: ModuleType, name: str) -> bool:
    return name in (module.name for module in pkgutil.iter_modules(package.__path__))
