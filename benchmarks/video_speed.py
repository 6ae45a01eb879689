"""The ResNet recipes' speed beside the same networks in eager PyTorch, at 128×64.

    pip install '.[bench]'
    python -m benchmarks.video_speed

PyTorch is given ready-made tensors throughout. Our times include normalising the frames and
drawing the pose maps.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from keras_reid import Run, load_recipe, open_model  # It configures TensorFlow, so it comes first.

# isort: split
import numpy as np
import tensorflow as tf
import torch

from benchmarks.harness import Goal, best_time, print_goals, print_table
from benchmarks.samples import untrained_run
from benchmarks.torch_network import TorchCoAttention
from data_pipelines.preparation import collate
from keras_reid.models.factory import build_model, model_settings
from keras_reid.training.optimizer import make_optimizer

HEIGHT, WIDTH = 128, 64
CLIP_FRAMES = 100
STEP_WINDOWS = 4


def _torch_step(network: torch.nn.Module, images: object) -> Callable[[], None]:
    weights = [each for each in network.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(weights, 1e-5)

    def step() -> None:
        optimizer.zero_grad()
        logits = network(images)
        torch.nn.functional.cross_entropy(logits, torch.arange(len(logits))).backward()
        torch.nn.utils.clip_grad_norm_(weights, 5.0)
        optimizer.step()

    return step


@torch.inference_mode()
def goals() -> Iterator[Goal]:
    """A long clip through a run of `video-paper`, whose guide stream computes in 8 bits."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(untrained_run("video-paper", Path(scratch)))
        model, recipe = open_model(run.path), run.recipe
    prepared, windows = recipe.input.example(CLIP_FRAMES), recipe.input.windows
    ours = best_time(lambda: model.embed_prepared(prepared), 3)
    network = TorchCoAttention(model_settings(recipe), windows.length).eval()
    snippet = network.images(1, HEIGHT, WIDTH)
    theirs = windows.count(CLIP_FRAMES) * best_time(lambda: network(snippet), 10)
    work = f"`video-paper` embedding, {CLIP_FRAMES} frames at {HEIGHT}×{WIDTH}"
    result = f"{theirs / ours:.1f}×: {ours:.2f} s against {theirs:.2f} s"
    yield Goal(work, "4× PyTorch snippet by snippet", result, theirs >= 4 * ours)


def _training(name: str) -> list[str]:
    recipe = load_recipe(name)
    model, length = build_model(recipe, STEP_WINDOWS), recipe.input.windows.length
    model.compile(make_optimizer(recipe.train), recipe.train.clip_norm)
    model.optimizer.build(model.trainable_weights)
    batch = collate([recipe.input.example(length)] * STEP_WINDOWS)
    batch["label"] = np.arange(STEP_WINDOWS, dtype=np.int32) // 2
    step = tf.function(model.train_step, autograph=False)
    ours = best_time(lambda: step(batch)["loss"].numpy(), 3)

    network = TorchCoAttention(model.settings, length).train(model.settings.batch_statistics)
    images = network.images(STEP_WINDOWS, HEIGHT, WIDTH)
    theirs = best_time(_torch_step(network, images), 3)
    return [f"`{name}`", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}×"]


if __name__ == "__main__":
    print_goals(goals())
    header = [f"A training step of {STEP_WINDOWS} windows", "Seconds", "PyTorch", "Speed-up"]
    print_table(header, map(_training, ("video-paper", "video-resnet")))
