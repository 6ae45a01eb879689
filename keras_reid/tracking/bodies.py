"""The one streaming pass over a depth recording: frames, then bodies, then passages."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from data_pipelines.depth.points import thin
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.depth.reading.recording import frame_rate, open_recording
from data_pipelines.depth.shading import shade
from data_pipelines.depth.sight import Sight
from data_pipelines.depth.tracing import Step, Trace, follow_people
from data_pipelines.records import Box, Clip
from keras_reid.detection.boxes import shares_in_view
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.similarity import centroid
from keras_reid.tracking.figures import as_picture
from keras_reid.tracking.glances import GLANCE_RATE
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.playback import Playback
from keras_reid.tracking.trail import Passage, Trail, fill

_PIECE = 32
"""Frames that are embedded at a time. They are enough to tell someone's path from their sway."""

_RELIEF = 0.05
"""Metres in front of a body and behind it that its picture shows."""


class _Body(NamedTuple):
    """Someone's upright points in one frame, and how much of them that is, from 0 to 1."""

    frame: int
    points: np.ndarray
    weight: float
    is_floor_seen: bool
    picture: np.ndarray | None


class DepthFollowing(Playback):
    """As `Following`, for a depth recording and a depth model."""

    def __init__(self, scene: Clip, embedder: Embedder, fps: float | None, rate: float) -> None:
        super().__init__(scene, fps or frame_rate(scene), rate)
        self._embedder = embedder
        self._figure = math.ceil(self.fps / GLANCE_RATE)  # Frames that weigh as a figure in colour.
        self._preparation = cast(DepthPreparation, embedder.card.preparation)
        self._likeness = Likeness(embedder.card.strangers)
        self._trails: dict[Trace, Trail] = defaultdict(Trail)
        self._waiting: dict[Trace, list[_Body]] = defaultdict(list)

    def detected(self) -> Iterator[Passage]:
        """Yields each passage once it is over, with a box in every frame."""
        with open_recording(self._scene, is_scene=True) as recording:
            shots = self._play((x, x[0].depth.shape) for x in recording.stream())
            for step in follow_people(recording, shots, self._stride):
                yield from self._finish(step.gone)
                self._record(step)
        yield from self._finish(list(self._trails))

    def _record(self, step: Step) -> None:
        sight, seen, _ = step
        boxes = np.reshape([box for _, box in seen.values()], (-1, 4)).astype(float)
        shares, due = shares_in_view(boxes, self.size), []
        for (trace, (head, box)), share in zip(seen.items(), shares, strict=True):
            self._trails[trace].place(sight.time, box)
            if len(seen) == 1 and not sight.scene.has_room:
                points = sight.foreground(head.crown_over(sight.scene.floor)[::2])
            else:
                points = sight.body(head)
            if points is not None:
                waiting, points = self._waiting[trace], thin(points, self._preparation.spacing)
                picture = None if len(waiting) % self._figure else _picture(sight, points, box)
                waiting.append(_Body(sight.time, points, share**2, sight.scene.floor.seen, picture))
                due += [trace] * (len(waiting) >= max(_PIECE, self._preparation.windows.length))
        for trace in due:
            self._embed(trace)
        if due:
            trails = (self._trails[trace] for trace in seen)
            self._likeness.learn([each.vector for each in trails if each.weight > 0.5])

    def _embed(self, trace: Trace) -> None:
        """Gives a trail the looks of its bodies that are waiting."""
        if not (bodies := self._waiting.pop(trace, None)):
            return
        times, points, weights, floors, pictures = zip(*bodies, strict=True)
        prepared = self._preparation.assemble(times, points, all(floors))
        embedding = self._embedder.embed_prepared(prepared)
        figures = embedding.starts // self._figure
        for figure, first in enumerate(range(0, len(bodies), self._figure)):
            distances = abs(figures - figure)
            vector = centroid(embedding.vectors[distances == distances.min()])
            weight = max(sum(weights[first : first + self._figure]) / self._figure, 1e-3)
            self._trails[trace].remember(times[first], vector, weight, weight, pictures[first])

    def _finish(self, traces: Iterable[Trace]) -> Iterator[Passage]:
        for trace in traces:
            if trace.is_someone(self.frames):
                self._embed(trace)
                for passage in self._trails[trace].passages(self._likeness):
                    frames = np.arange(passage.frames[0], passage.frames[-1] + 1)
                    boxes = fill(passage, frames, np.zeros((len(frames), 2)))
                    yield replace(passage, frames=frames, boxes=boxes)
            self._trails.pop(trace)
            self._waiting.pop(trace, None)


def _picture(sight: Sight, points: np.ndarray, box: Box) -> np.ndarray:
    """What a box holds at the distance of a body."""
    distances = sight.scene.floor.to_camera(points)[2]
    near, far = distances.min() - _RELIEF, distances.max() + _RELIEF
    return as_picture(shade(sight.frame.within(box), near, far))
