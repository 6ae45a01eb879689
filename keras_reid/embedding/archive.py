"""Writing embeddings to a NumPy archive, for use outside this library."""

from os import PathLike

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.outputs import Inputs, Output
from keras_reid.embedding.clips import Clips, as_clips, embed_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.similarity import centroid

FORMAT_VERSION = 1
ARCHIVE = Output("archive of embeddings", (".npz",), rb"top_fraction\.npy.+centroids\.npy")


def write_embeddings(
    embedder: Embedder, clips: Clips, out: str | PathLike[str], force: bool = False
) -> None:
    """Embeds clips into an owner-only `.npz` file, which loads without pickle.

    It holds `clips`, their names; `vectors` and `starts`, one clip after another; `counts`, how
    many belong to each clip; `centroids`, one unit vector a clip; and the model's `fingerprint`
    and `top_fraction`. Only with `force` does it replace anything but an earlier archive.
    """
    clips = as_clips(clips)
    if not clips:
        raise InputError(f"There are no clips to write to {out}. Give at least one.")
    inputs: Inputs = [*clips, embedder.address]
    ARCHIVE.check(out, inputs, force)
    embeddings = embed_clips(embedder, clips)
    with ARCHIVE.writing(out, inputs, force) as draft, draft.open("wb") as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            fingerprint=embedder.card.fingerprint,
            top_fraction=embedder.card.top_fraction,
            clips=[str(clip) for clip in clips],
            counts=[len(each.vectors) for each in embeddings],
            vectors=np.concatenate([each.vectors for each in embeddings]),
            starts=np.concatenate([each.starts for each in embeddings]),
            centroids=[centroid(each.vectors) for each in embeddings],
        )
