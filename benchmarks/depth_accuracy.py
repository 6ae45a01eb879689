"""Who is in a clip of UTD-MHAD: the depth recipes, their controls and their robustness.

    python -m benchmarks.depth_accuracy [TABLE]... [--runs FOLDER]

The tables are `best`, `models`, `policy`, `robustness`, `paper` and `departures`. Runs that FOLDER
lacks are trained into it, which takes about two hours on two cores.
"""

import argparse
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.cache import ClipCache
from data_pipelines.depth.posture import rotation
from data_pipelines.preparation import Prepared
from keras_reid import Run, open_model, train_model
from keras_reid.evaluation.intervals import interval_over_people
from keras_reid.evaluation.scoring import score

SEEDS = (0, 1, 2)
MODELS = (
    "gait-energy-image",
    "gait-energy-volume",
    "cnn-2d",
    "cnn-3d",
    "cnn-3d-pooled",
    "lstm-3d",
    "depth-2d",
    "depth-3d",
)
PUBLISHED_ON_A_CPU = {"train.steps": 1000, "train.validations": 2}
"""A twentieth of the recipe's steps."""

SHORT = {"train.steps": 250, "train.validations": 1}
UNDONE: dict[str, dict[str, Any]] = {
    "None": {},
    "SGD at 1e-4": {"train": {"optimizer": "sgd", "learning_rate": 1e-4, "schedule": "constant"}},
    "Dropout of 0.5": {"model.dropout": 0.5},
    "A code that is not centred": {"model.centre_code": False},
    "One free policy": {
        "model": {"sigma": 0.22, "shared_policy": True, "drift_penalty": 0, "policy_weight": 1}
    },
    "The paper's augmentation": {
        "augment": {"yaw": 0, "lean": 0, "posture": 0, "crouch": 0, "thin": 0, "mirror": False}
        | {"noise": 0.039, "shift": [0.05] * 3, "scale": 0.2}
    },
}
"""Each takes back one of the ways in which `depth-paper` departs from `depth-published`."""

HEADER = ["Rank-1", "95% interval", "Errors", "mAP", "nAUC"]

Change = Callable[[Prepared], Prepared]


def turned(degrees: float) -> Change:
    """Turns the points about the vertical. The side that the camera never saw stays unseen."""

    def change(clip: Prepared) -> Prepared:
        frames, xyz = np.hsplit(clip["points"], [1])
        return {
            "points": np.hstack([frames, np.rint(xyz @ rotation(1, degrees).T)]).astype("int16")
        }

    return change


def half_rate(clip: Prepared) -> Prepared:
    """Drops every other frame."""
    points = clip["points"][clip["points"][:, 0] % 2 == 0]
    return {"points": points // np.int16([2, 1, 1, 1])}


def trained(folder: Path, recipe: str, seed: int = 0, changes: dict[str, Any] | None = None) -> Run:
    """A run of `recipe`, with `changes` to its settings."""
    tag = [f"{zlib.crc32(repr(changes).encode()):x}"] if changes else []
    out = folder / "-".join([recipe, *tag, str(seed)])
    data = data_folder() / "utd-mhad" / "identity.csv"
    return train_model(recipe, data, out, {"train.seed": seed} | (changes or {}), test=False)


def row(
    name: str,
    runs: Sequence[Run],
    change: Change = lambda clip: clip,
    split: Literal["val", "test"] = "test",
) -> list[str]:
    """The figures of `runs`, pooled, after `change` is made to each clip of `split`."""
    right, people, metrics = [], [], []
    for run in runs:
        model = open_model(run.path)
        load = ClipCache(model.card.preparation).load
        evaluation = score(model, run.dataset(), split, lambda clip, load=load: change(load(clip)))
        right += list(evaluation.ranking.rank == 1)
        people += evaluation.people
        metrics.append(evaluation.metrics())
    low, high = interval_over_people(right, people)
    errors = ", ".join(str(each["errors"]) for each in metrics)
    means = (f"{np.mean([each[key] for each in metrics]):.1%}" for key in ("map", "nauc"))
    return [name, f"{np.mean(right):.1%}", f"{100 * low:.1f}–{100 * high:.1f}", errors, *means]


def best(folder: Path) -> Iterator[list[str]]:
    """`depth` with three seeds."""
    yield row("`depth`", [trained(folder, "depth", seed) for seed in SEEDS])


def models(folder: Path) -> Iterator[list[str]]:
    """`depth-scratch` with three seeds, and the others with one."""
    yield row("`depth-scratch`", [trained(folder, "depth-scratch", seed) for seed in SEEDS])
    for recipe in MODELS:
        yield row(f"`{recipe}`", [trained(folder, recipe)])


def policy(folder: Path) -> Iterator[list[str]]:
    """`depth-scratch`, trained again with each other way to place the same number of glimpses."""
    scratch = partial(trained, folder, "depth-scratch")
    yield row("Learned", [scratch(seed) for seed in SEEDS])
    yield row("Fixed", [scratch(seed, {"model.policy": "fixed"}) for seed in SEEDS])
    yield row("Random", [scratch(0, {"model.policy": "random"})])


def robustness(folder: Path) -> Iterator[list[str]]:
    """Synthetic changes to the test clips, which `depth-scratch` is not trained again for."""
    runs = [trained(folder, "depth-scratch", seed) for seed in SEEDS]
    yield row("Turned 30° one way", runs, turned(30))
    yield row("Turned 30° the other way", runs, turned(-30))
    yield row("Half the frame rate", runs, half_rate)


def paper(folder: Path) -> Iterator[list[str]]:
    """The paper's model as we train it, the same with random glimpses, and as it was published."""
    yield row("`depth-paper`", [trained(folder, "depth-paper")])
    yield row(
        "With random glimpses", [trained(folder, "depth-paper", 0, {"model.policy": "random"})]
    )
    yield row("`depth-published`", [trained(folder, "depth-published", 0, PUBLISHED_ON_A_CPU)])


def departures(folder: Path) -> Iterator[list[str]]:
    """Short runs of `depth-paper` with one departure undone, on the validation clips."""
    for name, changes in UNDONE.items():
        yield row(name, [trained(folder, "depth-paper", 0, SHORT | changes)], split="val")


def main() -> None:
    """Prints the tables that are asked for."""
    tables = {
        table.__name__: table for table in (best, models, policy, robustness, paper, departures)
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--data")
    args = parser.parse_args()
    for name in args.tables:
        print_table([name.capitalize(), *HEADER], tables[name](args.runs))


if __name__ == "__main__":
    main()
