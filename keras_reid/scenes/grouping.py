"""Which passages show one person.

Likeness only proposes: it gathers the passages that might be one person. Each is then judged by
the gallery's own rule, with everyone else in the footage as its camera's strangers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from keras_reid.matching.crowd import Crowd
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.strangers import Strangers

_NEVER = 1e9


class Appearance(NamedTuple):
    """A passage without its boxes and pictures.

    Attributes:
        video: The name of its video in the scan.
        number: Its number among that video's passages.
        camera: Which camera saw it.
        spans: (spans, 2), the first and the last frame of each unbroken run.
        vector: The unit vector that stands for it.
        weight: How many clear figures that is the mean of.
    """

    video: str
    number: int
    camera: str
    spans: np.ndarray
    vector: np.ndarray
    weight: float


class Grouping(NamedTuple):
    """For each appearance, a label for its person, and one that look-alikes share with them."""

    people: np.ndarray
    kin: np.ndarray


def together(appearances: Sequence[Appearance]) -> np.ndarray:
    """(appearances, appearances): whether two are in one video at one time."""
    _, videos = np.unique([each.video for each in appearances], return_inverse=True)
    first, last = np.array([(each.spans[0, 0], each.spans[-1, 1]) for each in appearances]).T
    return (videos[:, None] == videos) & (first[:, None] <= last) & (last[:, None] >= first)


def group(appearances: Sequence[Appearance], strangers: Strangers | None, rate: float) -> Grouping:
    """Joins appearances, so that at most `rate` of newcomers are taken for someone else."""
    if len(appearances) < 2:
        return Grouping(*np.zeros((2, len(appearances)), int))
    vectors, cameras = np.array([x.vector for x in appearances]), [x.camera for x in appearances]
    apart = together(appearances)
    kin = _gather(vectors, cameras, apart, strangers)
    people = kin.copy()
    for label in np.unique(kin):
        alike = np.flatnonzero(kin == label).tolist()
        _, *waiting = sorted(alike, key=lambda at: -appearances[at].weight)
        while waiting:
            rows = np.delete(np.arange(len(kin)), waiting)
            asked, *waiting = waiting
            names, own = people[rows].astype(str).tolist(), [cameras[row] for row in rows]
            roster = Roster(names, own, vectors[rows], {}, strangers)
            verdict = decide(roster, vectors[asked], cameras[asked], rate)
            person = int(verdict.candidates[0].person)
            is_same = verdict.status == "known" and (kin[people == person] == label).all()
            people[asked] = person if is_same else people.max() + 1
    return Grouping(people, kin)


def _gather(
    vectors: np.ndarray, cameras: list[str], apart: np.ndarray, strangers: Strangers | None
) -> np.ndarray:
    """Labels groups within which the mean squared distance is under half of two strangers'."""
    centred, variances = vectors.copy(), np.zeros(len(vectors), np.float32)
    for camera in set(cameras):
        rows = np.flatnonzero([each == camera for each in cameras])
        crowd = Crowd(dict(enumerate(vectors[rows])))
        centred[rows] -= crowd.centre
        variances[rows] = Roster([], [], vectors[:0], {}, strangers).likeness(crowd)
    lengths = np.square(centred).sum(axis=1)
    distances = (lengths[:, None] + lengths - 2 * centred @ centred.T).clip(0)
    distances /= (variances[:, None] + variances).clip(1e-9)
    distances[apart] = _NEVER
    return fcluster(linkage(squareform(distances, checks=False), "average"), 0.5, "distance")
