"""From anyone's clips to what a gallery stores of their cameras."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from typing import NamedTuple

import numpy as np

from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.records import Tracklet
from data_pipelines.windows import spread
from keras_reid.embedding.clips import try_embed
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.flaws import find_flaws
from keras_reid.matching.similarity import centroid

logger = logging.getLogger(__name__)

MAX_CLIPS = 1000
"""Of one camera, evenly spaced."""


class Sample(NamedTuple):
    """A camera's (clips, width) centroids, and the flaws that most of those clips have."""

    vectors: np.ndarray
    flaws: list[str]


def read_footage(
    data: str | PathLike[str], camera: str | None, known: Collection[str | None]
) -> list[Tracklet]:
    """A manifest's or a tree's clips. Those that name no camera are from `camera`.

    The folders of a tree that has only one level are cameras if any is among the `known` ones.
    """
    tracklets = read_tracklets(data, unlabelled=True)
    if any(each.person.casefold() in known and not each.camera for each in tracklets):
        tracklets = read_tracklets(data, unlabelled=True, by_camera=True)
    return [replace(each, camera=each.camera or camera) for each in tracklets]


def sample_cameras(embedder: Embedder, tracklets: Sequence[Tracklet]) -> dict[str | None, Sample]:
    """Embeds each camera's clips. One that cannot be used is named and left out."""
    cameras = defaultdict(list)
    for tracklet in tracklets:
        cameras[tracklet.camera].append(tracklet.clip)
    samples = {}
    for camera, own in cameras.items():
        clips = [own[index] for index in spread(len(own), MAX_CLIPS)]
        results = try_embed(embedder, clips)
        vectors = [centroid(each.vectors) for each in results if not isinstance(each, InputError)]
        faults = list(dict.fromkeys(str(each) for each in results if isinstance(each, InputError)))
        raise_faults("Nothing was calibrated", [] if vectors else faults)
        for fault in faults:
            logger.warning("Skipped: %s", fault)
        counts = Counter(x for each in find_flaws(clips, embedder.card.preparation) for x in each)
        usual = [flaw for flaw, count in counts.items() if 2 * count > len(vectors)]
        samples[camera] = Sample(np.array(vectors), usual)
    return samples
