"""Which model a gallery uses."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from data_pipelines.contents import clip_kind
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from keras_reid.embedding.embedder import Embedder
from keras_reid.embedding.opening import open_model
from keras_reid.gallery.database import GalleryError
from keras_reid.gallery.hosts import check_host

Model = Embedder | str | PathLike[str]


def choose_model(model: Model | None, clips: Sequence[Clip]) -> Embedder:
    """The model that the user gave, or else the ready one that suits the clips."""
    if isinstance(model, Embedder):
        return model
    return open_model(ready_model(clips) if model is None else model)


def ready_model(clips: Sequence[Clip]) -> str:
    """The name of the ready model that reads the first of `clips`."""
    return clip_kind(clips[0]) if clips else "video"


def reopen_model(address: str, gallery: Path) -> Embedder:
    """The model that a gallery's file names."""
    check_host(address, gallery)
    try:
        return open_model(address)
    except InputError as error:
        raise GalleryError(
            f"Cannot open the model of {gallery}. {error} If it has moved, use --model."
        ) from None
