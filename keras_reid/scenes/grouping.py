"""Which passages show one person.

Likeness only proposes: it gathers the passages that might be one person. Each is then judged by
the gallery's own rule, with everyone else in the footage as its camera's strangers. Under one
camera it must also be as close as someone is to themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use, and a search needs none.

from keras_reid.matching.crowd import Crowd
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.strangers import Strangers

_NEVER = 1e9
_KIN, _KIN_ACROSS = 0.5, 0.7
"""The share of strangers' squared distance within which two may be one person: under one camera,
and under two."""

_CLOSE, _NOISE = 0.28, 0.15
"""The share within which one camera's views of a person mostly fall, and what the error of a
single figure adds to it. People who only dress alike come beyond it."""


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
    distances = _distances(vectors, cameras, strangers)
    camera = np.unique(cameras, return_inverse=True)[1]
    distances[camera[:, None] != camera] *= _KIN / _KIN_ACROSS
    distances[together(appearances)] = _NEVER
    pairs, hierarchy = (
        scipy.spatial.distance.squareform(distances, checks=False),
        scipy.cluster.hierarchy,
    )
    kin = hierarchy.fcluster(hierarchy.linkage(pairs, "average"), _KIN, "distance")
    noise = _NOISE / np.array([each.weight for each in appearances]).clip(1)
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
            theirs = rows[people[rows] == person]
            here = theirs[camera[theirs] == camera[asked]]
            is_same = verdict.status == "known"
            if len(here):  # Closeness also settles what too few other people leave unsure.
                is_likely = is_same or bool(strangers and verdict.status == "unsure")
                is_same = (
                    is_likely
                    and (distances[asked, here] - noise[here]).min() < _CLOSE + noise[asked]
                )
            is_same = is_same and (kin[theirs] == label).all()
            people[asked] = person if is_same else people.max() + 1
    return Grouping(people, kin)


def _distances(vectors: np.ndarray, cameras: list[str], strangers: Strangers | None) -> np.ndarray:
    """Squared distances about each camera's mean, as shares of two strangers'."""
    centred, variances = vectors.copy(), np.zeros(len(vectors), np.float32)
    for camera in set(cameras):
        rows = np.flatnonzero([each == camera for each in cameras])
        crowd = Crowd(dict(enumerate(vectors[rows])))
        centred[rows] -= crowd.centre
        variances[rows] = Roster([], [], vectors[:0], {}, strangers).likeness(crowd)
    lengths = np.square(centred).sum(axis=1)
    distances = (lengths[:, None] + lengths - 2 * centred @ centred.T).clip(0)
    return distances / (variances[:, None] + variances).clip(1e-9)
