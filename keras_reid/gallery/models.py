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
    if model is not None:
        return model if isinstance(model, Embedder) else open_model(model)
    if clips and clip_kind(clips[0]) != "video":
        raise InputError(
            f"{clips[0]} is depth, for which there is no ready model. Train one with "
            "`keras-reid train depth`, and name that run with --model."
        )
    return open_model("video")


def reopen_model(address: str, gallery: Path) -> Embedder:
    """The model that a gallery's file names."""
    check_host(address, gallery)
    try:
        return open_model(address)
    except InputError as error:
        raise GalleryError(
            f"Cannot open the model of {gallery}. {error} If it has moved, use --model."
        ) from None
