"""Someone in one frame: their colours, which cost nothing, and their vector, which is dear."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.preparation import collate
from data_pipelines.records import Clip
from data_pipelines.video.cropping import crop
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.windows import MAX_REQUEST_CLIPS
from keras_reid.detection.boxes import shares_in_view
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.similarity import centroid, unit

PICTURE_HEIGHT = 128

_CLEAR = 0.5

_BANDS, _ROWS, _COLUMNS = 6, 6, 12
"""Colours are counted in so many bands, each of so many rows and columns."""

_ACROSS = np.sin(np.pi * (np.arange(_COLUMNS) + 0.5) / _COLUMNS) ** 4
"""A box's sides are mostly background."""

_LEVELS = np.array([[20, 55, 100, 155, 220], *2 * [[104, 118, 128, 138, 152]]])
"""Of luma and of the two chromas. Most clothes are dark and dull."""

_SHARES = np.array([[np.interp(range(256), own, y) for y in np.eye(5)] for own in _LEVELS]).mT
"""(channels, 256, levels): how each value is shared between its two nearest levels."""


@dataclass(eq=False)
class Figure:
    """A detection, and what it holds.

    Attributes:
        box: Left, top, width and height.
        confidence: The detector's.
        purity: The share of them that others, and the picture's sides, leave in view.
        pixels: The box's content, no larger than any model reads it.
        colours: A unit vector of the colours at each height.
        row: Their place among the detections that they came from.
        vector: The embedding of the box, of unit length, once someone has needed it.
    """

    box: np.ndarray
    confidence: float
    purity: float
    pixels: np.ndarray
    colours: np.ndarray
    row: int = 0
    vector: np.ndarray | None = None

    @property
    def weight(self) -> float:
        """How much the box says about this person, from 0 to 1."""
        return max(self.purity**2 * self.confidence, 1e-3)

    @property
    def is_clear(self) -> bool:
        """Whether the box shows enough of them, and little enough of others, to embed."""
        return self.weight >= _CLEAR


def as_picture(pixels: np.ndarray) -> np.ndarray:
    """A box's content, `PICTURE_HEIGHT` high."""
    height, width, _ = pixels.shape
    columns = min(max(round(width * PICTURE_HEIGHT / height), 1), PICTURE_HEIGHT)
    method = cv2.INTER_AREA if height > PICTURE_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(pixels, (columns, PICTURE_HEIGHT), interpolation=method)


def cut_figures(frame: np.ndarray, detections: np.ndarray) -> list[Figure]:
    """A figure for each detection, but for those that are outside the frame."""
    figures, pure = [], shares_in_view(detections, frame.shape[1::-1])
    for row, (left, top, width, height, confidence) in enumerate(detections.tolist()):
        box, scale = (left, top, width, height), min(1, 512 / max(width, height))
        pixels = crop(frame, box, max(round(height * scale), 1), max(round(width * scale), 1))
        if pixels is not None:
            figures.append(
                Figure(np.array(box), confidence, pure[row], pixels, _colours(pixels), row)
            )
    return figures


def _colours(pixels: np.ndarray) -> np.ndarray:
    small = cv2.resize(pixels, (_COLUMNS, _BANDS * _ROWS), interpolation=cv2.INTER_AREA)
    values = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).reshape(_BANDS, -1, 3)
    luma, red, blue = (shares[values[..., at]] for at, shares in enumerate(_SHARES))
    chroma = (red[..., None] * blue[..., None, :]).reshape(_BANDS, _ROWS * _COLUMNS, -1)
    return unit(np.sqrt((luma.mT * np.tile(_ACROSS, _ROWS)) @ chroma).ravel())


def colour_input(embedder: Embedder) -> VideoPreparation:
    """How a model prepares a figure. One that does not read colour is refused."""
    if not isinstance(preparation := embedder.card.preparation, VideoPreparation):
        raise InputError(f"{embedder.address} does not read colour. Use a video model.")
    return preparation


def embed_figures(embedder: Embedder, scene: Clip, figures: Sequence[Figure]) -> None:
    """Gives each figure its vector, unless it has one or is blank."""
    preparation, crops = colour_input(embedder), []
    for figure in (each for each in figures if each.vector is None):
        with suppress(NoPersonError):
            crops.append((figure, preparation.prepare_frames([figure.pixels], scene)))
    for batch in batched(crops, MAX_REQUEST_CLIPS, strict=False):
        own, prepared = zip(*batch, strict=True)
        outputs = embedder.predict(collate(prepared))
        sets = zip(own, outputs["embeddings"], outputs["embedding_count"], strict=True)
        for figure, vectors, count in sets:
            figure.vector = centroid(vectors[:count])
