"""The skeleton baselines on PAVIS, beside the figures in Haque et al. (2016), tables 2 and 3.

Walking1 trains and Walking2 tests, closed-set over 79 people with about five frames a walk.
"""

import csv
import os
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import h5py
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from benchmarks.harness import data_folder, print_table
from data_pipelines.skeleton.measurements import JOINTS, measure
from keras_reid.evaluation.runs import evaluate_run
from keras_reid.training.pipeline import train_model

PUBLISHED = {
    ("skeleton-nearest", "single"): "28.6 (89.9)",
    ("skeleton-svm", "single"): "35.7 (92.8)",
    ("skeleton-lstm", "multi"): "14.5 (64.0)",
}


def convert(source: Path, folder: Path) -> Path:
    """Writes each walk of the MATLAB files as a skeleton clip, and returns their manifest."""
    rows = [("path", "person", "split")]
    for walk, split in (("walking1", "train"), ("walking2", "test")):
        with (
            h5py.File(source / f"joint_pos_{walk}.mat") as poses,
            h5py.File(source / f"floor_{walk}.mat") as planes,
        ):
            cells = zip(poses["joint_pos"][0], planes["floor"][0], strict=True)
            for person, (pose_cell, plane_cell) in enumerate(cells):
                frames = [poses[frame] for frame in poses[pose_cell][:, 0]]
                joints = np.array(
                    [[frame[name][()].ravel() for name in JOINTS] for frame in frames]
                )
                floor = np.array([planes[frame][:, 0] for frame in planes[plane_cell][:, 0]])
                floor[:, 3] /= 100
                np.savez(folder / f"{walk}-{person}.npz", joints=joints / 100, floor=floor)
                rows.append((f"{walk}-{person}.npz", f"{person:02d}", split))
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return folder / "manifest.csv"


def _rows(manifest: Path) -> Iterator[tuple[str, ...]]:
    for recipe in ("skeleton-nearest", "skeleton-svm", "skeleton-lstm"):
        run = train_model(recipe, manifest, manifest.parent / recipe, test=False)
        for shot in ("multi",) if recipe == "skeleton-lstm" else ("single", "multi"):
            metrics = evaluate_run(run, single_shot=shot == "single").metrics()
            low, high = metrics["rank1_interval"]
            yield (
                recipe,
                shot,
                f"{100 * metrics['rank1']:.1f} ({100 * metrics['nauc']:.1f})",
                f"{100 * low:.1f}–{100 * high:.1f}",
                f"{metrics['errors']} of {metrics['queries']}",
                PUBLISHED.get((recipe, shot), ""),
            )


def _walk(folder: Path, walk: str) -> tuple[np.ndarray, np.ndarray]:
    """Every frame's measurements and person."""
    files = sorted(folder.glob(f"{walk}-*.npz"))
    clips = [measure(**np.load(file)) for file in files]
    return np.vstack(clips), np.repeat(range(len(clips)), list(map(len, clips)))


def _references(folder: Path) -> Iterator[tuple[str, ...]]:
    """The same measurements under scikit-learn's defaults, trained on every frame of Walking1."""
    train, (frames, people) = _walk(folder, "walking1"), _walk(folder, "walking2")
    for name, classifier in {
        "nearest neighbour": KNeighborsClassifier(1),
        "linear SVM, Crammer and Singer": LinearSVC(
            multi_class="crammer_singer", max_iter=10**5, random_state=0
        ),
        "linear SVM, one against one": SVC(kernel="linear"),
        "RBF SVM": SVC(),
        "linear discriminant": LinearDiscriminantAnalysis(),
    }.items():
        wrong = make_pipeline(StandardScaler(), classifier).fit(*train).predict(frames) != people
        errors = f"{wrong.sum()} of {len(wrong)}"
        yield f"scikit-learn: {name}", "single", f"{100 - 100 * wrong.mean():.1f}", "", errors, ""


def main() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KERAS_REID_CACHE"] = str(Path(scratch, "cache"))
        manifest = convert(data_folder() / "pavis-skeletons", Path(scratch))
        header = ("Recipe", "Shot", "Rank-1 (nAUC)", "95% interval", "Errors", "Paper")
        print_table(header, chain(_rows(manifest), _references(Path(scratch))))


if __name__ == "__main__":
    main()
