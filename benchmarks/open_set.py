"""Naming enrolled people and rejecting strangers in colour, on real recordings at the default rate.

python -m benchmarks.open_set [ready] [poor] [pets] [--data FOLDER]
"""

import argparse
import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.cache import ClipCache
from data_pipelines.clips import as_clip
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.preparation import Batch
from data_pipelines.records import Clip, Tracklet
from data_pipelines.video.reading import read_frames
from data_pipelines.windows import spread
from keras_reid import Gallery, InputError, open_model, track_clips
from keras_reid.embedding.embedder import Embedder, Embedding
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.evaluation.scoring import embed_tracklets
from keras_reid.gallery.flaws import find_flaws
from keras_reid.gallery.identification import in_view_together

Sets = Mapping[Tracklet, np.ndarray]

FIGURES = {
    "Named": "named",
    "Misnamed": "misnamed",
    "Strangers, same camera": "false_accepts_same_camera",
    "Strangers, other camera": "false_accepts_other_camera",
    "Closed set": "named_closed_set",
}
SIZES = (1, 3, 5, 18)
POOR: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Grey": lambda frame: cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=-1),
    "Dim": lambda frame: (0.4 * frame).astype(np.uint8),
    "Dark": lambda frame: (0.15 * frame).astype(np.uint8),
    "Tiny": lambda frame: cv2.resize(frame, (10, 24), interpolation=cv2.INTER_AREA),
    "Upper halves": lambda frame: frame[: len(frame) // 2],
}
_POOR_FRAMES = 4


def _embed(model: Embedder, tracklets: Sequence[Tracklet]) -> Sets:
    embeddings = embed_tracklets(model, tracklets, ClipCache(model.card.preparation).load)
    return {tracklet: embedding.vectors for tracklet, embedding in embeddings.items()}


def _folds(data: Path) -> list[list[Tracklet]]:
    return [read_tracklets(data / "ward" / f"fold{fold}.csv") for fold in (0, 1)]


def _in_both_folds(data: Path, sets: Sets) -> list[Sets]:
    vectors = {tracklet.clip: each for tracklet, each in sets.items()}
    return [{each: vectors[each.clip] for each in fold} for fold in _folds(data)]


def _figures(model: Embedder, folds: Sequence[Sets], size: int, calibrated: bool) -> list:
    """Each figure in each fold. Its training people are the footage, with their names unused."""
    results = []
    for sets in folds:
        test, footage = ({k: v for k, v in sets.items() if k.split == x} for x in ("test", "train"))
        result = simulate_galleries(
            test, model.card.strangers, enrolled=size, footage=footage if calibrated else None
        )
        assert result
        results.append(result.metrics())
    return [[each[key] for each in results] for key in FIGURES.values()]


def _cell(values: Sequence[float]) -> str:
    return f"{np.mean(values):.1%} ({', '.join(f'{100 * each:.0f}' for each in values)})"


def ready(data: Path) -> None:
    """The ready model on each fold's test people."""
    model = open_model("video")
    folds = _in_both_folds(data, _embed(model, _folds(data)[0]))
    rows = (
        [size, calibrated, *map(_cell, _figures(model, folds, size, calibrated))]
        for calibrated in (False, True)
        for size in SIZES
    )
    print_table(["WARD: enrolled", "Calibrated", *FIGURES], rows)


def poor(data: Path) -> None:
    """The ready model with every clip spoilt. Clips that `enroll` refuses are used anyway."""
    model, clips = open_model("video"), {}
    for tracklet in _folds(data)[0]:
        frames = list(read_frames(tracklet.clip))
        clips[tracklet] = [frames[index] for index in spread(len(frames), _POOR_FRAMES)]

    def refused(spoilt: Iterable[Clip]) -> str:
        return f"{np.mean([bool(x) for x in find_flaws(list(spoilt), model.card.preparation)]):.0%}"

    def rows() -> Iterator[list[str]]:
        yield ["Unspoilt", refused(map(as_clip, clips.values())), "", "", "", ""]
        for name, spoil in POOR.items():
            spoilt = {each: as_clip(list(map(spoil, frames))) for each, frames in clips.items()}
            folds = _in_both_folds(data, {k: model.embed(v).vectors for k, v in spoilt.items()})
            cells = []
            for calibrated in (False, True):
                figures = {size: _figures(model, folds, size, calibrated) for size in SIZES}
                worst = max(np.mean(each) for own in figures.values() for each in own[2:4])
                cells += [f"{np.mean(figures[5][0]):.0%}", f"{worst:.1%}"]
            yield [name, refused(spoilt.values()), *cells]

    naming = ["Named of 5", "Most strangers named"]
    print_table(["WARD", "Refused", *naming, *(f"{x}, calibrated" for x in naming)], rows())


class _Remembering(Embedder):
    """A model that has embedded every clip already."""

    def __init__(self, model: Embedder, clips: Sequence[Clip]) -> None:
        self.card, self.address = model.card, model.address
        self._known = {clips[index]: result for index, result in model.embed_all(clips)}

    def predict(self, batch: Batch) -> Batch:
        raise NotImplementedError

    def embed_all(self, clips: Sequence[Clip]) -> Iterator[tuple[int, Embedding | InputError]]:
        return enumerate(self._known[clip] for clip in clips)


def pets(data: Path) -> None:
    """Enrols one track alone with the ready model, and identifies all the others in one call."""
    video = (data / "pets2009" / "s2l1.avi").resolve()
    clips = track_clips(video, video.with_suffix(".txt"))
    with video.with_name("people.csv").open() as file:
        listed = {int(row["track"]): row["person"] for row in csv.DictReader(file)}
    people = [listed[clip.track.number] for clip in clips if clip.track]
    model, company = _Remembering(open_model("video"), clips), in_view_together(clips)
    answers: dict[str, list[bool]] = {"Strangers in view with it": [], "Other strangers": []}
    for index, clip in enumerate(clips):
        others = [each for each in range(len(clips)) if each != index]
        with tempfile.TemporaryDirectory() as scratch:
            gallery = Gallery(Path(scratch, "people.db"), model)
            gallery.enroll("enrolled", clip)
            found = gallery.identify([clips[each] for each in others])
        for other, answer in zip(others, found, strict=True):
            kind = "Strangers in view with it" if other in company[index] else "Other strangers"
            kind = "Their other visits" if people[other] == people[index] else kind
            answers.setdefault(kind, []).append(bool(answer.person))
    rows = ([kind, f"{sum(x)} of {len(x)}", f"{np.mean(x):.1%}"] for kind, x in answers.items())
    print_table(["PETS, one track enrolled", "Named", "Share"], rows)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (ready, poor, pets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", help="the folder of real recordings")
    args = parser.parse_args()
    for name in args.parts:
        parts[name](data_folder())
