"""Finding upright people of a human size, by their heads."""

from collections.abc import Sequence

import numpy as np

from data_pipelines.depth.floor import Floor
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.summits import propose_crowns

POSSIBLE, LIKELY, CLEAR, SURE = 0.0, 1.5, 3.0, 4.0
"""Log odds that are enough for a shape that was cut out as a person, for one among furniture,
for a second person, and for overruling what the user said."""

LEAST_RECOGNISED = 0.2
"""The share of its frames in which what is followed must look human."""

_WORTH_A_LOOK = -2.0
_SUMMIT_WEIGHT, _USUAL_SUMMIT = 1 / 3, 3.0
"""The summits' network errs in other ways, so it counts too: by its lead over a close call."""

_MOTION = 2.5  # What moving adds to the log odds. Furniture seldom does.
_APART = 0.25  # Metres. Crowns that are closer than this, seen from above, are one person's.


def find_heads(
    picture: Frame, points: np.ndarray, floor: Floor, moments: Sequence[Frame]
) -> list[Portrait]:
    """Whoever may have their head among some of a picture's points, the likeliest first.

    The picture, and those of the clip's other `moments`, are each a `Frame.pinhole`.
    """
    heads: list[Portrait] = []
    for guess, summit_odds in propose_crowns(floor.upright(points), floor):
        if any(head.odds > SURE and _apart(head.crown, guess) < _APART for head in heads):
            continue
        first = Portrait(picture, floor, guess)
        if first.odds > _WORTH_A_LOOK:
            # A second look is aimed better, and fewer things pass several looks than one.
            head = Portrait(picture, floor, first.crown)
            if min(first.odds, head.odds) < SURE:
                head.odds = (first.odds + head.odds + head.mirrored_odds()) / 3
            head.odds += _SUMMIT_WEIGHT * (summit_odds - _USUAL_SUMMIT)
            heads.append(_with_motion(head, moments))
    return distinct([head for head in heads if head.odds > POSSIBLE])


def look(picture: Frame, floor: Floor, place: np.ndarray, moments: Sequence[Frame]) -> Portrait:
    """The portrait of what is where someone's crown is expected."""
    return _with_motion(Portrait(picture, floor, place), moments)


def distinct(heads: list[Portrait]) -> list[Portrait]:
    """The likeliest portrait of each person, the likeliest first."""
    chosen: list[Portrait] = []
    for head in sorted(heads, key=lambda head: -head.odds):
        if all(gap(head, other) > _APART for other in chosen):
            chosen.append(head)
    return chosen


def gap(first: Portrait, second: Portrait) -> float:
    """How far apart two crowns are, seen from above."""
    return _apart(first.crown, second.crown)


def _with_motion(head: Portrait, moments: Sequence[Frame]) -> Portrait:
    if _WORTH_A_LOOK < head.odds < SURE and any(map(head.has_left, moments)):
        head.odds = min(head.odds + _MOTION, SURE)
    return head


def _apart(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.hypot(*(first - second)[::2]))
