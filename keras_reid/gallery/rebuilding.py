"""Making a gallery for a new model from an old gallery's source clips."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from os import PathLike
from pathlib import Path

from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.outputs import Output
from data_pipelines.records import Clip
from data_pipelines.storage import scratch_folder
from keras_reid.embedding.clips import try_embed
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.hosts import remember_host
from keras_reid.gallery.keeping import unpack
from keras_reid.gallery.models import Model, choose_model
from keras_reid.gallery.schema import DamageError
from keras_reid.gallery.sources import trace
from keras_reid.gallery.store import Entry, Store

logger = logging.getLogger(__name__)

_OUTPUT = Output("rebuilt gallery")

_BATCH = 1000
"""Clips whose vectors are in memory at once."""


def rebuild_gallery(
    gallery: str | PathLike[str],
    out: str | PathLike[str],
    model: Model,
    skip_missing: bool = False,
    force: bool = False,
) -> Gallery:
    """Enrols a gallery's clips again with another model, into a new file.

    The old gallery is not changed and its model is not needed, so going back is a matter of
    using the old file. The new one appears whole or not at all.

    Args:
        gallery: The old gallery's file.
        out: The new one's.
        model: The new model.
        skip_missing: Whether to leave out, with a warning, clips that have gone, changed, are
            damaged or cannot be embedded. Otherwise they are an error.
        force: Whether `out` may replace a file that is neither a gallery nor an enrolled clip.
    """

    def settle(faults: list[str]) -> None:
        if not skip_missing:
            raise_faults(f"Cannot rebuild {gallery} without --skip-missing", faults)
        for fault in faults:
            logger.warning("Skipped: %s", fault)

    out = Path(out)
    faults: list[str] = []
    out.parent.mkdir(parents=True, exist_ok=True)
    _OUTPUT.check(out, [gallery], force)
    with scratch_folder(out.parent) as scratch:
        with Store.read(Path(gallery)) as old:
            rate = _read_rate(old, out, faults)
            enrolled = list(_read_clips(old, scratch, faults))
        intact = list(_unchanged(enrolled, faults))
        settle(faults)
        embedder = choose_model(model, [])
        inputs: list[Clip | str | PathLike[str]] = [gallery, *(clip for _, clip in enrolled)]
        with _OUTPUT.writing(out, inputs, force) as draft, Store.write(draft) as new:
            new.adopt_model(embedder)
            if rate:
                new.set("false_accept_rate", rate)
            for batch in batched(intact, _BATCH, strict=False):
                entries, faults = _embed(embedder, batch)
                settle(faults)
                new.add(entries)
    remember_host(embedder.address)
    return Gallery(out, embedder)


Enrolled = tuple[Entry, Clip]
"""An entry without its vectors, and where its clip can be read now."""


def _read_rate(store: Store, out: Path, faults: list[str]) -> str | None:
    try:
        if store.cameras() or "strangers" in store.settings:
            logger.warning("The calibration belongs to the old model. Calibrate %s again.", out)
        return store.settings.get("false_accept_rate")
    except DamageError as error:
        faults.append(f"It is damaged, and may have lost clips: {error}.")
        return None


def _read_clips(store: Store, scratch: Path, faults: list[str]) -> Iterator[Enrolled]:
    for number in store.ids():
        try:
            entry, content = store.entry(number), store.content(number)
            clip = entry.source.clip
            clip = unpack(clip, content, scratch / str(number)) if content else clip
            yield replace(entry, vectors=entry.vectors[:0].copy(), content=content), clip
        except (DamageError, InputError) as error:
            faults.append(f"It is damaged: {error}.")


def _unchanged(enrolled: Sequence[Enrolled], faults: list[str]) -> Iterator[Enrolled]:
    """A file that was overwritten may show someone else."""
    for (entry, clip), now in zip(enrolled, trace(clip for _, clip in enrolled), strict=True):
        if isinstance(now, InputError):
            faults.append(f"'{entry.person}': {now}")
        elif now.digest != entry.source.digest:
            faults.append(f"'{entry.person}': {clip} has changed since enrolment. Restore it.")
        else:
            yield entry, clip


def _embed(embedder: Embedder, enrolled: Sequence[Enrolled]) -> tuple[list[Entry], list[str]]:
    entries, faults = [], []
    results = try_embed(embedder, [clip for _, clip in enrolled])
    for (entry, _), result in zip(enrolled, results, strict=True):
        if isinstance(result, InputError):
            faults.append(f"'{entry.person}': {result}")
        else:
            entries.append(replace(entry, vectors=result.vectors))
    return entries, faults
