"""The one rule that decides who is in a clip.

A raw similarity mostly measures the camera. So each clip is centred on its camera's mean, and the
cosine of two is judged against what each scores with the other camera's people: a Student's t
test, whose level is the false-accept rate shared among the enrolled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from data_pipelines.errors import InputError
from keras_reid.matching.crowd import MIN_PEOPLE, Crowd
from keras_reid.matching.law import CosineLaw
from keras_reid.matching.roster import Look, Roster
from keras_reid.matching.similarity import unit
from keras_reid.matching.strangers import Strangers

DEFAULT_RATE = 0.05
CANDIDATES = 5

_PRIOR_PEOPLE = 3
"""The model's own strangers count as this many of a site's, since they came from another."""

_NEAR = 0.25
"""A chance this low may be a match that an unknown camera has blurred."""

_ASKING = object()

Status = Literal["known", "unknown", "unsure"]
Company = Sequence[np.ndarray]


@dataclass(frozen=True)
class Candidate:
    """An enrolled person, and the centred cosine of their closest look."""

    person: str
    score: float


@dataclass(frozen=True)
class Verdict:
    """The rule's answer.

    Attributes:
        status: `unsure` if footage of the camera might turn the answer into a name.
        candidates: The closest people, best first.
        threshold: The score that the first had to reach; 1 if none would do.
        chance: The share of strangers who would come as close to someone enrolled, if it is known.
    """

    status: Status
    candidates: tuple[Candidate, ...]
    threshold: float
    chance: float | None


def check_rate(rate: float) -> float:
    """Refuses what is not a false-accept rate."""
    if not 0 < rate < 1:
        raise InputError(
            "A false-accept rate is a fraction between 0 and 1, such as 0.01 for 1% "
            f"(received {rate:g})."
        )
    return rate


def decide(
    roster: Roster,
    vector: np.ndarray,
    camera: str | None = None,
    rate: float = DEFAULT_RATE,
    company: Company = (),
) -> Verdict:
    """Says who a clip shows, so that at most `rate` of strangers are given a name.

    Args:
        roster: Who is enrolled, and what is known of each camera.
        vector: The clip's centroid.
        camera: Which camera it is from.
        rate: The false-accept rate.
        company: The centroids of others who were in view with it, who stand in for footage.
    """
    view = _View.of(roster, vector, camera, company)
    people = roster.closest(vector, view.crowd, 2 * CANDIDATES)
    return _judge(roster, view, [roster.looks(each) for each in people], rate, len(roster.people))


def decide_pair(
    roster: Roster, vectors: Sequence[np.ndarray], cameras: Sequence[str | None], rate: float
) -> Verdict:
    """As `decide` would answer for the second clip, if the first alone were enrolled."""
    look = Look("", vectors[0], cameras[0], roster.crowds.get(cameras[0]))
    return _judge(roster, _View.of(roster, vectors[1], cameras[1]), [[look]], rate, 1)


class _View(NamedTuple):
    """A clip, and the crowd that stands for its camera: its own, or one that it resembles."""

    vector: np.ndarray
    camera: str | None
    crowd: Crowd | None
    is_own: bool
    is_calibrated: bool

    @classmethod
    def of(
        cls, roster: Roster, vector: np.ndarray, camera: str | None, company: Company = ()
    ) -> _View:
        crowd = roster.crowd_of(camera, vector)
        # Clips without a camera's name count as one camera, unless a named one could be theirs.
        is_own = camera in roster.crowds and (camera is not None or len(roster.crowds) == 1)
        is_calibrated = bool(crowd and crowd.footage and (is_own or camera is None))
        if len(company) + 1 >= MIN_PEOPLE and not (is_own and is_calibrated):
            crowd = Crowd({_ASKING: vector, **dict(enumerate(company))})
            is_own, is_calibrated = True, False
        return cls(vector, camera, crowd, is_own, is_calibrated)

    def shared_with(self, look: Look) -> Look:
        """A look from the same camera gives up its crowd, if the clip has larger company."""
        is_same = self.camera is not None and look.camera == self.camera
        if is_same and self.crowd and look.crowd and self.crowd.size > look.crowd.size:
            return replace(look, crowd=None)
        return look


def _judge(
    roster: Roster, view: _View, people: list[list[Look]], rate: float, size: int
) -> Verdict:
    """Tests the closest of `people`, who were picked from a gallery of `size`."""
    vector, camera, crowd, is_own, is_calibrated = view
    scored = [[_Pair(vector, crowd, view.shared_with(x)) for x in looks] for looks in people]
    scored.sort(key=lambda pairs: -max(pair.score for pair in pairs))
    candidates = tuple(
        Candidate(pairs[0].look.person, max(pair.score for pair in pairs))
        for pairs in scored[:CANDIDATES]
    )
    score, looks = candidates[0].score, size * len(scored[0])

    # Where neither camera's own mean is known, what they share cannot be told from a likeness.
    sound = [pair for pair in scored[0] if is_own or pair.look.crowd]
    tests = [
        (pair.score, law, looks * _margin(camera, pair.look.camera))
        for pair in sound
        if (law := pair.law(roster.strangers))
    ]
    if not tests:
        typical = 0 if crowd else 1 - (roster.strangers.variance if roster.strangers else 2)
        return Verdict("unsure" if score > typical else "unknown", candidates, 1.0, None)
    own, law, chances = min(tests, key=lambda test: test[2] * test[1].chance(test[0]))
    needed, chance = law.score(rate / chances), min(chances * law.chance(own), 1)
    threshold = min(needed + score - own, 1)
    if own >= needed:
        return Verdict("known", candidates, threshold, chance)
    is_close = chance <= _NEAR or score >= law._replace(degrees=np.inf).score(rate / chances)
    status: Status = "unsure" if is_close and not is_calibrated else "unknown"
    return Verdict(status, candidates, threshold, chance)


def _margin(one: str | None, other: str | None) -> float:
    """By how much the rate is undercut, since aiming at a limit would pass it at every other site.

    Strangers under one camera may also share a heading, a light and a backdrop, and so come close
    about twice as often as under two. A true match is clearer there, and can afford it.
    """
    if one is None or other is None:
        return 2
    return 3 if one == other else 1.5


class _Pair:
    """A clip and an enrolled look, each centred on its own crowd or else on the other's."""

    def __init__(self, vector: np.ndarray, crowd: Crowd | None, look: Look) -> None:
        self.look = look
        self._crowds = asking, enrolled = crowd, look.crowd or crowd
        query, known = vector, look.vector
        if asking and enrolled:
            query, known = query - asking.centre, known - enrolled.centre
            if _ASKING not in asking.members and look.person not in asking.members:
                # Means of the same people share their error, unless one clip is part of both.
                query = query - known / (max(asking.size, enrolled.size) + 1)
        self._directions = unit(known), unit(query)
        self.score = float(np.dot(*self._directions))

    def law(self, strangers: Strangers | None) -> CosineLaw | None:
        """How a stranger's score is distributed, if anything tells."""
        parts = [
            crowd.score_variance(way, _ASKING if _ASKING in crowd.members else self.look.person)
            for crowd, way in zip(self._crowds, self._directions, strict=True)
            if crowd
        ]
        if strangers:
            parts.append((strangers.spread**2, _PRIOR_PEOPLE))
        if not (squares := sum(variance * degrees for variance, degrees in parts)):
            return None
        degrees = sum(degrees for _, degrees in parts)
        least = strangers.spread**2 if strangers and strangers.is_bound else 0
        return CosineLaw(float(max(squares / degrees, least)), degrees)
