"""Everyone in one frame: where they are, and what they look like."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.preparation import Prepared, collate
from data_pipelines.records import Box, Clip
from data_pipelines.video.cropping import crop
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.windows import MAX_REQUEST_CLIPS
from keras_reid.detection.boxes import distinct, plain_pairs, purities
from keras_reid.detection.detector import Detector
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.similarity import centroid
from keras_reid.tracking.camera import STILL, Thumbnail
from keras_reid.tracking.finding import Finder

GLANCE_RATE = 5.0
"""Frames that are searched in a second. People walk about a third of their width between two."""

PICTURE_HEIGHT = 128

_FRESH = 0.7
"""Seconds for which one vector stands for someone who cannot be mistaken for another."""

_RECOLOURED = 16
"""Grey levels by which a figure's colours may change before it is embedded anew."""

_LONGEST_STILL = 5.0
"""Seconds after which even a picture that has not changed is searched again."""


class Moment(NamedTuple):
    """A frame, with its place from 0 and its time."""

    frame: int
    seconds: float
    pixels: np.ndarray


class Figure(NamedTuple):
    """Someone in a frame.

    Attributes:
        box: Left, top, width and height.
        confidence: The detector's.
        purity: The share of the box that others leave to them.
        vector: The embedding of the box, of unit length.
        picture: The box's content, `PICTURE_HEIGHT` high.
        taken: The time of the frame that the vector and the picture are from.
        row: Their place among the detections that they came from.
    """

    box: np.ndarray
    confidence: float
    purity: float
    vector: np.ndarray
    picture: np.ndarray
    taken: float = 0.0
    row: int = 0

    @property
    def weight(self) -> float:
        """How much the vector says about this person, from 0 to 1."""
        return (self.purity * self.confidence) ** 2


@dataclass(frozen=True)
class Glance:
    """What one frame shows.

    Attributes:
        frame: Its place, from 0.
        seconds: Its time.
        size: Its width and height.
        figures: The people in it.
        shift: The (2, 3) map from the background of the previous glance to this one's.
        is_repeat: Whether nothing moved, so that the figures are the previous glance's.
    """

    frame: int
    seconds: float
    size: tuple[int, ...]
    figures: Sequence[Figure]
    shift: np.ndarray
    is_repeat: bool = False


def colour_input(embedder: Embedder) -> VideoPreparation:
    """How a model prepares a figure. One that does not read colour is refused."""
    if not isinstance(preparation := embedder.card.preparation, VideoPreparation):
        raise InputError(
            f"{embedder.address} does not read colour, in which people are tracked. "
            "Use a video model."
        )
    return preparation


class Observer:
    """Turns one scene's moments into glances, in order."""

    def __init__(self, embedder: Embedder, scene: Clip, detector: Detector | None = None) -> None:
        self._embedder, self._preparation, self._scene = embedder, colour_input(embedder), scene
        self._find = Finder(detector)
        self._last: tuple[Glance, Thumbnail] | None = None
        self._figures: list[Figure] = []

    def see(
        self, moments: Sequence[Moment], found: Sequence[np.ndarray] | None = None
    ) -> list[Glance]:
        """Searches one or two frames of one size, unless their detections are `found` already."""
        thumbnails = [Thumbnail(each.pixels) for each in moments]
        if found is None and self._last:
            last, seen = self._last
            is_recent = moments[-1].seconds - last.seconds < _LONGEST_STILL
            if is_recent and all(map(seen.matches, thumbnails)):
                still = replace(last, shift=STILL, is_repeat=True)
                return [replace(still, frame=x.frame, seconds=x.seconds) for x in moments]
        if found is None:
            found = self._find([each.pixels for each in moments])
        glances = []
        for moment, rows, thumbnail in zip(moments, found, thumbnails, strict=True):
            shift = STILL
            if self._last:
                shift = self._last[1].shift_to(thumbnail, _boxes(self._figures))
            figures, size = self.describe(moment, distinct(rows), shift), moment.pixels.shape[1::-1]
            glances.append(Glance(moment.frame, moment.seconds, size, figures, shift))
            self._last = glances[-1], thumbnail
        return glances

    def describe(
        self, moment: Moment, detections: np.ndarray, shift: np.ndarray = STILL
    ) -> list[Figure]:
        """A figure for each detection, but for those that are blank or outside the frame.

        Someone who can only be one figure of the last call keeps that one's vector for a while.
        """
        before, pure, figures = _boxes(self._figures), purities(detections), []
        before[:, :2] = before[:, :2] @ shift[:, :2].T + shift[:, 2]
        heirs = plain_pairs(detections, before)
        crops: list[tuple[Figure, Prepared]] = []
        for row, (*box, confidence) in enumerate(detections.tolist()):
            known = np.array(box), confidence
            last = self._figures[heirs[row]] if row in heirs else None
            if (person := _cut(moment.pixels, tuple(box))) is None:
                continue
            picture = _picture(person)
            if last and moment.seconds - last.taken < _FRESH and _agree(picture, last.picture):
                purity = min(pure[row], last.purity)
                figures.append(Figure(*known, purity, last.vector, last.picture, last.taken, row))
            else:
                blank = Figure(*known, pure[row], np.empty(0), picture, moment.seconds, row)
                with suppress(NoPersonError):
                    crops.append((blank, self._preparation.prepare_frames([person], self._scene)))
        vectors = self._embed([prepared for _, prepared in crops])
        figures += [x._replace(vector=y) for (x, _), y in zip(crops, vectors, strict=True)]
        self._figures = sorted(figures, key=lambda figure: figure.row)
        return self._figures

    def _embed(self, crops: Sequence[Prepared]) -> Iterator[np.ndarray]:
        for first in range(0, len(crops), MAX_REQUEST_CLIPS):
            outputs = self._embedder.predict(collate(crops[first : first + MAX_REQUEST_CLIPS]))
            sets = zip(outputs["embeddings"], outputs["embedding_count"], strict=True)
            yield from (centroid(own[:count]) for own, count in sets)


def _boxes(figures: Sequence[Figure]) -> np.ndarray:
    return np.reshape([each.box for each in figures], (-1, 4))


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two pictures have about the same colours at the same heights."""
    bands = (cv2.resize(each, (1, 8), interpolation=cv2.INTER_AREA) for each in (one, other))
    return bool(cv2.absdiff(*bands).mean() <= _RECOLOURED)


def _cut(pixels: np.ndarray, box: Box) -> np.ndarray | None:
    """A box's content in its own shape, no larger than any model reads it."""
    scale = min(1, 512 / max(box[2:]))
    return crop(pixels, box, max(round(box[3] * scale), 1), max(round(box[2] * scale), 1))


def _picture(person: np.ndarray) -> np.ndarray:
    height, width, _ = person.shape
    columns = min(max(round(width * PICTURE_HEIGHT / height), 1), PICTURE_HEIGHT)
    method = cv2.INTER_AREA if height > PICTURE_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(person, (columns, PICTURE_HEIGHT), interpolation=method)
