"""The one streaming pass over a colour recording: frames, then glances, then passages."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import declared_frames, frame_rate, skim_frames
from keras_reid.detection import detector as default
from keras_reid.detection.detector import Detector
from keras_reid.detection.finding import Finder
from keras_reid.embedding.embedder import Embedder
from keras_reid.lite.compiled import thread_budget
from keras_reid.tracking.camera import STILL, Camera
from keras_reid.tracking.figures import cut_figures
from keras_reid.tracking.glances import GLANCE_RATE, Glance, Moment, Observer
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.playback import Playback
from keras_reid.tracking.target import Target
from keras_reid.tracking.tracker import Tracker
from keras_reid.tracking.trail import Passage, Trail, fill

Wrapper = Callable[[Detector], Detector]

_NOBODY = np.zeros((0, 5))

_AHEAD = 2
"""Frames that DETR searches while people are followed into an earlier one. It is the same on every
machine, and so are the results."""


def unwrapped(detector: Detector) -> Detector:
    """The `Wrapper` that changes nothing."""
    return detector


class Following(Playback):
    """Follows the people of one scene in colour.

    Args:
        scene: A video, a folder of frames or a photo.
        embedder: A colour model.
        fps: Frames a second, in place of the video's own or a folder's 25.
        glance_rate: How many frames of each second are searched. A moving camera doubles it.
    """

    def __init__(
        self,
        scene: Clip,
        embedder: Embedder,
        fps: float | None = None,
        glance_rate: float = GLANCE_RATE,
    ) -> None:
        super().__init__(scene, fps or frame_rate(scene.path), glance_rate)
        self._embedder, self._camera = embedder, Camera(keeps_path=True)

    def detected(
        self,
        detector: Detector | None = None,
        detections: Mapping[int, np.ndarray] | None = None,
        wrap: Wrapper = unwrapped,
    ) -> Iterator[Passage]:
        """Yields each passage once it is over, with a box in every frame.

        Args:
            detector: In place of DETR. It is called in order, and from this thread.
            detections: Each frame's rows, as a `Detector` gives them, in place of any detector.
            wrap: Makes the detector that is called, of DETR or of `detector`.
        """
        workers = min(thread_budget(), _AHEAD + 1)
        with ThreadPoolExecutor(workers) as pool:
            if detector or detections is not None:
                find, ahead = detector and wrap(detector), 0
            else:
                threads = thread_budget() // workers
                find, ahead = Finder(wrap(lambda x: default.find_people(x, threads)), pool), _AHEAD
            begun = self._begin_glances(Observer(find, self._camera), detections)
            yield from self._follow(_finished(begun, ahead))

    def given(self, tracks: Sequence[Track]) -> Iterator[Passage]:
        """Yields another tracker's tracks with their own boxes, split where they change person."""
        tracker = Tracker(self._embedder, self._scene)
        present: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for index, track in enumerate(tracks):
            for place, frame in enumerate(track.frames):
                present[frame].append((index, place))
        targets: dict[int, Target] = {}

        def is_due(frame: int) -> bool:
            return any(frame % self._stride == 0 or at == 0 for _, at in present.get(frame, ()))

        for frame, pixels in self._read(is_due):
            is_glanced, here = is_due(frame), present.pop(frame, [])
            if is_glanced and pixels is not None:
                rows = np.array([(*tracks[index].boxes[place], 1) for index, place in here], float)
                figures = cut_figures(pixels, rows)
                pairs = {x: targets.setdefault(here[x.row][0], Target(x)) for x in figures}
                glance = Glance(frame, frame / self.fps, self.size, figures, STILL)
                tracker.record(glance, pairs)
            for index in (x for x, _ in here if frame == tracks[x].frames[-1] and x in targets):
                yield from self._with_boxes(
                    targets.pop(index).trail, tracks[index], tracker.likeness
                )
        for index, target in targets.items():
            yield from self._with_boxes(target.trail, tracks[index], tracker.likeness)
        if present and not self.fault:
            raise InputError(
                f"{self._scene} ends at frame {self.frames}, but its tracks go on to frame "
                f"{max(present) + 1}. Check that they were made from this video."
            )

    def _follow(self, glances: Iterator[Glance]) -> Iterator[Passage]:
        tracker = Tracker(self._embedder, self._scene)
        for glance in glances:
            yield from self._filled(tracker.update(glance), tracker.likeness, glance.frame + 1)
        yield from self._filled(tracker.finish(), tracker.likeness, self.frames)

    def _with_boxes(self, trail: Trail, track: Track, likeness: Likeness) -> Iterator[Passage]:
        passages, frames = list(trail.passages(likeness)), np.array(track.frames)
        ends = np.searchsorted(frames, [*(each.frames[0] for each in passages[1:]), self.frames])
        for passage, start, end in zip(passages, [0, *ends], ends, strict=False):
            yield replace(passage, frames=frames[start:end], boxes=np.array(track.boxes[start:end]))

    def _filled(self, targets: Sequence[Target], likeness: Likeness, end: int) -> Iterator[Passage]:
        """They came and went somewhere between two glances, so halfway is the best guess."""
        for passage in (each for target in targets for each in target.trail.passages(likeness)):
            first, last = passage.frames[[0, -1]]
            step = np.diff(passage.frames).min(initial=self._stride)
            stop = end if last + step >= end else last + (step + 1) // 2
            frames = np.arange(max(first - step // 2, 0), stop)
            boxes = fill(passage, frames, self._camera.sway(frames))
            yield replace(passage, frames=frames, boxes=boxes)

    def _begin_glances(
        self, observer: Observer, detections: Mapping[int, np.ndarray] | None
    ) -> Iterator[Callable[[], Glance]]:
        """Others' detections may be of every nth frame, so a glance waits a while for some."""
        due = 0

        def is_due(frame: int) -> bool:
            return frame >= (due if detections is None or frame in detections else due + self.fps)

        for frame, pixels in self._read(lambda frame: is_due(frame) or self._camera.is_moving):
            if pixels is None:
                continue
            moment = Moment(frame, frame / self.fps, pixels)
            if is_due(frame):
                found = None if detections is None else detections.get(frame, _NOBODY)
                yield observer.begin(moment, found)
                due = frame + math.ceil(self._stride / (2 if self._camera.is_moving else 1))
            elif self._camera.is_moving:
                observer.skip(moment)

    def _read(self, is_wanted: Callable[[int], bool]) -> Iterator[tuple[int, np.ndarray | None]]:
        """Each frame's index, and its pixels if they are wanted.

        The first few are all read, so that a folder of separate photos shows their sizes.
        """
        frames = skim_frames(
            self._scene, lambda: self.frames < self._stride or is_wanted(self.frames), True
        )
        shaped = ((x, None if x is None else x.shape) for x in frames)
        return enumerate(self._play(shaped, declared_frames(self._scene.path)))


def _finished(begun: Iterator[Callable[[], Glance]], ahead: int) -> Iterator[Glance]:
    """Each glance, once so many more have been begun. Two first show if the camera moves."""
    yield from (finish() for finish in islice(begun, 2))
    waiting = deque(islice(begun, ahead))
    for finish in begun:
        waiting.append(finish)
        yield waiting.popleft()()
    yield from (finish() for finish in waiting)
