"""Opening a ready model without importing TensorFlow."""

from keras_reid.embedding.embedder import Embedder
from keras_reid.lite.files import kept_file
from keras_reid.ready.description import Description
from keras_reid.runs.compiled import EMBEDDERS, compiled_suffix


def open_compiled(name: str) -> Embedder | None:
    """One of `READY_MODELS`, fetched and compiled on first use. None leaves it to Keras."""
    description = Description.of(name)
    card, compiler = description.card, ("keras_reid.ready.building", name)
    if not (suffix := compiled_suffix(in_8_bits=card.preparation.kind == "video")):
        return None
    file = kept_file(f"{name}-{card.fingerprint[:12]}", suffix, compiler, description.public)
    return EMBEDDERS[suffix](file, card, name)
