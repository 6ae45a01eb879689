"""The ResNet recipes' speed beside the same networks in eager PyTorch, at 128×64.

    python -m benchmarks.video_speed [embedding] [training] [--data DATA]

PyTorch is given ready-made tensors throughout. Our times include normalising the frames and
drawing the pose maps.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import keras_reid  # noqa: F401 (it configures TensorFlow, so it comes first)

# isort: split
import numpy as np
import tensorflow as tf
import torch

from benchmarks.harness import best_time, data_folder, print_table
from benchmarks.torch_network import TorchCoAttention
from data_pipelines.batches import TrainingBatches
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.preparation import collate
from keras_reid.models.factory import build_model
from keras_reid.recipes.recipe import Recipe, load_recipe
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.training.optimizer import make_optimizer

HEIGHT, WIDTH = 128, 64
CLIP_FRAMES = 100
STEP_WINDOWS = 4

Row = tuple[str, str, str, str, str]


def _recipe(name: str) -> Recipe:
    return load_recipe(name, {"input.height": HEIGHT, "input.width": WIDTH})


def _ward() -> Path:
    return data_folder() / "ward" / "fold0.csv"


def _row(work: str, ours: float, peer: str, theirs: float, target: int) -> Row:
    return work, f"{ours:.3g} s", f"{theirs:.3g} s, {peer}", f"{theirs / ours:.2f}×", f"{target}×"


def _torch_step(network: torch.nn.Module, images: object, adam: bool) -> Callable[[], None]:
    weights = list(network.parameters())
    optimizer = torch.optim.AdamW(weights, 1e-5) if adam else torch.optim.SGD(weights, 1e-5, 0.9)

    def step() -> None:
        optimizer.zero_grad()
        logits = network(images)
        torch.nn.functional.cross_entropy(logits, torch.arange(len(logits))).backward()
        torch.nn.utils.clip_grad_norm_(weights, 5.0)
        optimizer.step()

    return step


@torch.inference_mode()
def embedding() -> Iterator[Row]:
    """A clip of 100 frames through `video-paper`."""
    recipe = _recipe("video-paper")
    model = build_model(recipe, 2)
    embedder = KerasEmbedder.from_model(model, recipe, ())
    prepared, windows = recipe.input.example(CLIP_FRAMES), recipe.input.windows
    network = TorchCoAttention(model.settings, windows.length).eval()
    snippet = network.images(1, HEIGHT, WIDTH)
    ours = best_time(lambda: embedder.embed_prepared(prepared), 2)
    theirs = windows.count(CLIP_FRAMES) * best_time(lambda: network(snippet), 10)
    yield _row("Embed 100 frames, `video-paper`", ours, "snippet by snippet", theirs, 4)


def training() -> Iterator[Row]:
    """One step of each recipe, and the input pipeline that feeds it."""
    for name in ("video-paper", "video-resnet"):
        recipe = _recipe(name)
        model, length = build_model(recipe, STEP_WINDOWS), recipe.input.windows.length
        model.compile(make_optimizer(recipe.train), recipe.train.clip_norm)
        model.optimizer.build(model.trainable_weights)
        batch = collate([recipe.input.example(length)] * STEP_WINDOWS)
        batch["label"] = np.arange(STEP_WINDOWS, dtype=np.int32) // 2
        step = tf.function(model.train_step, autograph=False)
        ours = best_time(lambda step=step, batch=batch: step(batch)["loss"].numpy(), 3)

        network = TorchCoAttention(model.settings, length).train(model.settings.batch_statistics)
        images = network.images(STEP_WINDOWS, HEIGHT, WIDTH)
        theirs = best_time(_torch_step(network, images, recipe.train.optimizer == "adamw"), 3)
        work = f"Training step of {STEP_WINDOWS * length} frames, `{name}`"
        yield _row(work, ours, "the same network", theirs, 1)

        tracklets, cache = open_dataset(_ward()).train[:8], ClipCache(recipe.input)
        cache.fill(tracklets)
        stream = TrainingBatches(tracklets, cache, recipe.augment, STEP_WINDOWS).dataset(0, 50)
        feeding = best_time(lambda stream=stream: sum(1 for _ in stream), 2) / 50
        yield _row(f"Make its batch, warm cache, `{name}`", feeding, "our training step", ours, 5)


PARTS = {"embedding": embedding, "training": training}


def main() -> None:
    """Prints one table with the parts that were asked for, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--data")
    rows = (row for part in parser.parse_args().parts or PARTS for row in PARTS[part]())
    print_table(["Work", "Ours", "Peer", "Speed-up", "Target"], rows)


if __name__ == "__main__":
    main()
