"""The one streaming pass over a recording: frames, then glances, then passages."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import declared_frames, frame_rate, read_frames
from keras_reid.detection.detector import Detector
from keras_reid.embedding.embedder import Embedder
from keras_reid.tracking.camera import STILL, Camera
from keras_reid.tracking.figures import colour_input, cut_figures
from keras_reid.tracking.glances import GLANCE_RATE, Glance, Moment, Observer
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.target import Target
from keras_reid.tracking.tracker import Tracker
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
        glance_rate: How many frames of each second are searched. A moving camera doubles it.

    Attributes:
        frames: How many have been read.
        size: Their width and height.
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
        self.size: tuple[int, ...] = ()
        self.fault: InputError | None = None
        self._scene, self._embedder = scene, embedder
        self._camera = Camera(keeps_path=True)
        self._stride = max(math.ceil(self.fps / glance_rate - 0.01), 1)

    def detected(
        self, detector: Detector | None = None, detections: Mapping[int, np.ndarray] | None = None
    ) -> Iterator[Passage]:
        """Yields each passage once it is over, with a box in every frame.

        Args:
            detector: In place of DETR.
            detections: Each frame's rows, as a `Detector` gives them, in place of any detector.
        """
        return self._follow(self._glances(Observer(detector, self._camera), detections))

    def given(self, tracks: Sequence[Track]) -> Iterator[Passage]:
        """Yields another tracker's tracks with their own boxes, split where they change person."""
        tracker = Tracker(self._embedder, self._scene)
        present: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for index, track in enumerate(tracks):
            for place, frame in enumerate(track.frames):
                present[frame].append((index, place))
        targets: dict[int, Target] = {}
        for frame, pixels in enumerate(self._read()):
            here = present.pop(frame, [])
            if any(frame % self._stride == 0 or place == 0 for _, place in here):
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

    def _glances(
        self, observer: Observer, detections: Mapping[int, np.ndarray] | None
    ) -> Iterator[Glance]:
        """Others' detections may be of every nth frame, so a glance waits a while for some."""
        due = 0
        for frame, pixels in enumerate(self._read()):
            moment = Moment(frame, frame / self.fps, pixels)
            is_searched = detections is None or frame in detections
            if frame < (due if is_searched else due + self.fps):
                observer.skip(moment)
                continue
            found = None if detections is None else detections.get(frame, _NOBODY)
            yield observer.see(moment, found)
            due = frame + math.ceil(self._stride / (2 if self._camera.is_moving else 1))

    def _read(self) -> Iterator[np.ndarray]:
        scene = self._scene
        frames, total = read_frames(scene, is_scene=True), declared_frames(scene.path) or None
        try:
            for pixels in tqdm(frames, scene.path.name, total, unit="frame", delay=2, disable=None):
                self.size = self.size or pixels.shape[1::-1]
                if self.size != pixels.shape[1::-1]:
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
