"""Following one person through a depth clip."""

import logging
from collections.abc import Iterator

import numpy as np

from data_pipelines.depth.body import SOLE, isolate, without_floor_scraps
from data_pipelines.depth.centring import trunk_position
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.points import surface
from data_pipelines.depth.reading.recording import Recording
from data_pipelines.depth.scene import survey
from data_pipelines.depth.top_view import TopView, nearest_to, over
from data_pipelines.depth.units import LARGEST_PERSON, too_large
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import Box
from data_pipelines.windows import spread

logger = logging.getLogger(__name__)

_SURVEYED_FRAMES = 8
_HEADROOM = 0.15  # Metres. What is further above a figure is a lamp or the ceiling.
_LEAST_FIGURE = 0.2  # m². With no head in sight, less than this is not followed.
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
        sampled = [self.times[index] for index in spread(len(self.times), _SURVEYED_FRAMES)]
        self._samples = dict(zip(sampled, recording.read(sampled), strict=True))
        self.scene = survey(recording, {time: frame for time, (frame, _) in self._samples.items()})
        self._position: np.ndarray | None = None

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yields each frame's index and points, and at the end judges what had to be left out."""
        found, crowded, oversized = 0, [], []
        unread = self._recording.read(time for time in self.times if time not in self._samples)
        for time in self.times:
            frame, mask = self._samples.get(time) or next(unread)
            body, people = self._find(time, frame if mask is None else frame.masked(mask), mask)
            if people > 1:
                crowded.append(time)
                if crowded[-_CROWD_FRAMES:] == list(range(time + 1 - _CROWD_FRAMES, time + 1)):
                    raise self._several_people(crowded[0])
            elif body is not None and (size := np.ptp(body, axis=1).max()) > LARGEST_PERSON:
                oversized.append(size)
            elif body is not None:
                found += 1
                yield time, body
        if len(crowded) > _CROWD_SHARE * (found + len(crowded)):
            raise self._several_people(crowded[0])
        if len(oversized) > found:
            raise too_large(self._clip, float(np.median(oversized)))
        if not found:
            raise NoPersonError(
                f"{self._clip} shows nobody. A person is found by their head and shoulders, within "
                "7 m and clear of walls. If someone is there, check depth_scale or give masks."
            )
        if crowded or oversized:
            logger.warning(
                "%s: left out %d frames in which the person could not be told from something else.",
                self._clip,
                len(crowded) + len(oversized),
            )

    def _find(
        self, time: int, frame: Frame, mask: np.ndarray | None
    ) -> tuple[np.ndarray | None, int]:
        """The person's points, and how many people could be meant."""
        if self._boxes:
            return self._in_box(frame, self._boxes[time]), 1
        view = self._view(frame)
        people = view.people()
        if len(people) > 1:
            return None, len(people)
        if mask is None and self.scene.has_room:
            return self._in_room(time, frame, view, people), 1
        points = self.scene.floor.upright(frame.points())
        if mask is None and self.scene.floor.seen:
            points = points.compress(points[1] > SOLE, axis=1)
        self._position = people[0] if people else self._position
        body = isolate(points, self._position)
        return None if body is None else without_floor_scraps(body), 1

    def _view(self, frame: Frame) -> TopView:
        return TopView(self.scene.floor.upright(frame.coarse().points()))

    def _in_room(
        self, time: int, frame: Frame, view: TopView, people: list[np.ndarray]
    ) -> np.ndarray | None:
        # A bowed head or a hand beside it hides a person from `people`, but they are still there.
        position = people[0] if people else self._position
        if position is None and self.scene.sightings:
            position = min(self.scene.sightings.items(), key=lambda seen: abs(seen[0] - time))[1]
        if position is None:
            return None
        figure = TopView(self.scene.furniture.remove_from(view.points)).figure(position)
        if surface(figure) < (_LEAST_FIGURE / 2 if people else _LEAST_FIGURE):
            self._position = None
            return None
        self._position = trunk_position(figure, start=position)
        return self.scene.furniture.remove_from(self._detail(frame, figure))

    def _in_box(self, frame: Frame, box: Box) -> np.ndarray | None:
        if len(frame.depth) == 1:
            raise InputError(
                f"{self._clip} is an unorganised cloud, with no pixels for a box to refer to. "
                "Crop the cloud to the person."
            )
        left, top, width, height = box
        middle = frame.masked(_box_mask(frame, left + width / 4, top, width / 2, height))
        position = self._view(middle).densest()
        if position is None:
            return None
        boxed = frame.masked(_box_mask(frame, *box))
        figure, people = self._view(boxed).figure(position), self._view(frame).people()
        figure = nearest_to(figure, position, people)
        if surface(figure) < _LEAST_FIGURE:
            return None
        return nearest_to(self._detail(boxed, figure), position, people)

    def _detail(self, frame: Frame, figure: np.ndarray) -> np.ndarray:
        """The frame's points at full resolution, where its coarse ones showed `figure`."""
        floor = self.scene.floor
        points = floor.upright(frame.points_around(floor.to_camera(figure), margin=0.25))
        wanted = over(points, figure) & (points[1] < figure[1].max() + _HEADROOM)
        if floor.seen:
            wanted &= points[1] > SOLE
        return points.compress(wanted, axis=1)

    def _several_people(self, time: int) -> InputError:
        return InputError(
            f"{self._clip} shows several people, first in frame {time + 1}. Say who is meant "
            "with a mask of one person for each frame, or with their boxes."
        )


def _box_mask(frame: Frame, left: float, top: float, width: float, height: float) -> np.ndarray:
    rows, columns = np.ogrid[: len(frame.depth), : frame.depth.shape[1]]
    return ((rows >= top) & (rows < top + height)) & ((columns >= left) & (columns < left + width))
