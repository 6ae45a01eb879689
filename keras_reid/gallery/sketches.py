"""Each clip's centroid in one byte a dimension, so that a large gallery is read quickly."""

import numpy as np

from keras_reid.matching.similarity import centroid


def sketch(clip: int | None, vectors: np.ndarray) -> bytes:
    """A clip's id and its centroid, rounded to bytes."""
    centre = centroid(vectors)
    scale = max(np.abs(centre).max(), 1e-12) / 127
    return np.array((clip, scale, np.rint(centre / scale)), _layout(len(centre))).tobytes()


def read_sketches(sketches: bytes, width: int) -> np.ndarray:
    """The (clips, width) centroids of sketches that lie end to end."""
    table = np.frombuffer(sketches, _layout(width))
    return table["codes"] * table["scale"][:, None]


def _layout(width: int) -> np.dtype:
    return np.dtype([("clip", "<i8"), ("scale", "<f4"), ("codes", "i1", (width,))])
