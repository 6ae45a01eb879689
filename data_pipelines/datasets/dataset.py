"""Opening DATA: labelled clips, divided into training, validation and test."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from data_pipelines.datasets import checks
from data_pipelines.datasets.layouts.base import Layout
from data_pipelines.datasets.layouts.detection import detect_layout
from data_pipelines.datasets.layouts.manifest import Manifest
from data_pipelines.datasets.layouts.tree import Tree
from data_pipelines.datasets.protocol import Protocol, by_person
from data_pipelines.datasets.splits import hold_out_test, hold_out_val
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults, some
from data_pipelines.preparation import Preparation
from data_pipelines.records import UNLABELLED, Clip, Split, Tracklet

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Labelled clips, split so that they can be trained on and scored.

    Attributes:
        source: The manifest or folder that was opened.
        train: What a model is fitted on.
        val: What checkpoints and settings are chosen on.
        query: The test clips that are searched for.
        gallery: The test clips that are searched. With the split `test` these are the queries
            again, and a clip never matches itself.
        val_is_held_out: Whether `val` was taken from training automatically, in which case a
            refit may use both.
        folds: How many official splits the layout has.
        protocol: The layout's rules for scoring.
        unlabelled: Further clips to train on, with a camera and no person. Where there are any,
            the other splits may be empty.
    """

    source: Path
    train: tuple[Tracklet, ...]
    val: tuple[Tracklet, ...]
    query: tuple[Tracklet, ...]
    gallery: tuple[Tracklet, ...]
    val_is_held_out: bool = False
    folds: int = 1
    protocol: Protocol = Manifest.protocol
    unlabelled: tuple[Tracklet, ...] = ()

    @property
    def people(self) -> tuple[str, ...]:
        """The names of the people in `train`, sorted."""
        return tuple(by_person(self.train))

    @property
    def fitted(self) -> tuple[Tracklet, ...]:
        """Every clip that training may read."""
        return (*self.train, *self.val, *self.unlabelled)

    @property
    def test(self) -> tuple[Tracklet, ...]:
        """The queries and the gallery, each tracklet once."""
        return tuple(dict.fromkeys(self.query + self.gallery))

    @property
    def tracklets(self) -> tuple[Tracklet, ...]:
        """Those of every split."""
        return (*self.fitted, *self.test)

    @property
    def is_closed_set(self) -> bool:
        """Whether everyone in the test is also in training."""
        return checks.is_closed_set(self.train, self.query, self.gallery)

    def inputs(self, preparation: Preparation) -> Iterator[Clip | Path]:
        """The manifest, the clips, and every other file that `preparation` reads for them."""
        if self.source.is_file():
            yield self.source
        for tracklet in self.tracklets:
            yield tracklet.clip
            with suppress(InputError):
                yield from map(Path, preparation.sources(tracklet.clip))

    def faults(self) -> list[str]:
        """Why this could not be trained on or scored."""
        if self.unlabelled:
            splits = {"test": (self.query, self.gallery), "validation": (self.val, self.val)}
            return [
                fault
                for name, (query, gallery) in splits.items()
                if query
                for fault in checks.scoring_faults(name, self.train, query, gallery)
            ]
        if len(self.people) < 2:
            return [f"Training needs at least two people (received {len(self.people)}). Add more."]
        return [
            *checks.scoring_faults("test", self.train, self.query, self.gallery),
            *checks.scoring_faults("validation", self.train, self.val, self.val),
        ]

    def cautions(self) -> list[str]:
        """What to bear in mind when reading the test's figures."""
        cautions = [
            *checks.spelling_cautions(self.tracklets),
            *checks.cautions(self.train, self.query, self.gallery),
        ]
        if self.unlabelled and (self.train or self.query):
            cautions.append(
                "Some clips have no person, and are trained on as clips of anyone: "
                f"{some([str(each.clip) for each in self.unlabelled])}. Fill in any name "
                "that was forgotten. If they show test people, that flatters the figures."
            )
        return cautions


def open_dataset(
    path: str | PathLike[str],
    seed: int = 0,
    fold: int = 0,
    closed_set: bool | None = None,
    unlabelled: bool = False,
) -> Dataset:
    """Reads a manifest, a tree or a public set, and holds out whatever splits it lacks.

    Args:
        path: A CSV file or a folder.
        seed: Decides what is held out.
        fold: Which official split to use, from 0, where the layout has several.
        closed_set: Where no test split is given, whether to test on other clips of the training
            people or on other people. By default, on other people if there are enough.
        unlabelled: Whether a manifest's training rows may give a camera and no person.

    Raises:
        InputError: With every reason why the data could not be trained on and scored.
    """
    layout = detect_layout(Path(path), unlabelled)
    tracklets = layout.tracklets(fold)
    faults = [*layout.faults, *checks.clip_faults(tracklets), *checks.split_faults(tracklets)]
    raise_faults(path, faults)
    dataset = split_dataset(layout, tracklets, seed, closed_set)
    raise_faults(path, dataset.faults())
    for caution in (*layout.cautions(), *dataset.cautions()):
        logger.warning("%s: %s", path, caution)
    return dataset


def read_tracklets(
    path: str | PathLike[str], unlabelled: bool = False, by_camera: bool = False
) -> list[Tracklet]:
    """Every clip, once, whether or not the whole could be split and scored.

    Args:
        path: A CSV file or a folder.
        unlabelled: Whether a manifest's rows may give a camera and no person.
        by_camera: Whether to read a tree that names no cameras as `camera/clip`, with no people,
            and not as `person/clip`. Nothing in the tree tells the two apart.
    """
    layout = detect_layout(Path(path), unlabelled)
    tracklets = layout.tracklets()
    raise_faults(path, layout.faults)
    for caution in (*layout.cautions(), *checks.spelling_cautions(tracklets)):
        logger.warning("%s: %s", path, caution)
    if by_camera and isinstance(layout, Tree) and not any(each.camera for each in tracklets):
        return [Tracklet(each.clip, UNLABELLED, each.person) for each in tracklets]
    return list({tracklet.clip: tracklet for tracklet in tracklets}.values())


def split_dataset(
    layout: Layout, tracklets: Sequence[Tracklet], seed: int = 0, closed_set: bool | None = None
) -> Dataset:
    """Keeps the splits that are given and holds out the others, without checking the result."""
    unlabelled = [replace(each, split="train") for each in tracklets if not each.person]
    tracklets = [each for each in tracklets if each.person]

    def given(*splits: Split) -> list[Tracklet]:
        return [tracklet for tracklet in tracklets if tracklet.split in splits]

    train, val = given("train"), given("val")
    query, gallery = given("test", "query"), given("test", "gallery")
    if not any(tracklet.split for tracklet in tracklets):
        train, query = hold_out_test(tracklets, seed, closed_set)
        gallery = query
    if val_is_held_out := not val:
        train, val = hold_out_val(train, seed, checks.is_closed_set(train, query, gallery))
    return Dataset(
        source=layout.root,
        train=tuple(train),
        val=tuple(val),
        query=tuple(query),
        gallery=tuple(gallery),
        val_is_held_out=val_is_held_out,
        folds=layout.folds,
        protocol=layout.protocol,
        unlabelled=tuple(unlabelled),
    )
