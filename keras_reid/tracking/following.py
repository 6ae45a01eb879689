"""The one streaming pass over a recording: frames, then glances, then passages."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from tqdm import tqdm

from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import declared_frames, frame_rate, read_frames
from keras_reid.detection.detector import Detector
from keras_reid.embedding.embedder import Embedder
from keras_reid.tracking.glances import GLANCE_RATE, Moment, Observer, colour_input
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.tracker import Target, Tracker
from keras_reid.tracking.trail import Passage, Trail, fill

_NOBODY = np.zeros((0, 5))


def check_following(embedder: Embedder, fps: float | None, glance_rate: float) -> None:
    """Refuses what `Following` would."""
    colour_input(embedder)
    for rate in (fps, glance_rate):
        if rate is not None and not 0 < rate < math.inf:
            raise InputError(f"A number of frames a second must be positive (received {rate:g}).")


class Following:
    """Follows the people of one scene. Only those who are in view are held in memory.

    Args:
        scene: A video, a folder of frames or a photo.
        embedder: A colour model.
        fps: Frames a second, in place of the video's own or a folder's 25.
        glance_rate: How many frames of each second are searched, at most.

    Attributes:
        frames: How many have been read.
        fault: Why reading stopped early, if it did. Those who were found until then are yielded.
    """

    def __init__(
        self,
        scene: Clip,
        embedder: Embedder,
        fps: float | None = None,
        glance_rate: float = GLANCE_RATE,
    ) -> None:
        check_following(embedder, fps, glance_rate)
        self.fps = fps or frame_rate(scene.path)
        self.frames = 0
        self.fault: InputError | None = None
        self._scene, self._embedder = scene, embedder
        self._stride = max(math.ceil(self.fps / glance_rate - 0.01), 1)

    def detected(
        self, detector: Detector | None = None, detections: Mapping[int, np.ndarray] | None = None
    ) -> Iterator[Passage]:
        """Yields each passage once it is over, with a box in every frame.

        Args:
            detector: In place of DETR.
            detections: Each frame's rows, as a `Detector` gives them, in place of any detector.
        """
        observer = Observer(self._embedder, self._scene, detector)
        tracker, moments = Tracker(self._embedder.card.strangers), self._moments(detections)
        while pair := list(islice(moments, 2)):
            found = None if detections is None else [detections.get(x.frame, _NOBODY) for x in pair]
            for glance in observer.see(pair, found):
                yield from self._filled(tracker.update(glance), tracker.likeness)
        yield from self._filled(tracker.finish(), tracker.likeness)

    def given(self, tracks: Sequence[Track]) -> Iterator[Passage]:
        """Yields another tracker's tracks with their own boxes, split where they change person."""
        observer = Observer(self._embedder, self._scene)
        likeness = Likeness(self._embedder.card.strangers)
        present: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for index, track in enumerate(tracks):
            for place, frame in enumerate(track.frames):
                present[frame].append((index, place))
        trails: dict[int, Trail] = defaultdict(Trail)
        for frame, pixels in enumerate(self._read()):
            here = present.pop(frame, [])
            if any(frame % self._stride == 0 or place == 0 for _, place in here):
                rows = np.array([(*tracks[index].boxes[place], 1) for index, place in here], float)
                figures = observer.describe(Moment(frame, frame / self.fps, pixels), rows)
                likeness.learn(figures)
                for figure in figures:
                    trails[here[figure.row][0]].add(frame, figure)
            for index, _ in here:
                if frame == tracks[index].frames[-1] and index in trails:
                    yield from self._with_boxes(trails.pop(index), tracks[index], likeness)
        for index, trail in trails.items():
            yield from self._with_boxes(trail, tracks[index], likeness)
        if present and not self.fault:
            raise InputError(
                f"{self._scene} ends at frame {self.frames}, but its tracks go on to frame "
                f"{max(present) + 1}. Check that they were made from this video."
            )

    def _with_boxes(self, trail: Trail, track: Track, likeness: Likeness) -> Iterator[Passage]:
        passages, frames = list(trail.passages(likeness)), np.array(track.frames)
        ends = np.searchsorted(frames, [*(each.frames[0] for each in passages[1:]), self.frames])
        for passage, start, end in zip(passages, [0, *ends], ends, strict=False):
            yield replace(passage, frames=frames[start:end], boxes=np.array(track.boxes[start:end]))

    def _filled(self, targets: Sequence[Target], likeness: Likeness) -> Iterator[Passage]:
        """They came and went somewhere between two glances, so halfway is the best guess."""
        for passage in (each for target in targets for each in target.trail.passages(likeness)):
            first, last = passage.frames[0] - self._stride // 2, passage.frames[-1]
            is_final = last + self._stride >= self.frames
            last = self.frames - 1 if is_final else last + (self._stride - 1) // 2
            frames, boxes = fill(passage, max(first, 0), last)
            yield replace(passage, frames=frames, boxes=boxes)

    def _moments(self, detections: Mapping[int, np.ndarray] | None) -> Iterator[Moment]:
        """Others' detections may be of every nth frame, so a glance waits a while for some."""
        due = 0
        for frame, pixels in enumerate(self._read()):
            is_searched = detections is None or frame in detections
            if frame >= (due if is_searched else due + self.fps):
                due = frame + self._stride
                yield Moment(frame, frame / self.fps, pixels)

    def _read(self) -> Iterator[np.ndarray]:
        scene, shape = self._scene, None
        frames, total = read_frames(scene, is_scene=True), declared_frames(scene.path) or None
        try:
            for pixels in tqdm(frames, scene.path.name, total, unit="frame", delay=2, disable=None):
                if (shape := shape or pixels.shape) != pixels.shape:
                    raise InputError(
                        f"{scene} changes size at frame {self.frames + 1}. Give each recording, "
                        "and each photo, by itself."
                    )
                self.frames += 1
                yield pixels
        except InputError as error:
            if not self.frames:
                raise
            where = f"{self.frames / self.fps:.1f} s (frame {self.frames})"
            self.fault = InputError(f"Stopped at {where}, and kept what came before. {error}")
