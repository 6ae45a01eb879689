"""Seeded splits, for data that does not bring its own."""

import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from data_pipelines.datasets.protocol import answerable, by_person
from data_pipelines.frames import is_frame
from data_pipelines.records import Split, Tracklet

OPEN_SET_PEOPLE = 20
"""From this many people on, enough can be spared to test on people never seen in training."""

TEST_SHARE = 0.3
VAL_SHARE = 0.2
MAX_VAL_PEOPLE = 100
"""Validation runs many times, and more people than this add little to it."""

Division = tuple[list[Tracklet], list[Tracklet]]
"""What stays in training, and what is held out."""


def hold_out_test(tracklets: Sequence[Tracklet], seed: int, closed_set: bool | None) -> Division:
    """Holds out people where they are many, and otherwise some clips of everyone."""
    rng = random.Random(f"test {seed}")
    matched = _matched_people(tracklets)
    if closed_set is None:
        closed_set = len(matched) < OPEN_SET_PEOPLE
    if closed_set:
        return _hold_out_clips(tracklets, "test", TEST_SHARE, rng)
    count = min(max(round(len(matched) * TEST_SHARE), 2), len(matched))
    return _hold_out_people(tracklets, "test", rng.sample(matched, count))


def hold_out_val(train: Sequence[Tracklet], seed: int, closed_set: bool) -> Division:
    """Holds out what the test does: clips, or people if two can be spared and two remain."""
    rng = random.Random(f"val {seed}")
    matched = _matched_people(train)
    count = min(max(round(len(matched) * VAL_SHARE), 2), MAX_VAL_PEOPLE)
    if closed_set or count > min(len(matched), len(by_person(train)) - 2):
        return _hold_out_clips(train, "val", VAL_SHARE, rng)
    return _hold_out_people(train, "val", rng.sample(matched, count))


def _matched_people(tracklets: Sequence[Tracklet]) -> list[str]:
    return list(by_person(answerable(tracklets, tracklets)))


def _hold_out_people(tracklets: Sequence[Tracklet], split: Split, people: list[str]) -> Division:
    held = set(people)
    return (
        [replace(each, split="train") for each in tracklets if each.person not in held],
        [replace(each, split=split) for each in tracklets if each.person in held],
    )


def _hold_out_clips(
    tracklets: Sequence[Tracklet], split: Split, share: float, rng: random.Random
) -> Division:
    kept, held = [], []
    for own in by_person(tracklets).values():
        if len(own) > 1:
            own = _alternating_cameras(own, rng)
            count = max(round(len(own) * share), 1)
            held += own[:count]
            kept += own[count:]
        elif _is_one_picture(own[0]):
            kept += own
        else:
            start, stop = own[0].part
            cut = round(stop - (stop - start) * share, 6)
            kept.append(replace(own[0], part=(start, cut)))
            held.append(replace(own[0], part=(cut, stop)))
    return (
        [replace(each, split="train") for each in kept],
        [replace(each, split=split) for each in held],
    )


def _alternating_cameras(own: list[Tracklet], rng: random.Random) -> list[Tracklet]:
    """Shuffles one person's clips so that any first few come evenly from their cameras."""
    own = sorted(own, key=lambda each: str(each.clip))  # The order of rows must not matter.
    rng.shuffle(own)
    cameras = defaultdict(list)
    for tracklet in own:
        cameras[tracklet.camera].append(tracklet)
    turns = itertools.zip_longest(*sorted(cameras.values(), key=len, reverse=True))
    return [tracklet for turn in turns for tracklet in turn if tracklet]


def _is_one_picture(tracklet: Tracklet) -> bool:
    return is_frame(tracklet.clip.path)
