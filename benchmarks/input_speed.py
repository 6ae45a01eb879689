"""Whether tf.data keeps ahead of the training step, with oneDNN on and off."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import data_folder, print_table

CASES = [
    ("depth", "utd-mhad/identity.csv", "1", 40),
    ("depth", "utd-mhad/identity.csv", "0", 40),
    ("depth-paper", "utd-mhad/identity.csv", "1", 3),
    ("depth-paper", "utd-mhad/identity.csv", "0", 3),
    ("video-resnet", "ward/fold0.csv", "1", 5),
]
"""The recipe, its data, TF_ENABLE_ONEDNN_OPTS, and how many steps to time."""


def _mean_ms(work: Callable[[], object], times: int) -> float:
    work()
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times * 1e3


def _measure(name: str, data: Path, onednn: str, steps: int) -> list[str]:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = onednn  # Read once, when TensorFlow is imported.
    import tensorflow as tf

    from data_pipelines.batches import TrainingBatches
    from data_pipelines.cache import ClipCache
    from data_pipelines.datasets.dataset import open_dataset
    from keras_reid import load_recipe
    from keras_reid.models.factory import build_model

    recipe = load_recipe(name)
    train, cache = open_dataset(data).train, ClipCache(recipe.input)
    cache.fill(train)
    batches = TrainingBatches(train, cache, recipe.augment, recipe.train.batch_size)
    model = build_model(recipe, len(batches.people))
    model.compile("adamw", recipe.train.clip_norm)

    stream = iter(batches.dataset(0, 8 * steps + 2))
    batch = next(stream)
    feeding = _mean_ms(stream.get_next, 8 * steps)
    train_step = tf.function(model.train_step, autograph=False)
    stepping = _mean_ms(lambda: train_step(batch), steps)
    figures = f"{stepping:.0f}", f"{feeding:.1f}", f"{stepping / feeding:.1f}×"
    return [f"`{name}`", "on" if onednn == "1" else "off", *figures]


def _rows() -> Iterator[list[str]]:
    for name, data, onednn, steps in CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield process.submit(_measure, name, data_folder() / data, onednn, steps).result()


if __name__ == "__main__":
    print_table(["Recipe", "oneDNN", "Step, ms", "Input, ms a batch", "Input is ahead by"], _rows())
