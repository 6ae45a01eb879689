"""Who is enrolled, arranged so that the decision costs little however many they are."""

import copy
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from data_pipelines.windows import spread
from keras_reid.matching.crowd import Crowd, Footage, group_alike
from keras_reid.matching.strangers import Strangers

_MOST_MEMBERS = 256
"""Enrolled people in one camera's crowd. More would not change its figures."""

_MOST_CLIPS = 256
"""Of one person, evenly spaced."""

_SHORTLIST = 1024


@dataclass(frozen=True)
class Look:
    """The mean of a person's similar clips from one camera, with that camera's crowd, if any."""

    person: str
    vector: np.ndarray
    camera: str | None
    crowd: Crowd | None


class Roster:
    """Enrolled clips, one a row, and what is known of their cameras.

    Args:
        people: Each row's person.
        cameras: Each row's camera. Those without a name count as one.
        vectors: (rows, width), each row's centroid. They may be rounded.
        footage: The calibrated cameras.
        strangers: The model's own figures, if it has any.

    Attributes:
        people: Each person's rows.
        crowds: Of the cameras that have seen more than one person.
    """

    def __init__(
        self,
        people: Sequence[str],
        cameras: Sequence[str | None],
        vectors: np.ndarray,
        footage: Mapping[str | None, Footage],
        strangers: Strangers | None,
    ) -> None:
        self.strangers = strangers
        self._names, self._cameras, self._vectors = people, cameras, vectors
        self._exact: Callable[[list[int]], np.ndarray] = vectors.__getitem__
        self._looks: dict[str, list[Look]] = {}
        self.people: dict[str, list[int]] = defaultdict(list)
        seen: dict[str | None, dict[Hashable, list[int]]] = defaultdict(dict)
        for row, (person, camera) in enumerate(zip(people, cameras, strict=True)):
            self.people[person].append(row)
            if len(own := seen[camera]) < _MOST_MEMBERS or person in own:
                own.setdefault(person, []).append(row)

        self.crowds: dict[str | None, Crowd] = {}
        for camera in {**seen, **footage}:
            members = {each: vectors[rows].mean(axis=0) for each, rows in seen[camera].items()}
            if (crowd := Crowd(members, footage.get(camera))).size > 1:
                self.crowds[camera] = crowd
        # The last row of centres is for the cameras that have no crowd.
        places = {camera: place for place, camera in enumerate(self.crowds)}
        self._places = np.array([places.get(camera, -1) for camera in cameras], int)
        centres = [*(each.centre for each in self.crowds.values()), np.zeros(vectors.shape[1])]
        self._centres = np.array(centres, np.float32)
        along = np.zeros(len(vectors), np.float32)
        for place, centre in enumerate(self._centres[:-1]):
            rows = self._places == place
            along[rows] = (vectors if rows.all() else vectors[rows]) @ centre
        squares = np.einsum("rw,rw->r", vectors, vectors) - 2 * along
        self._squares = squares + np.square(self._centres).sum(axis=1)[self._places]

    def reading(self, exact: Callable[[list[int]], np.ndarray]) -> Self:
        """The same roster, which gets the unrounded vectors of some rows from `exact`."""
        roster = copy.copy(self)
        roster._exact = exact
        return roster

    def crowd_of(self, camera: str | None, vector: np.ndarray) -> Crowd | None:
        """A named camera's crowd. If it has none, that of the camera which the clip resembles."""
        if camera is not None and camera in self.crowds:
            return self.crowds[camera]
        distances = np.linalg.norm(self._centres[:-1] - vector, axis=1)
        return list(self.crowds.values())[distances.argmin()] if self.crowds else None

    def closest(self, vector: np.ndarray, crowd: Crowd | None, count: int) -> list[str]:
        """Up to `count` people, by the centred cosine of their closest clip."""
        if len(self.people) <= count:
            return list(self.people)
        centre = crowd.centre if crowd else np.zeros_like(vector)
        query = (vector - centre).astype(np.float32)
        offsets = np.vstack([self._centres[:-1], centre]) @ query
        squares, lone = self._squares.copy(), self._places < 0
        squares[lone] = np.square(self._vectors[lone] - centre).sum(axis=1)
        scores = (self._vectors @ query - offsets[self._places]) / np.sqrt(squares.clip(1e-12))
        shortlist = max(_SHORTLIST, 8 * count)
        rows = np.argpartition(-scores, min(shortlist, len(scores) - 1))[:shortlist]
        names = (self._names[row] for row in rows[np.argsort(-scores[rows])])
        return list(dict.fromkeys(names))[:count]

    def looks(self, person: str) -> list[Look]:
        """One for each camera and outfit, so that more clips of the same give no more chances."""
        if person not in self._looks:
            own = self.people[person]
            rows = [own[index] for index in spread(len(own), _MOST_CLIPS)]
            vectors, cameras = self._exact(rows), [self._cameras[row] for row in rows]
            looks = []
            for camera in dict.fromkeys(cameras):
                crowd = self.crowds.get(camera)
                clips = vectors[[each == camera for each in cameras]]
                groups = group_alike(clips, self.likeness(crowd))
                looks += [Look(person, each, camera, crowd) for each in groups]
            self._looks[person] = looks
        return self._looks[person]

    def likeness(self, crowd: Crowd | None) -> float:
        """The squared distance within which a camera's clips are taken for one look.

        It is half of that between two people. A crowd that is nearly all one person would put that
        too low, so the model's own figure bounds it.
        """
        usual = self.strangers.variance if self.strangers else 0
        return max(crowd.variance if crowd else 0, usual / 2)
