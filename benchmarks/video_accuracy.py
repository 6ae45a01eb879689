"""Accuracy on WARD's two folds, with 95% intervals bootstrapped over people.

    python -m benchmarks.video_accuracy recipes [--runs FOLDER]   # `video` and its baselines
    python -m benchmarks.video_accuracy noise                     # attention × aggregation
    python -m benchmarks.video_accuracy inputs                    # what each stream is given
    python -m benchmarks.video_accuracy adapting                  # what `train video` adds
    python -m benchmarks.video_accuracy viper                     # the same on VIPeR's ten folds

Each test clip is a query against the other camera's 35. "Both cameras" is harder: it also
ranks the 34 other people whom the query's own camera saw.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import keras_reid  # noqa: F401 (it configures TensorFlow, so it comes first)

# isort: split
import numpy as np
import tensorflow as tf

from benchmarks.harness import data_folder, print_table
from benchmarks.video_adaptation import TABLES as ADAPTATION
from benchmarks.video_noise import Noise, occlude, replace_run, replace_scattered
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.preparation import Prepared, collate
from data_pipelines.records import Tracklet
from data_pipelines.video.reading import read_frames
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.intervals import interval_over_people
from keras_reid.evaluation.runs import evaluate_run
from keras_reid.evaluation.scoring import score_sets
from keras_reid.models.factory import build_model
from keras_reid.models.learner import Tensors
from keras_reid.recipes.recipe import Recipe, load_recipe
from keras_reid.training.closed_form import ClosedForm
from keras_reid.training.pipeline import train_model
from keras_reid.training.strategy import Team

FOLDS = (0, 1)
SEEDS = (0, 1, 2)
FEW = 8
RECIPES = ("video", "video-resnet", "whitened-stripes")
NOISES: dict[str, Noise] = {
    "occluded": occlude,
    "replaced, scattered": replace_scattered,
    "replaced, in one run": replace_run,
}
INPUTS = [
    (["rgb"], None),
    (["rgb"], ["rgb"]),
    (["rgb"], ["flow"]),
    (["rgb"], ["pose"]),
    (["rgb", "pose"], ["flow"]),
    (["rgb", "pose"], ["flow", "pose"]),
]
FIGURES = ["Errors", "Rank-1 (interval)", "mAP", "Rank-1, both cameras"]

Row = list[object]


class Fold:
    """One fold's clips, and a model whose head can be refitted and rerun cheaply."""

    def __init__(self, recipe: Recipe, number: int) -> None:
        dataset = open_dataset(manifest(number))
        self.train, self.test = dataset.train + dataset.val, dataset.query
        self.cache = ClipCache(recipe.input)
        self.cache.fill(self.train + self.test)
        self.model = build_model(recipe, len(dataset.people))
        self.encode = tf.function(self.model.encode, [self.model.input_signature], autograph=False)
        views = recipe.augment.views
        self.fit = ClosedForm(self.model, self.train, self.cache, Team.discover(), views).fit
        self.clean = [self.encode(collate([self.cache.load(each)])) for each in self.test]

    def few(self, seed: int) -> list[Tracklet]:
        """The training clips of `FEW` people."""
        people = sorted({each.person for each in self.train})
        chosen = np.random.default_rng(seed).choice(people, FEW, replace=False)
        return [each for each in self.train if each.person in chosen]

    def spoiled(self, noise: Noise, seed: int) -> list[Tensors]:
        """The test clips' features under noise. Intruders are training people outside `few`."""
        rng, few = np.random.default_rng(seed), self.few(seed)

        def spoil(tracklet: Tracklet) -> Prepared:
            others = [t for t in self.train if t.camera == tracklet.camera and t not in few]
            other = self.cache.load(others[rng.integers(len(others))])["frames"]
            return {"frames": noise(self.cache.load(tracklet)["frames"], other, rng)}

        return [self.encode(collate([spoil(each)])) for each in self.test]

    def embed(self, features: Sequence[Tensors]) -> list[np.ndarray]:
        return [self.model.head(each)["embeddings"][0].numpy() for each in features]

    def score(self, vectors: Sequence[np.ndarray], top_fraction: float) -> Evaluation:
        return across_cameras(self.test, vectors, top_fraction)


def across_cameras(
    test: Sequence[Tracklet], vectors: Sequence[np.ndarray], top_fraction: float
) -> Evaluation:
    """Each clip against the other camera's."""
    both = score_sets(test, vectors, top_fraction)
    return replace(both, pairing=both.pairing.without_own_camera(), all_cameras=both)


def manifest(fold: int) -> Path:
    """Of a fold of WARD."""
    return data_folder() / "ward" / f"fold{fold}.csv"


def _right(evaluations: Sequence[Evaluation | None]) -> np.ndarray:
    return np.concatenate([each.ranking.rank == 1 for each in evaluations if each])


def _people(evaluations: Sequence[Evaluation]) -> list[str]:
    return [person for each in evaluations for person in each.people]


def _with_interval(values: np.ndarray, people: Sequence[str]) -> str:
    low, high = interval_over_people(values, people)
    return f"{100 * values.mean():.1f} ({100 * low:.1f} to {100 * high:.1f})"


def figures(evaluations: Sequence[Evaluation]) -> Row:
    """`FIGURES`, pooled."""
    right = _right(evaluations)
    precision = np.concatenate([each.ranking.average_precision for each in evaluations])
    return [
        f"{np.count_nonzero(~right)} of {len(right)}",
        _with_interval(right, _people(evaluations)),
        f"{100 * precision.mean():.1f}",
        f"{100 * _right([each.all_cameras for each in evaluations]).mean():.1f}",
    ]


def _recipe_row(name: str, runs: Path) -> Row:
    trained = (train_model(name, manifest(x), runs / f"{name}-{x}", test=False) for x in FOLDS)
    return [f"`{name}`", *figures([evaluate_run(run) for run in trained])]


def _noise_rows() -> Iterator[Row]:
    recipe = load_recipe("video-resnet")
    poolings = {"mean": 0.0, "co-attention": recipe.model["sharpness"]}
    aggregations = {"mean": 1.0, "competitive": recipe.match.top_fraction}
    results = defaultdict(list)
    for fold in (Fold(recipe, number) for number in FOLDS):
        for seed in SEEDS:
            tests = {"none": fold.clean} | {k: fold.spoiled(v, seed) for k, v in NOISES.items()}
            for known in (fold.train, fold.few(seed)):
                fold.fit(known)
                people = len({each.person for each in known})
                for noise, pooling in product(tests, poolings):
                    fold.model.attention.sharpness = poolings[pooling]
                    vectors = fold.embed(tests[noise])
                    for aggregation, share in aggregations.items():
                        results[people, noise, pooling, aggregation].append(
                            fold.score(vectors, share)
                        )

    for (people, noise, *method), evaluations in results.items():
        lost = 1.0 * _right(results[people, "none", *method]) - _right(evaluations)
        loss = "" if noise == "none" else _with_interval(lost, _people(evaluations))
        yield [people, noise, *method, *figures(evaluations), loss]


def _input_rows() -> Iterator[Row]:
    """The paper's attention, whose query is the guide's alone, on the trunks of `video-resnet`."""
    shared = {"input.flow": True, "input.pose": "blazepose", "model.main_query_share": 0.0}
    for main, guide in INPUTS:
        changes = {"model.main.inputs": main, "model.guide_share": 0.1}
        changes |= {"model.guide.inputs": guide} if guide else {"model.guide": None}
        recipe = load_recipe("video-resnet", shared | changes)
        everyone, few = [], []
        for fold in (Fold(recipe, number) for number in FOLDS):
            for results, known in [(everyone, fold.train), *((few, fold.few(s)) for s in SEEDS)]:
                fold.fit(known)
                results.append(fold.score(fold.embed(fold.clean), recipe.match.top_fraction))
        names = (" + ".join(each or ["none"]) for each in (main, guide))
        cost = _cost(recipe, fold, {*main, *(guide or ())})
        yield [*names, *figures(everyone), figures(few)[0], f"{1000 * cost:.1f}"]


def _cost(recipe: Recipe, fold: Fold, inputs: set[str]) -> float:
    """Processor seconds to prepare and encode a decoded frame."""
    needed = {"flow": "flow" in inputs, "pose": "blazepose" if "pose" in inputs else None}
    preparation = recipe.input.model_copy(update=needed)
    decoded = {each: list(read_frames(each.clip)) for each in fold.train[:4]}
    start = time.process_time()
    for tracklet, frames in decoded.items():
        prepared = preparation.prepare_frames(frames, tracklet.clip)
        fold.encode(collate([fold.cache.load(tracklet) | prepared]))
    return (time.process_time() - start) / sum(map(len, decoded.values()))


def main() -> None:
    """Prints the table that was asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["recipes", "noise", "inputs", *ADAPTATION])
    parser.add_argument("--runs", type=Path, help="where to keep and reuse trained runs")
    parser.add_argument("--data")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs = args.runs or Path(scratch)
        if args.table in ADAPTATION:
            ADAPTATION[args.table]()
        elif args.table == "recipes":
            rows = (_recipe_row(name, runs) for name in RECIPES)
            print_table(["Recipe", *FIGURES], rows)
        elif args.table == "noise":
            header = ["Training people", "Noise", "Frames pooled by", "Snippets aggregated by"]
            print_table([*header, *FIGURES, "Rank-1 lost (interval)"], _noise_rows())
        else:
            header = ["Main", "Guide", *FIGURES, f"Errors, {FEW} people", "CPU ms a frame"]
            print_table(header, _input_rows())


if __name__ == "__main__":
    main()
