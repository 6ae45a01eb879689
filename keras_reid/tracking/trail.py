"""What is kept of someone while they are followed, and once they have gone."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use, and only scenes need any.

from data_pipelines.records import Track
from keras_reid.detection.boxes import centres
from keras_reid.matching.similarity import unit
from keras_reid.tracking.figures import Figure, as_picture
from keras_reid.tracking.likeness import Likeness

_MOST_STRETCHES = 64
_LEAST_WEIGHT = 2.5
"""Clear figures on each side of a change of person."""

_PICTURES = 3
_STEADYING = 1.5
"""Glances on either side over which a box is averaged. A stride swings it from one to the next."""


@dataclass(frozen=True)
class Passage:
    """One person's time in view.

    Attributes:
        frames: Increasing frame indices, from 0.
        boxes: (frames, 4).
        vector: The unit vector that stands for them.
        weight: How many clear figures it is the mean of.
        pictures: The best from the start, the middle and the end, as RGB bytes.
    """

    frames: np.ndarray
    boxes: np.ndarray
    vector: np.ndarray
    weight: float
    pictures: Sequence[np.ndarray]

    def track(self, number: int) -> Track:
        """Its boxes under a number."""
        return as_track(number, self.frames, self.boxes)


def as_track(number: int, frames: np.ndarray, boxes: np.ndarray) -> Track:
    """Boxes to a tenth of a pixel, as MOT text holds them."""
    return Track(number, tuple(frames.tolist()), tuple(map(tuple, boxes.round(1).tolist())))


class _Stretch(NamedTuple):
    """Consecutive figures: the first's frame, their weighted sum, and the best one's picture."""

    frame: int
    total: np.ndarray
    weight: float
    quality: float
    picture: np.ndarray

    def join(self, later: _Stretch) -> _Stretch:
        best = max(self, later, key=lambda each: each.quality)
        total, weight = self.total + later.total, self.weight + later.weight
        return best._replace(frame=self.frame, total=total, weight=weight)


class Trail:
    """Someone's boxes, and a summary of their looks whose size does not grow with their stay."""

    def __init__(self) -> None:
        self._rows = array("d")
        self._stretches: list[_Stretch] = []

    def __len__(self) -> int:
        return len(self._rows) // 5

    @property
    def vector(self) -> np.ndarray:
        """The unit vector that stands for them so far."""
        return _vector(self._stretches)

    @property
    def weight(self) -> float:
        """How many clear figures they have shown."""
        return sum(each.weight for each in self._stretches)

    def add(self, frame: int, figure: Figure, is_repeat: bool = False) -> None:
        """Adds a box and any vector, unless the frame repeats the one before."""
        self.place(frame, figure.box)
        if figure.vector is not None and not (is_repeat and self._stretches):
            quality = figure.weight**2 * figure.box[3] ** 0.5
            self.remember(frame, figure.vector, figure.weight, quality, as_picture(figure.pixels))

    def place(self, frame: int, box: Iterable[float]) -> None:
        """Adds a box in a later frame."""
        self._rows.extend([frame, *box])

    def remember(
        self, frame: int, vector: np.ndarray, weight: float, quality: float, picture: np.ndarray
    ) -> None:
        """Adds how they looked from one of the frames on. The best `quality` keeps its picture."""
        own = self._stretches
        own.append(_Stretch(frame, weight * vector, weight, quality, picture))
        if len(own) > _MOST_STRETCHES:
            at = min(range(len(own) - 1), key=lambda at: own[at].weight + own[at + 1].weight)
            own[at : at + 2] = [own[at].join(own[at + 1])]

    def has_changed(self, likeness: Likeness) -> bool:
        """Whether it has passed from one person to another."""
        return len(list(_runs(self._stretches, likeness))) > 1

    def passages(self, likeness: Likeness) -> Iterator[Passage]:
        """The trail, with the boxes as they were added, split wherever it changes person."""
        rows = np.array(self._rows).reshape(-1, 5)
        runs = list(_runs(self._stretches, likeness))
        starts = np.searchsorted(rows[:, 0], [run[0].frame for run in runs[1:]])
        for run, own in zip(runs, np.split(rows, starts), strict=False):
            thirds = np.array_split(np.arange(len(run)), min(_PICTURES, len(run)))
            best = [max((run[at] for at in part), key=lambda x: x.quality) for part in thirds]
            weight, pictures = sum(each.weight for each in run), [each.picture for each in best]
            yield Passage(own[:, 0].astype(int), own[:, 1:], _vector(run), weight, pictures)


def fill(passage: Passage, frames: np.ndarray, sway: np.ndarray) -> np.ndarray:
    """A steady box in each of some consecutive frames, in which the camera had moved by `sway`."""
    known, boxes = passage.frames, passage.boxes
    rows = np.column_stack([centres(boxes) - sway[known - frames[0]], boxes[:, 2:]])
    seen = np.arange(known[0], known[-1] + 1)
    rows = np.column_stack([np.interp(seen, known, each) for each in rows.T])
    reach = min(round(_STEADYING * np.diff(known).min(initial=len(seen))), len(seen) - 1)
    # Mirrored through its ends, a walk goes on as it did there.
    before, after = seen[0] - frames[0] + reach, frames[-1] - seen[-1] + reach
    places = np.pad(rows[:, :2], ((before, after), (0, 0)), "reflect", reflect_type="odd")
    sizes = np.pad(rows[:, 2:], ((before, after), (0, 0)), "edge")
    places, sizes = (
        scipy.ndimage.uniform_filter1d(x, 2 * reach + 1, axis=0)[reach:][: len(frames)]
        for x in (places, sizes)
    )
    return np.column_stack([places + sway - sizes / 2, sizes])


def _vector(stretches: Sequence[_Stretch]) -> np.ndarray:
    return unit(np.array([each.total for each in stretches], np.float32).sum(axis=0))


def _runs(stretches: list[_Stretch], likeness: Likeness) -> Iterator[list[_Stretch]]:
    if not stretches:
        return
    sums, weights = np.array([x.total for x in stretches]), np.array([x.weight for x in stretches])
    if cut := likeness.find_change(sums, weights, _LEAST_WEIGHT):
        yield from _runs(stretches[:cut], likeness)
        yield from _runs(stretches[cut:], likeness)
    else:
        yield stretches
