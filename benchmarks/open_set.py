"""Naming enrolled people and rejecting strangers, on real recordings at the default threshold.

    python -m benchmarks.open_set [ward] [pets] [utd] [--runs FOLDER]

Models that FOLDER lacks are trained into it, which takes most of the time.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.records import Clip
from data_pipelines.video.reading import declared_frames
from keras_reid.embedding.clips import track_clips
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.evaluation.runs import evaluate_run
from keras_reid.evaluation.scoring import score_sets
from keras_reid.gallery.gallery import Gallery
from keras_reid.runs.folder import Run
from keras_reid.training.pipeline import train_model

FIGURES = {
    "Strangers accepted, same camera": "false_accepts_same_camera",
    "Strangers accepted, other camera": "false_accepts_other_camera",
    "Named rightly": "named",
    "Misnamed": "misnamed",
    "Named with a hindsight threshold": "named_at_asked_rate",
    "mAP": "map",
}


def _trained(recipe: str, data: Path, out: Path) -> Run:
    return Run(out) if Run(out).is_trained() else train_model(recipe, data, out, test=False)


def _rows(name: str, runs: Sequence[Run], clip_counts: Sequence[int]) -> Iterator[list[str]]:
    """The mean over `runs`, whose test sets are of one size, and then each run's own figure."""
    embedded = [
        {clip: each.vectors for clip, each in evaluate_run(run).embeddings.items()} for run in runs
    ]
    for clips in clip_counts:
        figures = []
        for run, sets in zip(runs, embedded, strict=True):
            card = run.card
            assert card.calibration
            open_set = simulate_galleries(sets, card.top_fraction, card.calibration, clips=clips)
            assert open_set
            closed = score_sets(list(sets), list(sets.values()), card.top_fraction)
            figures.append(open_set.metrics() | closed.metrics())
        columns = ([each[key] for each in figures] for key in FIGURES.values())
        yield [name, str(clips), *map(_cell, columns)]


def _cell(values: list[float]) -> str:
    if None in values:
        return ""
    return f"{np.mean(values):.1%} ({', '.join(f'{100 * each:.1f}' for each in values)})"


def _ward_run(data: Path, runs: Path, fold: int) -> Run:
    return _trained("video", data / "ward" / f"fold{fold}.csv", runs / f"ward{fold}")


def ward(data: Path, runs: Path) -> None:
    """18 of each fold's 35 test people, enrolled from one camera."""
    folds = [_ward_run(data, runs, fold) for fold in (0, 1)]
    print_table(["WARD", "Clips enrolled", *FIGURES], _rows("video", folds, [1]))


def utd(data: Path, runs: Path) -> None:
    """Trains on four people of UTD-MHAD and enrols two of the other four, both ways round.

    The other four's training and validation actions are left out, since settings were chosen there.
    """
    tracklets = read_tracklets((data / "utd-mhad" / "identity.csv").resolve())
    people = sorted({each.person for each in tracklets})
    manifests = [runs / f"utd-half{half}.csv" for half in (0, 1)]
    for manifest, trained_on in zip(manifests, (people[:4], people[4:]), strict=True):
        with manifest.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["path", "person", "split"])
            for each in tracklets:
                if (each.split == "test") != (each.person in trained_on):
                    rows.writerow([each.clip, each.person, each.split])

    def table() -> Iterator[list[str]]:
        for recipe in ("gait-energy-volume", "depth"):
            halves = [_trained(recipe, each, runs / f"{each.stem}-{recipe}") for each in manifests]
            yield from _rows(recipe, halves, [1, 5])

    print_table(["UTD-MHAD", "Clips enrolled", *FIGURES], table())


def _half(clip: Clip, which: int) -> Clip:
    assert clip.track
    middle = len(clip.track.frames) // 2
    part = (slice(middle), slice(middle, None))[which]
    track = replace(clip.track, frames=clip.track.frames[part], boxes=clip.track.boxes[part])
    return replace(clip, track=track)


def pets(data: Path, runs: Path) -> None:
    """Enrols the first half of each track with a WARD model, and asks about the second."""
    video = data / "pets2009" / "s2l1.avi"
    clips = track_clips(video, video.with_suffix(".txt"))
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Gallery(Path(scratch, "people.db"), _ward_run(data, runs, 0).path)
        for clip in clips:
            gallery.enroll(str(clip), _half(clip, 0))
        start = time.perf_counter()
        answers = gallery.identify([_half(clip, 1) for clip in clips])
        seconds = time.perf_counter() - start
    named = [each.person == str(each.clip) for each in answers if each.person]
    first = sum(each.candidates[0].person == str(each.clip) for each in answers)
    print_table(
        ["PETS tracks", "Named", "Named as another", "Unknown", "Own track first", "Frames/s"],
        [
            [
                len(clips),
                sum(named),
                len(named) - sum(named),
                len(clips) - len(named),
                first,
                f"{declared_frames(video) / seconds:.0f}",
            ]
        ],
    )


if __name__ == "__main__":
    parts = {"ward": ward, "pets": pets, "utd": utd}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--data", help="the folder of real recordings")
    args = parser.parse_args()
    args.runs.mkdir(parents=True, exist_ok=True)
    for name in args.parts:
        parts[name](data_folder(), args.runs)
