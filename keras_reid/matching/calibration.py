"""Learning a camera from clips that nobody has labelled."""

import numpy as np

from keras_reid.matching.crowd import MIN_PEOPLE, Crowd, Footage, group_alike
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster


def learn_camera(roster: Roster, camera: str | None, vectors: np.ndarray) -> Footage | None:
    """Sums up a camera's clips, given as (clips, width) centroids. None if too few people differ.

    Someone who passes often counts once. The enrolled count towards the camera's mean, but not as
    strangers, or each would be judged against themselves.
    """
    people = group_alike(vectors, roster.likeness(Crowd(dict(enumerate(vectors)))))
    if len(people) < MIN_PEOPLE:
        return None
    everyone, names = Crowd(dict(enumerate(people))), [str(each) for each in range(len(people))]
    passers = Roster(names, [camera] * len(names), people, {}, roster.strangers)
    suspects = {person for each in people for person in roster.closest(each, everyone, 1)}
    looks = [look for person in suspects for look in roster.looks(person)]
    # Each is asked about as this camera would have seen them.
    shifts = [everyone.centre - look.crowd.centre if look.crowd else 0 for look in looks]
    verdicts = [decide(passers, look.vector + by) for look, by in zip(looks, shifts, strict=True)]
    enrolled = {int(each.candidates[0].person) for each in verdicts if each.status == "known"}
    return Footage.of(people, np.delete(people, list(enrolled), axis=0))
