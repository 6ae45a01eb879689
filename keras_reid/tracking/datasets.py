"""A data set's scenes and uncropped photos, as clips of one person each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from data_pipelines.datasets.dataset import Dataset
from data_pipelines.datasets.layouts.manifest import Manifest
from data_pipelines.datasets.layouts.tree import Tree
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.preparation import Preparation
from data_pipelines.records import Clip, Tracklet
from data_pipelines.video.preparation import VideoPreparation
from keras_reid.detection.crops import first_frame, is_scene
from keras_reid.embedding.opening import open_model
from keras_reid.tracking.subjects import find_subjects

_SPLITS = ("train", "val", "query", "gallery", "unlabelled")


def with_subjects(dataset: Dataset, preparation: Preparation) -> Dataset:
    """Gives each scene's tracklet its person's track, as the ready model follows them.

    A scene without a name gives a tracklet for everyone in it. Public sets are crops already.
    """
    is_own = dataset.protocol in (Manifest.protocol, Tree.protocol)
    if not (is_own and isinstance(preparation, VideoPreparation)):
        return dataset
    opener = cache(lambda: open_model("video"))
    faults: list[str] = []

    @cache
    def subjects(clip: Clip) -> Sequence[Clip | InputError]:
        return find_subjects(clip, lambda _: opener()) if is_scene(first_frame(clip)) else [clip]

    def cropped(tracklet: Tracklet) -> Iterator[Tracklet]:
        found = subjects(tracklet.clip)
        faults.extend(str(each) for each in found if isinstance(each, InputError))
        clips = [each for each in found if isinstance(each, Clip)]
        if tracklet.person and len(clips) > 1:
            faults.append(
                f"{tracklet.clip} has {len(clips)} tracks. Run `keras-reid scan` on it, and say "
                f"which is {tracklet.person} in a manifest's columns 'tracks' and 'track'."
            )
        return (replace(tracklet, clip=clip) for clip in clips)

    splits = {
        name: tuple(y for x in getattr(dataset, name) for y in cropped(x)) for name in _SPLITS
    }
    raise_faults(dataset.source, list(dict.fromkeys(faults)))
    return replace(dataset, **splits)  # type: ignore[arg-type]
