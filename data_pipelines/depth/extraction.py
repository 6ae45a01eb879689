"""Following one person through a depth clip."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from data_pipelines.depth.body import isolate, without_floor_scraps
from data_pipelines.depth.floor import SOLE, read_floor
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import CLEAR, LIKELY, POSSIBLE, gap
from data_pipelines.depth.misreadings import find_misreading, stature
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.reading.recording import Recording, Shot
from data_pipelines.depth.scene import Scene, survey
from data_pipelines.depth.sight import Sight
from data_pipelines.depth.top_view import Furniture
from data_pipelines.depth.units import LARGEST_PERSON, out_of_range, too_large
from data_pipelines.errors import InputError, NoPersonError, SeveralPeopleError
from data_pipelines.records import Box
from data_pipelines.windows import spread

logger = logging.getLogger(__name__)

_SURVEYED_FRAMES = 8
_LOOK_EVERY = 10  # Frames. In between, someone who is alone is followed and nobody is looked for.
_STEP = 0.5  # Metres. A head that is further from where someone's was is not theirs.
_GOOD_FIT = 0.8  # Nobody else is looked for if whoever was followed fills their box so well.
_CROWD_FRAMES = 5  # A second person seen this many times in a row is not a flicker of noise.
_CROWD_SHARE = 0.2
_LEAST_RECOGNISED = 0.2  # The share of its frames in which what is followed must look human.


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
        sampled = [self.times[index] for index in spread(len(self.times), _SURVEYED_FRAMES)]
        self._samples = dict(zip(sampled, recording.read(sampled), strict=True))
        self._roll = recording.mounting.roll
        self.scene = self._survey()
        self._last: Portrait | None = None
        self._is_alone, self._looked = False, 0

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yields each frame's index and points, and at the end judges what had to be left out."""
        found, recognised, crowded, oversized = 0, 0, [], []
        for time, (frame, mask) in self.shots():
            body, people = self._find(time, frame, mask)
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
        if not found or recognised < _LEAST_RECOGNISED * found:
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

    def shots(self) -> Iterator[tuple[int, Shot]]:
        """Yields each of `times` with its frame, turned upright, and its mask."""
        unread = self._recording.read(time for time in self.times if time not in self._samples)
        for time in self.times:
            frame, mask = self._samples.get(time) or next(unread)
            yield time, (frame.rolled(self._roll or 0), mask)

    def _survey(self) -> Scene:
        """The scene, unless the samples show a person only when read in another way."""
        frames, subjects, roll = {}, {}, self._roll or 0
        for time, (frame, mask) in self._samples.items():
            frames[time] = frame.rolled(roll)
            if mask is not None:
                subjects[time] = frames[time].masked(mask)
        tilt = self._recording.mounting.tilt
        if not (fault := out_of_range([frame.coarse() for frame in frames.values()])):
            scene = survey(frames, subjects, tilt, read_floor(self._recording.floor_files))
            if self._boxes:  # Whoever is boxed may have been missed, and taken for furniture.
                scene = replace(scene, furniture=Furniture())
            if scene.likeliest and scene.likeliest.odds > LIKELY:
                return scene
        shown = [frame for frame in frames.values() if np.any(frame.depth > 0)]
        few = shown[1::3] or shown or [*frames.values()][:1]
        # Nothing in a cloud says whether its y points down, as most have it, or up.
        may_turn = self._recording.has_clouds and self._roll is None
        if may_turn and stature((frame.rolled(180) for frame in few), tilt):
            self._roll = 180
            return self._survey()
        if fault := find_misreading(few, tilt) or fault:
            raise InputError(f"{self._clip}: {fault}.")
        return scene

    def _find(
        self, time: int, frame: Frame, mask: np.ndarray | None
    ) -> tuple[np.ndarray | None, int]:
        """The person's points, and how many people were recognised who could be meant."""
        frame = frame if mask is None else frame.masked(mask)
        if self._boxes:
            return self._in_box(time, frame)
        sight = Sight(frame, self.scene)
        heads = self._heads(time, sight)
        people = [head for head in heads if head.odds > LIKELY]
        self._is_alone = len(people) == 1
        if len(people) > 1 and people[1].odds > CLEAR:
            return None, len(people)
        if last := self._last:  # A doubtful second person does not take the first one's place.
            people.sort(key=lambda head: gap(head, last) > _STEP)
        people = people[:1]
        if mask is None and self.scene.has_room:
            self._last = people[0] if people else self._unrecognised(time, sight, heads)
            body = sight.body(self._last) if self._last else None
            self._last = None if body is None else self._last
            return body, len(people)
        points = self.scene.floor.upright(frame.points())
        if mask is None and self.scene.floor.seen:
            points = points.compress(points[1] > SOLE, axis=1)
        self._last = people[0] if people else self._last
        position = self._last.crown_over(self.scene.floor)[::2] if self._last else None
        body = isolate(points, position)
        is_cut_out = mask is not None or not self.scene.walls
        recognised = bool(heads if is_cut_out else people)
        return None if body is None else without_floor_scraps(body), int(recognised)

    def _heads(self, time: int, sight: Sight) -> list[Portrait]:
        is_due = time in self.scene.heads or time >= self._looked + _LOOK_EVERY
        if self._last and self._is_alone and not is_due:
            followed = sight.follow(self._last)
            if followed.odds > LIKELY:
                return [followed]
        self._looked = time
        return self.scene.heads[time] if time in self.scene.heads else sight.heads()

    def _unrecognised(self, time: int, sight: Sight, heads: list[Portrait]) -> Portrait | None:
        """Someone who bends or covers their head is still about where they were last seen."""
        seen = {t: h[0] for t, h in self.scene.heads.items() if h and h[0].odds > LIKELY}
        if not (self._last or seen):
            return None
        last = self._last or seen[min(seen, key=lambda other: abs(other - time))]
        nearby = [head for head in heads if gap(head, last) < _STEP]
        return max([sight.follow(last), *nearby], key=lambda head: head.odds)

    def _in_box(self, time: int, frame: Frame) -> tuple[np.ndarray | None, int]:
        """Whoever fits the frame's box best, and whether they were recognised."""
        box, sight = self._boxes[time], Sight(frame, self.scene)
        boxed = Sight(frame.masked(self._box_mask(frame, box)), self.scene)
        fits = [(_fit(sight.box(head), box), head) for head in self._followed(sight)]
        if not any(fit > _GOOD_FIT and head.odds > LIKELY for fit, head in fits):
            fits += [(_fit(sight.box(head), box), head) for head in sight.heads()]
        fit, head = max(fits, key=lambda pair: pair[0], default=(0, None))
        self._last = head if fit else None
        if not self._last:
            return None, 0
        return boxed.body(self._last), int(self._last.odds > POSSIBLE)

    def _followed(self, sight: Sight) -> list[Portrait]:
        return [sight.follow(self._last)] if self._last else []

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
