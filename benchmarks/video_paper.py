"""`video-paper` on WARD's two folds: what descent adds, and what each trained part is worth.

    python -m benchmarks.video_paper [--runs FOLDER] [--folds 0 1] [--inputs] [--data FOLDER]

Runs that FOLDER lacks are trained into it. Parts are taken away after training; with `--inputs`,
the streams are instead trained again on fewer inputs.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# It configures TensorFlow, so it comes first.
from keras_reid import Run, evaluate_run, open_model, train_model

# isort: split
import numpy as np
import tensorflow as tf

from benchmarks.harness import print_table
from benchmarks.video_accuracy import FIGURES, FOLDS, Fold, across_cameras, figures, manifest
from data_pipelines.preparation import collate
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.models.learner import Tensors

INPUTS = {
    "rgb": {"model.main.inputs": ["rgb"], "model.guide": None},
    "rgb-flow": {"model.main.inputs": ["rgb"], "model.guide.inputs": ["flow"]},
}


def _trained(runs: Path, number: int, inputs: str | None = None) -> Run:
    out = runs / "-".join(filter(None, ["video-paper", inputs, str(number)]))
    return train_model("video-paper", manifest(number), out, INPUTS.get(inputs), test=False)


def _inputs(runs: Path, number: int) -> Iterator[tuple[str, Evaluation]]:
    for name in INPUTS:
        yield f"Trained on {name}", evaluate_run(_trained(runs, number, name))


def _parts(runs: Path, number: int) -> Iterator[tuple[str, Evaluation]]:
    run = _trained(runs, number)
    fold, best = Fold(run.recipe, number), run.recipe.match.top_fraction
    fold.fit(run.dataset().train)
    yield "The closed-form start", fold.score(fold.embed(fold.clean), best)

    model = open_model(run.path, in_keras=True).model
    encode = tf.function(model.encode, [model.input_signature], autograph=False)

    def features(*blank: str) -> list[Tensors]:
        clips = map(fold.cache.load, fold.test)
        return [encode(collate([x | {k: np.zeros_like(x[k]) for k in blank}])) for x in clips]

    def score(clips: list[Tensors], top_fraction: float = best) -> Evaluation:
        vectors = [model.head(each)["embeddings"][0].numpy() for each in clips]
        return across_cameras(fold.test, vectors, top_fraction)

    whole = features()
    yield "After descent", score(whole)
    yield "With blank pose maps", score(features("keypoints"))
    yield "With the mean of all pairs", score(whole, 1.0)
    model.attention.sharpness = 0.0
    yield "With mean pooling", score(whole)
    model.settings = model.settings.model_copy(update={"guide_share": 0.0})
    yield "With mean pooling and no guide stream", score(whole)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--folds", type=int, nargs="+", default=FOLDS)
    parser.add_argument("--inputs", action="store_true")
    parser.add_argument("--data", help="the folder of real recordings")
    args, results = parser.parse_args(), defaultdict(list)
    for number in args.folds:
        for name, evaluation in (_inputs if args.inputs else _parts)(args.runs, number):
            results[name].append(evaluation)
    print_table(["`video-paper`", *FIGURES], ([name, *figures(x)] for name, x in results.items()))
