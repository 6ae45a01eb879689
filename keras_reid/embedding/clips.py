"""Embedding the clips that a user names. Nothing is cached."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
from tqdm import tqdm

from data_pipelines.clips import ClipLike, as_clip, is_array
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip
from keras_reid.detection.checking import check_boxes
from keras_reid.embedding.embedder import Embedder, Embedding

Clips = ClipLike | Iterable[ClipLike]
"""One clip or several."""


def as_clips(clips: Clips) -> list[Clip]:
    """A list of clips, whether one was given or several.

    Each item of a list is a clip, so one clip's frames go in an array or in a list of their own.
    """
    if isinstance(clips, Clip | str | PathLike) or is_array(clips):
        return [as_clip(cast(ClipLike, clips))]
    return [as_clip(clip) for clip in clips]


def track_clips(
    video: ClipLike,
    tracks: str | PathLike[str],
    numbers: Iterable[int] = (),
    first_frame: int | None = None,
    person_class: str | int | None = None,
) -> list[Clip]:
    """One clip for each person's track in a whole scene, or for those with the given numbers.

    `read_tracks` describes `tracks`, `first_frame` and `person_class`. Unless a class is named, a
    detector checks that the boxes hold people.
    """
    scene = as_clip(video)
    found = {
        each.number: each for each in read_tracks(Path(tracks), scene, first_frame, person_class)
    }
    numbers = list(dict.fromkeys(numbers)) or list(found)
    if missing := [number for number in numbers if number not in found]:
        raise InputError(
            f"{tracks} has no track {missing[0]} of a person. Its {len(found)} are numbered from "
            f"{min(found)} to {max(found)}."
        )
    if person_class is None:
        check_boxes(scene, list(found.values()), tracks)
    return [replace(scene, track=found[number]) for number in numbers]


def try_embed(embedder: Embedder, clips: Sequence[Clip]) -> list[Embedding | InputError]:
    """Each clip's embedding or its fault, in order. A video with many tracks is decoded once."""
    results = dict(
        tqdm(embedder.embed_all(clips), "Embedding", len(clips), unit="clip", delay=2, disable=None)
    )
    for index, result in results.items():
        if isinstance(result, Embedding) and not np.isfinite(result.vectors).all():
            results[index] = InputError(f"{clips[index]}: the model's output is not a number.")
    return [results[index] for index in range(len(clips))]


def embed_clips(embedder: Embedder, clips: Sequence[Clip]) -> list[Embedding]:
    """Each clip's embedding, in order.

    Raises:
        InputError: Naming every clip that cannot be embedded. One fault keeps its own type.
    """
    results = try_embed(embedder, clips)
    faults = [result for result in results if isinstance(result, InputError)]
    if len(faults) == 1:
        raise faults[0]
    raise_faults("Cannot embed the clips", list(dict.fromkeys(map(str, faults))))
    return [result for result in results if isinstance(result, Embedding)]
