"""Opening a MODEL, whatever kind it is."""

from os import PathLike
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.embedding.embedder import Embedder
from keras_reid.runs.folder import Run

READY_MODELS = ("video",)


def open_model(model: str | PathLike[str]) -> Embedder:
    """Opens a run, an export (or one version of it), `grpc://host:port/name` or a ready model.

    A run or an export at the path of a ready model's name comes first.
    Served and ready models are opened without importing TensorFlow.
    """
    if str(model).startswith(("grpc://", "grpcs://")):
        from serving.client import GrpcEmbedder

        return GrpcEmbedder(str(model))

    path = Path(model)
    if Run(path).exists():
        from keras_reid.runs.embedder import KerasEmbedder

        return KerasEmbedder.from_run(Run(path))

    if _is_export(path):
        from serving.saved_model import SavedModelEmbedder

        return SavedModelEmbedder(path)

    if is_ready(model):
        from keras_reid.ready.embedder import ReadyEmbedder

        return ReadyEmbedder(str(model))

    raise InputError(
        f"{model} is not a model. Give a run's folder, an export's folder, grpc://host:port/name "
        f"or a ready model: {', '.join(READY_MODELS)}."
    )


def is_ready(model: str | PathLike[str]) -> bool:
    """Whether `open_model` takes this for a ready model."""
    return str(model) in READY_MODELS and not (Run(Path(model)).exists() or _is_export(Path(model)))


def _is_export(path: Path) -> bool:
    return (path / "saved_model.pb").exists() or any(path.glob("*/saved_model.pb"))
