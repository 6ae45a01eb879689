"""From labelled clips to what a gallery stores of them."""

from collections.abc import Iterator, Mapping, Sequence

from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Tracklet
from keras_reid.embedding.clips import embed_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.flaws import find_flaws
from keras_reid.gallery.keeping import pack
from keras_reid.gallery.sources import Source, trace
from keras_reid.gallery.store import Entry

Traced = tuple[Tracklet, Source]


def trace_all(tracklets: Sequence[Tracklet]) -> list[Traced]:
    """Each person's distinct clips with their sources, or an error that names the unreadable."""
    traced = list(trace(each.clip for each in tracklets))
    faults = [each for each in traced if isinstance(each, InputError)]
    raise_faults("Nothing was enrolled", list(map(str, faults)))
    distinct = {
        (tracklet.person, source.digest): (tracklet, source)
        for tracklet, source in zip(tracklets, traced, strict=True)
        if isinstance(source, Source)
    }
    return list(distinct.values())


def make_entries(
    embedder: Embedder, traced: Sequence[Traced], usual: Mapping[str | None, list[str]], keep: bool
) -> list[Entry]:
    """Embeds the clips, unless any has a flaw that is not among its camera's `usual` ones."""
    clips, preparation = [tracklet.clip for tracklet, _ in traced], embedder.card.preparation
    raise_faults(
        "Nothing was enrolled", list(_refusals(traced, find_flaws(clips, preparation), usual))
    )
    entries = []
    for (tracklet, source), embedding in zip(traced, embed_clips(embedder, clips), strict=True):
        content = None
        if keep or isinstance(source.clip, MemoryClip):
            clip, content = pack(source.clip, preparation)
            source = Source(clip, source.digest)
        entries.append(Entry(tracklet.person, source, embedding.vectors, tracklet.camera, content))
    return entries


def _refusals(
    traced: Sequence[Traced], flaws: Sequence[list[str]], usual: Mapping[str | None, list[str]]
) -> Iterator[str]:
    for (tracklet, _), own in zip(traced, flaws, strict=True):
        if unusual := [flaw for flaw in own if flaw not in usual.get(tracklet.camera, ())]:
            yield (
                f"{tracklet.clip} is {' and '.join(unusual)}, so strangers in such clips would get "
                "this name. Give a well-lit colour crop from head to foot. If the camera shows "
                "everyone like this, first run `keras-reid calibrate` on its clips, with the same "
                "--camera."
            )
