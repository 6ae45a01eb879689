"""Open-set figures: what `identify` would answer, with some of the test people enrolled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from data_pipelines.datasets.protocol import is_cross_camera
from data_pipelines.records import Tracklet
from keras_reid.matching.calibration import learn_camera
from keras_reid.matching.decision import DEFAULT_RATE, Verdict, check_rate, decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid
from keras_reid.matching.strangers import Strangers, sample_clips

DRAWS = 200
ANSWERS = 4000
"""Drawing stops at so many galleries, or sooner, once so many clips have been identified."""


@dataclass(frozen=True)
class OpenSet:
    """Many galleries' answers.

    Attributes:
        rate: The false-accept rate that was asked for.
        enrolled: How many people each gallery held.
        right: For clips of enrolled people, where the first candidate was the right one.
        wrong: For their other clips.
        same_camera: For strangers' clips from the enrolling camera.
        other_camera: For their other clips.
    """

    rate: float
    enrolled: int
    right: list[Verdict]
    wrong: list[Verdict]
    same_camera: list[Verdict]
    other_camera: list[Verdict]

    def metrics(self) -> dict[str, Any]:
        """The figures as fractions, or None where no clip could show one."""
        own, strangers = self.right + self.wrong, (self.same_camera, self.other_camera)
        ideal = min(np.quantile(_chances(x), self.rate, method="lower") for x in strangers if x)
        return {
            "asked_rate": self.rate,
            "enrolled": self.enrolled,
            "threshold": float(np.median([x.threshold for x in sum(strangers, own)])),
            "named": _share(self.right, "known", own),
            "misnamed": _share(self.wrong, "known", own),
            "unsure": _share(own, "unsure", own),
            "named_closed_set": len(self.right) / len(own) if own else None,
            "false_accepts_same_camera": _share(self.same_camera, "known", self.same_camera),
            "false_accepts_other_camera": _share(self.other_camera, "known", self.other_camera),
            "named_at_asked_rate": sum(x < ideal for x in _chances(self.right)) / len(own)
            if own
            else None,
        }


def simulate_galleries(
    sets: Mapping[Tracklet, np.ndarray],
    strangers: Strangers | None,
    rate: float | None = None,
    enrolled: int | None = None,
    footage: Mapping[Tracklet, np.ndarray] | None = None,
) -> OpenSet | None:
    """Enrols one clip each of some people from one camera, and identifies every other clip.

    Where the data has several cameras, the enrolled are asked about only from the others.

    Args:
        sets: Each test clip's vectors.
        strangers: The model's own figures.
        rate: The false-accept rate to ask for, in place of the default.
        enrolled: How many people to enrol; by default half of them.
        footage: Other people's clips, on which each gallery is calibrated.

    Returns:
        None if there are not two people.
    """
    tracklets = sample_clips(list(sets))
    people = np.array([each.person for each in tracklets])
    if len(set(people)) < 2:
        return None
    names = list(dict.fromkeys(each.camera for each in tracklets))
    cameras = np.array([names.index(each.camera) for each in tracklets])
    cross_camera = is_cross_camera(tracklets, tracklets)
    vectors = np.array([centroid(sets[each]) for each in tracklets])
    passing = {
        name: np.array([centroid(x) for each, x in (footage or {}).items() if each.camera == name])
        for name in names
    }
    size = enrolled or (len(set(people)) + 1) // 2
    result = OpenSet(check_rate(DEFAULT_RATE if rate is None else rate), size, [], [], [], [])

    rng, answers = np.random.default_rng(0), 0
    for draw in range(DRAWS):
        camera = draw % len(names)
        here = cameras == camera
        chosen = rng.permutation(np.unique(people[here]))[:size].tolist()
        rows = [rng.choice(np.flatnonzero(here & (people == person))) for person in chosen]
        enrolment = chosen, [names[camera]] * len(rows), vectors[rows]
        roster = Roster(*enrolment, {}, strangers)
        learnt = {name: learn_camera(roster, name, x) for name, x in passing.items() if len(x)}
        roster = Roster(*enrolment, {name: x for name, x in learnt.items() if x}, strangers)
        for row, tracklet in enumerate(tracklets):
            is_enrolled = tracklet.person in roster.people
            if is_enrolled and (row in rows or (cross_camera and here[row])):
                continue
            verdict = decide(roster, vectors[row], tracklet.camera, result.rate)
            if is_enrolled:
                is_right = verdict.candidates[0].person == tracklet.person
                (result.right if is_right else result.wrong).append(verdict)
            else:
                (result.same_camera if here[row] else result.other_camera).append(verdict)
            answers += 1
        if answers >= ANSWERS and camera == len(names) - 1:
            break
    return result


def _chances(verdicts: list[Verdict]) -> list[float]:
    return [1 if each.chance is None else each.chance for each in verdicts]


def _share(verdicts: list[Verdict], status: str, among: list[Verdict]) -> float | None:
    return sum(each.status == status for each in verdicts) / len(among) if among else None
