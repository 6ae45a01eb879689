"""Whether time and a learned policy tell walks apart, on `gait_walks`, which is semi-synthetic.

    python -m benchmarks.gait [--runs FOLDER] [--split val] [--data FOLDER]

Runs that FOLDER lacks are trained into it, which takes about a quarter of an hour of one core.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

import numpy as np

from benchmarks.gait_walks import write_walks
from benchmarks.harness import data_folder, print_table
from data_pipelines.cache import ClipCache
from data_pipelines.preparation import collate
from keras_reid import Run, open_model, train_model

PEOPLE = 40
SEEDS = (0, 1, 2)
STRIDE = 40
"""The frames in each third of a walk, which is a little over one stride."""

Split = Literal["val", "test"]

_FRAMES = {"input.windows": {"length": 1, "step": 4}}
MODELS: dict[str, dict[str, Any]] = {
    "4D, learned": {},
    "4D, fixed": {"model.policy": "fixed"},
    "4D, random": {"model.policy": "random"},
    "3D, learned": _FRAMES | {"model.rank": 3, "train.steps": 1850},
    "2D, learned": _FRAMES | {"model.rank": 2, "train.steps": 2200},
}
"""Changes to `gait`. Single frames cost less, so their models take more steps and more windows."""


def trained(folder: Path, name: str, seed: int) -> tuple[Run, float]:
    """A run of one of the `MODELS`, and the processor seconds that it took."""
    data = write_walks(data_folder() / "kinect-gait/walks.npz", folder / "walks", PEOPLE)
    run = Run(folder / f"{name.replace(', ', '-').lower()}-{seed}")
    seconds = run.path / "seconds.txt"
    if not seconds.exists():
        began = time.process_time()
        train_model("gait", data, run.path, MODELS[name] | {"train.seed": seed}, test=False)
        seconds.write_text(str(time.process_time() - began))
    return run, float(seconds.read_text())


def measure(run: Run, split: Split) -> dict[str, np.ndarray]:
    """Which walks, thirds of walks and single paths are misnamed, and more about each."""
    model, dataset = open_model(run.path), run.dataset()
    windows, cache = model.card.preparation.windows, ClipCache(model.card.preparation)
    found = defaultdict(list)
    for walk in dataset.val if split == "val" else dataset.query:
        batch, began = collate([cache.load(walk)]), time.process_time()
        outputs = model.predict(batch)
        found["seconds"].append([time.process_time() - began])
        found["span"].append(np.ptp(outputs["attention"][0, :, 1:, 0], axis=1))

        scores, person = outputs["class_scores"][0], model.card.people.index(walk.person)
        starts = windows.starts(3 * STRIDE)
        third, offset = np.divmod(starts.repeat(len(scores) // len(starts)), STRIDE)
        inside = offset + windows.length <= STRIDE
        thirds = [scores[inside & (third == each)].mean(axis=0) for each in range(3)]
        for name, votes in (
            ("walks", [scores.mean(axis=0)]),
            ("strides", thirds),
            ("paths", scores),
        ):
            found[name].append(np.argmax(votes, axis=-1) != person)
    return {name: np.concatenate(values) for name, values in found.items()}


def row(folder: Path, name: str, split: Split) -> list[str]:
    """One model's errors by seed, how far its chosen glimpses range in time, and its cost."""
    runs, seconds = zip(*(trained(folder, name, seed) for seed in SEEDS), strict=True)
    found = [measure(run, split) for run in runs]
    return [
        name,
        *(", ".join(str(each[key].sum()) for each in found) for key in ("walks", "strides")),
        ", ".join(f"{each['paths'].mean():.1%}" for each in found),
        f"{np.mean([each['span'] for each in found]):.1f}",
        f"{np.mean(seconds):.0f}",
        f"{1000 * np.median([each['seconds'] for each in found]):.0f}",
    ]


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=Path, default=Path("runs/gait-benchmark"))
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--data")
    args = parser.parse_args()
    args.runs.mkdir(parents=True, exist_ok=True)
    header = [f"Errors in {PEOPLE} walks", f"In {3 * PEOPLE} strides", "In single paths"]
    header += ["Frames that a path spans", "Seconds to train", "ms a walk"]
    print_table(["Model", *header], (row(args.runs, name, args.split) for name in MODELS))


if __name__ == "__main__":
    main()
