"""Opening a MODEL, whatever kind it is."""

from os import PathLike
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.embedding.embedder import Embedder
from keras_reid.runs.folder import Run

READY_MODELS = ("video", "depth")
SERVED = ("grpc://", "grpcs://")


def open_model(model: str | PathLike[str], in_keras: bool = False) -> Embedder:
    """Opens a run, an export (or one version of it), `grpc://host:port/name` or a ready model.

    A run or an export at the path of a ready model's name comes first. Runs and ready models are
    compiled once, and then open without importing TensorFlow. With `in_keras` they are not, so
    they compute in float32, as their exports do.
    """
    if str(model).startswith(SERVED):
        from serving.client import GrpcEmbedder

        return GrpcEmbedder(str(model))

    path = Path(model)
    if Run(path).exists():
        return _open_run(Run(path), in_keras)

    if _is_export(path):
        from serving.saved_model import SavedModelEmbedder

        return SavedModelEmbedder(path)

    if is_ready(model):
        return _open_ready(str(model), in_keras)

    raise InputError(
        f"{model} is not a model. Give a run's folder, an export's folder, grpc://host:port/name "
        f"or a ready model: {', '.join(READY_MODELS)}."
    )


def is_ready(model: str | PathLike[str]) -> bool:
    """Whether `open_model` takes this for a ready model."""
    return str(model) in READY_MODELS and not (Run(Path(model)).exists() or _is_export(Path(model)))


def _open_run(run: Run, in_keras: bool) -> Embedder:
    from keras_reid.runs.compiled import open_compiled

    if not in_keras and (compiled := open_compiled(run)):
        return compiled
    from keras_reid.runs.embedder import KerasEmbedder

    return KerasEmbedder.from_run(run)


def _open_ready(name: str, in_keras: bool) -> Embedder:
    from keras_reid.ready.embedder import open_compiled

    if not in_keras and (compiled := open_compiled(name)):
        return compiled
    from keras_reid.ready.building import build_ready

    return build_ready(name)


def _is_export(path: Path) -> bool:
    return (path / "saved_model.pb").exists() or any(path.glob("*/saved_model.pb"))
