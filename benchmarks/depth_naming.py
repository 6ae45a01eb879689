"""Naming UTD-MHAD's people from one clip each, and rejecting the others, at the default rate.

    python -m benchmarks.depth_naming [--runs FOLDER] [--split val] [--steps N] [--data FOLDER]

Models that FOLDER lacks are trained into it, with N steps of descent.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.records import Tracklet
from keras_reid import open_model, train_model
from keras_reid.embedding.embedder import Embedder
from keras_reid.evaluation.scoring import embed_tracklets
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid

GALLERIES = 70
"""As many as there are ways to choose four people of eight."""

SIZES = (8, 4, 2)


class Trial:
    """One model's vectors of action 1, whose clips are enrolled, and of those asked about."""

    def __init__(self, model: Embedder, tracklets: Sequence[Tracklet], split: str) -> None:
        self.strangers = model.card.strangers
        self.known = [each for each in tracklets if each.clip.path.name.startswith("a1_")]
        self.asked = [each for each in tracklets if each.split == split]
        load = ClipCache(model.card.preparation).load
        embeddings = embed_tracklets(model, self.known + self.asked, load)
        self.vectors = {clip: centroid(each.vectors) for clip, each in embeddings.items()}

    def figures(self, groups: Sequence[Sequence[str]]) -> list[str]:
        """Over `GALLERIES`, each with one of `groups` enrolled from clips drawn at random."""
        rng, answers = np.random.default_rng(0), []
        for people in np.resize(groups, (GALLERIES, len(groups[0]))).tolist():
            chosen = [rng.choice([x for x in self.known if x.person == each]) for each in people]
            vectors = np.array([self.vectors[each] for each in chosen])
            roster = Roster(people, [None] * len(people), vectors, {}, self.strangers)
            for each in self.asked:
                verdict = decide(roster, self.vectors[each], None)
                is_first = verdict.candidates[0].person == each.person
                answers.append((each.person in people, is_first, verdict.status == "known"))
        own, first, named = np.transpose(answers)
        shares = (named & first)[own], (named & ~first)[own], first[own], named[~own]
        return [f"{each.mean():.1%}" if len(each) else "" for each in shares]


def _manifest(path: Path, tracklets: Sequence[Tracklet], people: Sequence[str]) -> Path:
    rows = [(x.clip, x.person, x.split) for x in tracklets if x.person in people]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "person", "split"), *rows])
    return path


def rows(runs: Path, split: str, steps: int) -> Iterator[list[object]]:
    """The ready model with each size of gallery, and then `depth` trained on those enrolled."""
    tracklets = read_tracklets((data_folder() / "utd-mhad" / "identity.csv").resolve())
    people = sorted({each.person for each in tracklets})
    ready = Trial(open_model("depth"), tracklets, split)
    for size in SIZES:
        yield ["The ready model", f"Any {size}", *ready.figures(list(combinations(people, size)))]
    for name, own in (("all", people), ("first", people[:4]), ("last", people[4:])):
        out = runs / f"naming-{name}-{steps}"
        manifest = _manifest(out.with_suffix(".csv"), tracklets, own)
        run = train_model("depth", manifest, out, {"train.steps": steps}, test=False)
        trained = Trial(open_model(run.path), tracklets, split)
        yield ["Trained on them", ", ".join(own), *trained.figures([own])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--steps", type=int, default=0)
    parser.add_argument("--data", help="the folder of real recordings")
    args = parser.parse_args()
    args.runs.mkdir(parents=True, exist_ok=True)
    header = ["Model", "Enrolled", "Named", "Misnamed", "Ranked first", "Strangers named"]
    print_table(header, rows(args.runs, args.split, args.steps))
