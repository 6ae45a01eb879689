"""What a data set holds, and everything that is wrong with it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from statistics import median_low
from typing import Any

from data_pipelines.cache import ClipCache
from data_pipelines.contents import clip_kind
from data_pipelines.datasets import checks
from data_pipelines.datasets.dataset import Dataset, split_dataset
from data_pipelines.datasets.layouts.detection import detect_layout
from data_pipelines.errors import InputError
from data_pipelines.faults import some
from data_pipelines.records import Tracklet
from keras_reid.recipes.recipe import RecipeLike, load_recipe


@dataclass(frozen=True)
class Survey:
    """The result of preparing every clip as training would.

    Attributes:
        dataset: The splits, which may not be usable if there are `faults`.
        cache: Loads the prepared clips.
        frames: The prepared length of each tracklet that could be read.
        faults: What must be fixed before training.
        cautions: What would not stop training, but is worth knowing.
    """

    dataset: Dataset
    cache: ClipCache
    frames: dict[Tracklet, int]
    faults: list[str]
    cautions: list[str]

    def summary(self) -> str:
        """A table of the splits, then every fault and caution."""
        dataset = self.dataset
        cameras = sorted({each.camera for each in self.frames if each.camera})
        lines = [
            f"{dataset.source}: {dataset.protocol.name}, read as {self._kind}, "
            f"{'closed' if dataset.is_closed_set else 'open'}-set test"
            + (f", {dataset.folds} official folds" if dataset.folds > 1 else ""),
            f"cameras: {some(cameras) or 'not given'}",
            "",
            f"{'split':<8}{'people':>8}{'cameras':>9}{'clips':>8}   frames (least, median, most)",
            *(self._row(name, tracklets) for name, tracklets in _splits(dataset).items()),
            "",
            *(f"problem: {fault}" for fault in self.faults),
            *(f"caution: {caution}" for caution in self.cautions),
        ]
        return "\n".join(lines if self.faults else [*lines, "Ready to train."])

    @property
    def _kind(self) -> str:
        return self.cache.preparation.model_dump()["kind"]

    def _row(self, name: str, tracklets: Sequence[Tracklet]) -> str:
        people = {each.person for each in tracklets if each.person}
        cameras = {each.camera for each in tracklets if each.camera}
        frames = [self.frames[each] for each in tracklets if each in self.frames]
        lengths = f"   {min(frames)}, {median_low(frames)}, {max(frames)}" if frames else ""
        return f"{name:<8}{len(people):>8}{len(cameras):>9}{len(tracklets):>8}{lengths}"


def inspect_data(
    path: str | PathLike[str],
    recipe: RecipeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Survey:
    """Splits and prepares a data set, and gathers its faults instead of stopping at one.

    The prepared clips stay in the cache, where training with the same recipe finds them.

    Args:
        path: A manifest, a tree or a public set.
        recipe: Decides the preparation, the seed and the fold. By default `depth` or `video`,
            whichever the first clip looks like.
        overrides: Changes to the recipe, by dotted key.
    """
    layout = detect_layout(Path(path), unlabelled=True)
    settings = load_recipe(recipe or _likely_recipe(layout.tracklets()), overrides)
    layout.takes_unlabelled = settings.input.kind == "video"
    listed = layout.tracklets(settings.train.fold)
    dataset = split_dataset(layout, listed, settings.train.seed)
    faults = [
        *layout.faults,
        *checks.clip_faults(listed),
        *(list(checks.split_faults(listed)) or dataset.faults()),
    ]

    cache = ClipCache(settings.input)
    present = [each for each in listed if each.clip.path.exists()]
    unreadable = cache.try_fill(present)
    faults += dict.fromkeys(map(str, unreadable.values()))
    readable = {each.clip for each in present} - unreadable.keys()
    frames = {
        each: settings.input.frame_count(cache.load(each))
        for each in dataset.tracklets
        if each.clip in readable
    }
    cautions = [*layout.cautions(), *dataset.cautions(), *_copies(list(frames), cache)]
    length = settings.input.windows.length
    if short := [str(each.clip) for each, count in frames.items() if count < length]:
        cautions.append(f"Some clips are shorter than a window of {length} frames: {some(short)}.")
    return Survey(dataset, cache, frames, faults, cautions)


def _splits(dataset: Dataset) -> dict[str, tuple[Tracklet, ...]]:
    splits = {"train": dataset.train, "val": dataset.val}
    if dataset.unlabelled:
        splits["unnamed"] = dataset.unlabelled
    if dataset.query == dataset.gallery:
        return splits | {"test": dataset.query}
    return splits | {"query": dataset.query, "gallery": dataset.gallery}


def _likely_recipe(tracklets: Sequence[Tracklet]) -> str:
    for tracklet in tracklets:
        with suppress(InputError):
            return clip_kind(tracklet.clip)
    return "video"


def _copies(tracklets: Sequence[Tracklet], cache: ClipCache) -> Iterator[str]:
    """Different files with the same content, which their paths cannot reveal."""
    first: dict[bytes, Tracklet] = {}
    for tracklet in tracklets:
        digest = hashlib.sha256()
        for _, array in sorted(cache.load(tracklet).items()):
            digest.update(array.tobytes())
        other = first.setdefault(digest.digest(), tracklet)
        if other.clip != tracklet.clip:
            yield (
                f"{tracklet.clip} ({tracklet.split}) is a copy of {other.clip} ({other.split}). "
                "Keep one."
            )
