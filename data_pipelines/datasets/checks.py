"""What is wrong with a data set's labels and splits, found without decoding a frame."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from data_pipelines.datasets.protocol import answerable, by_person
from data_pipelines.faults import some
from data_pipelines.records import Clip, Tracklet


def clip_faults(tracklets: Sequence[Tracklet]) -> Iterator[str]:
    """Clips that are missing, or listed more than once under any name."""
    first: dict[Hashable, Tracklet] = {}
    for tracklet in tracklets:
        clip = tracklet.clip
        if not clip.path.exists():
            yield f"{clip.path} does not exist. Correct the path, or restore the file."
            continue
        other = first.setdefault(_identity(clip), tracklet)
        if other is tracklet:
            continue
        name = f"{clip}" if clip == other.clip else f"{clip}, which is also {other.clip},"
        if other.person != tracklet.person:
            yield f"{name} is labelled both '{other.person}' and '{tracklet.person}'. Keep one."
        elif other.split == tracklet.split:
            yield f"{name} is listed twice. Keep one."
        elif {other.split, tracklet.split} != {"query", "gallery"}:
            yield f"{name} is in both {other.split} and {tracklet.split}. Keep it in one."


def split_faults(tracklets: Sequence[Tracklet]) -> Iterator[str]:
    """Splits that are given, but not in a form that can be used."""
    labelled = [each for each in tracklets if each.person]
    splits = {each.split for each in labelled}
    if splits <= {None}:
        return
    if len(labelled) < len(tracklets):
        splits.add("train")
    if None in splits:
        blank = some([str(each.clip) for each in labelled if each.split is None])
        yield f"Some clips have no split: {blank}. Give every clip one, or none of them."
    if "train" not in splits:
        yield "No clip has the split 'train'. Mark some, or leave out the splits altogether."
    if splits & {"test", "query", "gallery"} not in ({"test"}, {"query", "gallery"}):
        yield (
            "Testing needs either the split 'test', or both 'query' and 'gallery' (received "
            f"{', '.join(sorted(filter(None, splits)))}). Or leave out the splits altogether."
        )


def scoring_faults(
    name: str, train: Sequence[Tracklet], query: Sequence[Tracklet], gallery: Sequence[Tracklet]
) -> Iterator[str]:
    """Why the split called `name` could not be scored."""
    if not query:
        yield f"Nothing can be held out for {name}. Add a second clip of at least two people."
    elif is_closed_set(train, query, gallery):
        return
    elif not answerable(query, gallery):
        yield (
            f"No {name} query has a match: none of {some(list(by_person(query)))} has another "
            "clip to be found. Add such clips, or use people who are in training."
        )
    elif len(by_person(gallery)) < 2:
        yield f"The {name} gallery holds one person, so no answer could be wrong. Add another."


def spelling_cautions(tracklets: Sequence[Tracklet]) -> Iterator[str]:
    """Names of people or cameras that differ only in case, spacing or what cannot be seen."""
    people, cameras = {each.person for each in tracklets}, {each.camera for each in tracklets}
    for things, names in (("people", people), ("cameras", cameras)):
        spellings = defaultdict(list)
        for name in sorted(filter(None, names)):
            spellings[_as_seen(name)].append(name)
        for alike in spellings.values():
            if len(alike) > 1:
                yield f"{' and '.join(map(repr, alike))} count as different {things}."


def cautions(
    train: Sequence[Tracklet], query: Sequence[Tracklet], gallery: Sequence[Tracklet]
) -> Iterator[str]:
    """What does not stop training, but changes the meaning of the test's figures."""
    if divided := [each.person for each in query if each.part != (0.0, 1.0)]:
        yield (
            f"The only clip of {some(divided)} is tested on its end and trained on its start, "
            "which flatters the figures. Add clips from other occasions."
        )
    if is_closed_set(train, query, gallery):
        return
    if seen := sorted(by_person(train).keys() & by_person(query).keys()):
        yield f"Some test people are in training too, which flatters the figures: {some(seen)}."
    if 0 < (skipped := len(query) - len(answerable(query, gallery))) < len(query):
        yield f"{skipped} of {len(query)} test queries have no match, and will be skipped."


def is_closed_set(
    train: Sequence[Tracklet], query: Sequence[Tracklet], gallery: Sequence[Tracklet]
) -> bool:
    """Whether everyone in a split is also in training."""
    return {each.person for each in (*query, *gallery)} <= {each.person for each in train}


def _as_seen(name: str) -> str:
    letters = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
    return "".join(each for each in letters if unicodedata.category(each) not in ("Cf", "Zs"))


def _identity(clip: Clip) -> Hashable:
    """Equal for clips that are the same frames, whatever links lead to them."""
    status = clip.path.stat()
    return status.st_dev, status.st_ino, clip.files[:1], clip.member, clip.track
