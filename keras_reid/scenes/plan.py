"""How the people of a recording are to be followed, in colour or in depth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Kind, Track
from keras_reid.detection.detector import Detector
from keras_reid.embedding.embedder import Embedder
from keras_reid.tracking.bodies import DepthFollowing
from keras_reid.tracking.figures import colour_input
from keras_reid.tracking.following import Following, Wrapper, unwrapped
from keras_reid.tracking.playback import Playback
from keras_reid.tracking.trail import Passage


@dataclass(frozen=True)
class Plan:
    """What `track_video` and `scan_videos` were told, under their arguments' names."""

    fps: float | None
    glance_rate: float
    detector: Detector | None = None
    detections: Mapping[int, np.ndarray] | None = None
    tracks: Sequence[Track] = ()

    def __post_init__(self) -> None:
        for rate in (self.fps, self.glance_rate):
            if rate is not None and not 0 < rate < math.inf:
                raise InputError(
                    f"A number of frames a second must be positive (received {rate:g})."
                )

    def kind(self, embedder: Embedder) -> Kind:
        """What a model follows people in. One that cannot carry out the plan is refused."""
        if not isinstance(embedder.card.preparation, DepthPreparation):
            return colour_input(embedder).kind
        if self.detector or self.detections is not None or self.tracks:
            raise InputError(
                f"{embedder.address} reads depth, in which people are found by their shape. Leave "
                "out the detections or the tracks, or give the tracks to `keras-reid identify`."
            )
        return "depth"

    def follow(
        self, scene: Clip, embedder: Embedder, wrap: Wrapper = unwrapped
    ) -> tuple[Playback, Iterator[Passage]]:
        """A pass over a scene, and the passages that it yields."""
        if self.kind(embedder) == "depth":
            bodies = DepthFollowing(scene, embedder, self.fps, self.glance_rate)
            return bodies, bodies.detected()
        following = Following(scene, embedder, self.fps, self.glance_rate)
        if self.tracks:
            return following, following.given(self.tracks)
        return following, following.detected(self.detector, self.detections, wrap)
