"""Following one person through a depth clip."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import CLEAR, LEAST_RECOGNISED, LIKELY, POSSIBLE, gap
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.reading.recording import Recording
from data_pipelines.depth.sight import Sight
from data_pipelines.depth.surveyor import SAMPLES, Surveyor
from data_pipelines.depth.top_view import Furniture
from data_pipelines.depth.units import LARGEST_PERSON, too_large
from data_pipelines.errors import InputError, NoPersonError, SeveralPeopleError
from data_pipelines.records import Box
from data_pipelines.windows import spread

logger = logging.getLogger(__name__)

_LOOK_EVERY = 10  # Frames. In between, someone who is alone is followed and nobody is looked for.
_STEP = 0.5  # Metres. A head that is further from where someone's was is not theirs.
_GOOD_FIT = 0.8  # Nobody else is looked for if whoever was followed fills their box so well.
_CROWD_FRAMES = 5  # A second person seen this many times in a row is not a flicker of noise.
_CROWD_SHARE = 0.2


class Extraction:
    """The person's upright points in each frame of a recording that shows them.

    A mask or a box says who is meant. Without one there must be only one person in view.

    Attributes:
        times: The indices of the frames that are looked at.
        scene: The clip's floor and furniture.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._clip = recording, recording.clip
        track = self._clip.track
        self._boxes = dict(zip(track.frames, track.boxes, strict=True)) if track else {}
        self.times = list(track.frames if track else range(len(recording)))
        if not self.times:
            raise NoPersonError(f"{self._clip} has no frames. Replace or remove it.")
        if self.times[-1] >= len(recording):
            raise InputError(
                f"{self._clip} has a box in frame {self.times[-1] + 1} of {len(recording)}. "
                "Check that the tracks belong to this clip."
            )
        sampled = [self.times[index] for index in spread(len(self.times), SAMPLES)]
        self._samples = dict(zip(sampled, recording.read(sampled), strict=True))
        self._surveyor = Surveyor(recording)
        self.scene = self._surveyor.survey(self._samples)
        if track:  # Whoever is boxed may have been missed, and taken for furniture.
            self.scene = replace(self.scene, furniture=Furniture())
        self._last: Portrait | None = None
        self._position: np.ndarray | None = None
        self._is_alone, self._looked = False, 0

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yields each frame's index and points, and at the end judges what had to be left out."""
        found, recognised, crowded, oversized = 0, 0, [], []
        unread = self._recording.read(time for time in self.times if time not in self._samples)
        for time in self.times:
            sight = self._surveyor.sight(time, self._samples.get(time) or next(unread), self.scene)
            body, people = self._in_box(sight) if self._boxes else self._find(sight)
            if people > 1:
                crowded.append(time)
                if crowded[-_CROWD_FRAMES:] == list(range(time + 1 - _CROWD_FRAMES, time + 1)):
                    raise self._several_people(crowded[0])
            elif body is not None and (size := np.ptp(body, axis=1).max()) > LARGEST_PERSON:
                oversized.append(size)
            elif body is not None:
                found, recognised = found + 1, recognised + people
                yield time, body
        if len(crowded) > _CROWD_SHARE * (found + len(crowded)):
            raise self._several_people(crowded[0])
        if len(oversized) > found:
            raise too_large(self._clip, float(np.median(oversized)))
        if not found or recognised < LEAST_RECOGNISED * found:
            raise NoPersonError(
                f"{self._clip} shows nobody. A person is found by their head and shoulders, "
                "upright and within 7 m. If someone is there, check depth_scale, fx and fy, or "
                "give masks."
            )
        if crowded or oversized:
            logger.warning(
                "%s: left out %d frames in which the person could not be told from something else.",
                self._clip,
                len(crowded) + len(oversized),
            )

    def _find(self, sight: Sight) -> tuple[np.ndarray | None, int]:
        """The person's points, and how many people were recognised who could be meant."""
        scene, time = self.scene, sight.time
        is_due = not self._is_alone or time in scene.heads or time >= self._looked + _LOOK_EVERY
        if not (is_due or scene.has_room):
            return self._cut_out(sight), 1
        heads = [sight.look(self._last.crown)] if self._last and not is_due else []
        if not heads or heads[0].odds <= LIKELY:
            heads, self._looked = sight.heads(), time
        people = [head for head in heads if head.odds > LIKELY]
        self._is_alone = len(people) == 1
        if len(people) > 1 and people[1].odds > CLEAR:
            return None, len(people)
        if last := self._last:  # A doubtful second person does not take the first one's place.
            people.sort(key=lambda head: gap(head, last) > _STEP)
        if scene.has_room:
            self._last = people[0] if people else self._unrecognised(sight, heads)
            body = sight.body(self._last) if self._last else None
            self._last = None if body is None else self._last
            return body, min(len(people), 1)
        if people:
            self._last, self._position = people[0], people[0].crown_over(scene.floor)[::2]
        return self._cut_out(sight), int(any(head.odds > scene.least_odds for head in heads))

    def _cut_out(self, sight: Sight) -> np.ndarray | None:
        """Between two looks at their head, someone is the object that is where they just were."""
        body = sight.foreground(self._position)
        if self._is_alone:
            self._is_alone = body is not None
            self._position = self._position if body is None else body[::2].mean(axis=1)
        return body

    def _unrecognised(self, sight: Sight, heads: list[Portrait]) -> Portrait | None:
        """Someone who bends or covers their head is still about where they were last seen."""
        seen = {t: h[0] for t, h in self.scene.heads.items() if h and h[0].odds > LIKELY}
        if not (self._last or seen):
            return None
        last = self._last or seen[min(seen, key=lambda time: abs(time - sight.time))]
        nearby = [head for head in heads if gap(head, last) < _STEP]
        return max([sight.look(last.crown), *nearby], key=lambda head: head.odds)

    def _in_box(self, sight: Sight) -> tuple[np.ndarray | None, int]:
        """Whoever fits the frame's box best, and whether they were recognised."""
        box = self._boxes[sight.time]
        boxed = sight.frame.masked(self._box_mask(sight.frame, box))
        followed = [sight.look(self._last.crown)] if self._last else []
        fits = [(_fit(sight.box(head), box), head) for head in followed]
        if not any(fit > _GOOD_FIT and head.odds > LIKELY for fit, head in fits):
            fits += [(_fit(sight.box(head), box), head) for head in sight.heads()]
        fit, head = max(fits, key=lambda pair: pair[0], default=(0, None))
        self._last = head if fit else None
        if not self._last:
            return None, 0
        return sight.body(self._last, boxed), int(self._last.odds > POSSIBLE)

    def _box_mask(self, frame: Frame, box: Box) -> np.ndarray:
        if len(frame.depth) == 1:
            raise InputError(
                f"{self._clip} is an unorganised cloud, with no pixels for a box to refer to. "
                "Crop the cloud to the person."
            )
        left, top, width, height = box
        rows, columns = np.ogrid[: len(frame.depth), : frame.depth.shape[1]]
        return (
            (rows >= top) & (rows < top + height) & ((columns >= left) & (columns < left + width))
        )

    def _several_people(self, time: int) -> InputError:
        return SeveralPeopleError(
            f"{self._clip} shows several people, as in frame {time + 1}. Say who is meant "
            "with a mask of one person for each frame, or with their boxes."
        )


def _fit(found: Box | None, given: Box) -> float:
    """Two boxes' intersection over their union, or zero if most of `found` is outside `given`."""
    if found is None:
        return 0.0
    corners, sizes = np.reshape([found, given], (2, 2, 2)).swapaxes(0, 1)
    shared = ((corners + sizes).min(axis=0) - corners.max(axis=0)).clip(0).prod()
    areas = sizes.prod(axis=1)
    return float(shared / (areas.sum() - shared)) if 2 * shared > areas[0] else 0.0
