"""Watching a live source for who arrives, who they are, and when they leave."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from data_pipelines.preparation import collate
from data_pipelines.records import Clip
from keras_reid.detection import detector as default
from keras_reid.detection.detector import Detector
from keras_reid.gallery.gallery import Gallery
from keras_reid.matching.decision import check_rate
from keras_reid.scenes.stream import Stream
from keras_reid.tracking.figures import colour_input
from keras_reid.tracking.glances import GLANCE_RATE, Glance, Observer
from keras_reid.tracking.target import PATIENCE, Target
from keras_reid.tracking.tracker import Tracker
from keras_reid.tracking.trail import Trail

logger = logging.getLogger(__name__)

_SCENE = Clip(Path("<stream>"))
_FIRST_WEIGHT = 1.5
"""How many clear figures the first question needs. Each later one needs twice the last's."""

_QUESTIONS, SHARE = 4, 0.75
"""Each question is about the mean of all that has been seen, so a stranger's answers mostly agree.
At this share of the rate, they together name fewer strangers than one question at all of it."""

_MOST_COMPANY = 64


@dataclass(frozen=True)
class Event:
    """Something that happened to one track.

    Attributes:
        event: `arrived`, then perhaps `named`, then `left`.
        track: Counts arrivals from 1.
        person: Their name, from when it is known.
        score: Their similarity to that person.
        time: When this was decided, in ISO 8601 with the local offset.
        box: Where they are: left, top, width and height in pixels.
    """

    event: Literal["arrived", "named", "left"]
    track: int
    person: str | None
    score: float | None
    time: str
    box: list[int]

    def to_dict(self) -> dict[str, Any]:
        """The event, ready for JSON."""
        return asdict(self)


@dataclass
class _Visitor:
    number: int
    person: str | None = None
    score: float | None = None
    questions: int = 0
    next_weight: float = _FIRST_WEIGHT
    company: dict[int, np.ndarray] = field(default_factory=dict)


class Watcher:
    """Turns one scene's glances into events."""

    def __init__(self, gallery: Gallery, camera: str | None, rate: float | None) -> None:
        self._gallery, self._camera, self._rate = gallery, camera, rate
        self._tracker = Tracker(gallery.embedder, _SCENE)
        self._visitors: dict[Target, _Visitor] = {}
        self._arrivals = 0
        self._has_advised = False

    def update(self, glance: Glance) -> Iterator[Event]:
        """What the next glance changes."""
        for target in self._tracker.update(glance):
            yield from self._leave(target)
        for target in self._tracker.targets:
            if target.trail.has_changed(self._tracker.likeness):
                yield from self._leave(target)
                target.trail = Trail()  # Whoever it now follows arrives in their own right.
            if target.is_confirmed and target not in self._visitors:
                self._arrivals += 1
                self._visitors[target] = _Visitor(self._arrivals)
                yield self._event("arrived", target)
        seen = ((x.number, y.trail) for y, x in self._visitors.items() if not y.misses)
        vectors = {number: trail.vector for number, trail in seen if trail.weight}
        for target, visitor in self._visitors.items():
            if visitor.number in vectors and not visitor.person:
                met = (visitor.company | vectors).items()
                visitor.company = dict([x for x in met if x[0] != visitor.number][-_MOST_COMPANY:])
                if target.trail.weight >= visitor.next_weight and self._ask(target, visitor):
                    yield self._event("named", target)

    def finish(self) -> Iterator[Event]:
        """Everyone leaves, since nothing can be seen."""
        for target in self._tracker.finish():
            yield from self._leave(target)

    def _ask(self, target: Target, visitor: _Visitor) -> bool:
        visitor.questions += 1
        visitor.next_weight = (
            2 * target.trail.weight if visitor.questions < _QUESTIONS else math.inf
        )
        vector, company = target.trail.vector, list(visitor.company.values())
        answer = self._gallery.judge(_SCENE, vector, self._rate, self._camera, company, SHARE)
        if answer.advice and not self._has_advised:
            self._has_advised = True
            logger.warning(
                "Someone may be enrolled, but to tell needs footage:\n  %s", answer.advice
            )
        taken = {x.person for x in self._visitors.values() if x.number in visitor.company}
        if answer.person and answer.person not in taken:
            visitor.person, visitor.score = answer.person, answer.score
        return bool(visitor.person)

    def _leave(self, target: Target) -> Iterator[Event]:
        if target in self._visitors:
            yield self._event("left", target)
            del self._visitors[target]

    def _event(self, kind: Literal["arrived", "named", "left"], target: Target) -> Event:
        visitor, box = self._visitors[target], target.motion.box.round().astype(int).tolist()
        now = datetime.now().astimezone().isoformat(timespec="milliseconds")
        return Event(kind, visitor.number, visitor.person, visitor.score, now, box)


def watch_stream(
    source: int | str | PathLike[str],
    gallery: Gallery | str | PathLike[str],
    camera: str | None = None,
    false_accept_rate: float | None = None,
    detector: Detector | None = None,
) -> Iterator[Event]:
    """Yields events until the source ends, which a camera or an address never does.

    Nothing is stored. Whoever is enrolled meanwhile can be named when they next arrive.

    Args:
        source: A camera's number, an address such as `rtsp://...`, `-` or a file.
        gallery: Who to name.
        camera: The camera's name in the gallery.
        false_accept_rate: The share of strangers' visits that may be given a name.
        detector: In place of DETR.
    """
    stream = Stream(str(source))
    gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
    gallery.check_somebody()
    rate = None if false_accept_rate is None else check_rate(false_accept_rate)
    embedder = gallery.embedder
    observer, watcher = Observer(detector), Watcher(gallery, camera, rate)
    # Loading the networks can take seconds, in which someone could come and go.
    embedder.predict(collate([colour_input(embedder).example(1)]))
    (detector or default.find_people)(np.zeros((64, 64, 3), np.uint8))
    with stream:
        logger.info("Watching. Press Ctrl-C to stop.")
        for moment in stream.moments(1 / GLANCE_RATE, PATIENCE):
            yield from watcher.update(observer.see(moment)) if moment else watcher.finish()
    yield from watcher.finish()
