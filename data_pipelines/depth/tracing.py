"""Following everyone through a depth recording of any length, by the tops of their heads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use, and `optimize` is slow to.

from data_pipelines.depth.heads import LEAST_RECOGNISED, POSSIBLE, distinct
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.reading.recording import Recording, Shot
from data_pipelines.depth.sight import Sight
from data_pipelines.depth.surveyor import SAMPLES, Surveyor
from data_pipelines.errors import InputError
from data_pipelines.records import Box
from data_pipelines.windows import spread

_STRETCH_FRAMES, _STRETCH_BYTES = 150, 192 * 2**20
"""The most that is held at a time, and surveyed as one scene."""

_LEAST_SIGHTINGS = 3
_LONG_GAP, _LONGEST_GAP = 5, 30  # Frames.
_KEPT = 0.7  # Of someone's velocity, at each sighting.

# All lengths are in metres.
_STEP = 0.35  # Nobody is further from where they were expected, and nobody else is closer.
_DRIFT = 0.01  # What each frame out of sight adds to that.
_RISE = 0.12  # Whoever is taller or shorter by more, after `_LONG_GAP`, is someone else.


@dataclass(eq=False)
class Trace:
    """Someone who is being followed. Places are (3, 1), in the camera's axes.

    Attributes:
        crown: Where the top of their head was at the frame `last`.
        velocity: How far it moves in a frame.
        frames: In how many they were followed.
        sightings: In how many of those they were recognised.
    """

    crown: np.ndarray
    last: int
    velocity: np.ndarray = field(default_factory=lambda: np.zeros((3, 1)))
    frames: int = 0
    sightings: int = 0

    def is_someone(self, length: int) -> bool:
        """Whether they were recognised too often to be a slip, in a recording of so many frames."""
        least = min(_LEAST_SIGHTINGS, (length + 1) // 2)
        return self.sightings >= max(least, LEAST_RECOGNISED * self.frames)

    def expected(self, sight: Sight) -> np.ndarray:
        """Their upright crown in a later frame, if they keep their height and their course."""
        places = np.hstack([self.crown, self.crown + self.velocity * (sight.time - self.last)])
        before, after = sight.scene.stance.upright(places).T
        return np.array([after[0], before[1], after[2]])

    def take(self, head: Portrait, sight: Sight) -> None:
        """Records that a head is theirs."""
        crown = head.floor.to_camera(head.crown[:, None])
        if frames := sight.time - self.last:
            self.velocity = _KEPT * self.velocity + (1 - _KEPT) * (crown - self.crown) / frames
        self.crown, self.last, self.frames = crown, sight.time, self.frames + 1
        self.sightings += head.odds > sight.scene.least_odds


class Step(NamedTuple):
    """One frame, who is seen in it, and who has been out of sight too long to come back."""

    sight: Sight
    seen: dict[Trace, tuple[Portrait, Box]]
    gone: list[Trace]


def follow_people(recording: Recording, shots: Iterable[Shot], stride: int = 1) -> Iterator[Step]:
    """Follows everyone through all the `shots` of a recording, in order.

    Newcomers are looked for in one frame of every `stride`, and whoever is hidden in every frame.

    Raises:
        InputError: At the end, if nobody was found and the recording seems wrongly described.
    """
    surveyor, traces = Surveyor(recording), list[Trace]()
    fault, is_empty = None, True
    for stretch in _stretches(recording, shots):
        times = list(stretch)
        sampled = (times[at] for at in spread(len(times), SAMPLES))
        try:
            scene = surveyor.survey({time: stretch[time] for time in sampled})
        except InputError as error:  # An empty room may only seem so, until someone comes in.
            fault = error
            continue
        for time in times:
            sight = surveyor.sight(time, stretch.pop(time), scene)
            gone = [trace for trace in traces if time - trace.last > _LONGEST_GAP]
            traces = [trace for trace in traces if trace not in gone]
            seen = dict(_find(sight, traces, time % stride == 0 or time in scene.heads))
            traces += [trace for trace in seen if trace not in traces]
            is_empty &= not any(trace.is_someone(times[-1] + 1) for trace in seen)
            yield Step(sight, seen, gone)
    if fault and is_empty:
        raise fault


def _stretches(recording: Recording, shots: Iterable[Shot]) -> Iterator[dict[int, Shot]]:
    stretch: dict[int, Shot] = {}
    for time, shot in enumerate(shots):
        depth = shot[0].depth
        if len(depth) == 1:
            raise InputError(
                f"{recording.clip} is an unorganised cloud, in which people cannot be told apart "
                "by boxes. Save depth images or organised clouds."
            )
        stretch[time] = shot
        size = len(stretch) * depth.nbytes * (3 if recording.has_clouds else 1)
        if len(stretch) == _STRETCH_FRAMES or size > _STRETCH_BYTES:
            yield stretch
            stretch = {}
    if stretch:
        yield stretch


def _find(
    sight: Sight, traces: list[Trace], is_searched: bool
) -> Iterator[tuple[Trace, tuple[Portrait, Box]]]:
    """Continues `traces` into a frame, and begins one for each newcomer."""
    places = np.reshape([trace.expected(sight) for trace in traces], (-1, 3))
    gaps = np.array([sight.time - trace.last for trace in traces])
    # A look at where someone was lost is drawn to whoever hides them, so those are searched for.
    heads = distinct([x for x in map(sight.look, places[gaps <= _LONG_GAP]) if x.odds > POSSIBLE])
    if is_searched or len(heads) < len(traces):
        heads = distinct(heads + sight.heads())
    owners = _assign(heads, places, gaps)
    for index, head in enumerate(heads):
        if (index in owners or head.odds > sight.scene.least_odds) and (box := sight.box(head)):
            crown = head.floor.to_camera(head.crown[:, None])
            trace = traces[owners[index]] if index in owners else Trace(crown, sight.time)
            trace.take(head, sight)
            yield trace, (head, box)


def _assign(heads: list[Portrait], places: np.ndarray, gaps: np.ndarray) -> dict[int, int]:
    """Which of the expected `places`, last seen `gaps` frames ago, each head continues, if any."""
    ways = np.reshape([head.crown for head in heads], (-1, 1, 3)) - places
    distances = np.hypot(ways[..., 0], ways[..., 2])
    is_near = distances < _STEP + _DRIFT * (gaps - 1)
    is_near &= (gaps <= _LONG_GAP) | (abs(ways[..., 1]) < _RISE)
    # Whoever was seen last has the first claim, so that nobody is taken for their own ghost.
    costs = np.where(is_near, distances + _STEP * (gaps > 1), 4 * _STEP)
    pairs = zip(*scipy.optimize.linear_sum_assignment(costs), strict=True)
    return {int(head): int(place) for head, place in pairs if is_near[head, place]}
