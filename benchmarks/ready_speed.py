"""The ready model and the detector beside the same networks in float32, and a cold `identify`.

    pip install '.[bench]'
    python -m benchmarks.ready_speed

Every runtime has all the cores. The peers are given ready-made tensors, at a fixed shape.
"""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import torch

from benchmarks.harness import best_time, print_table
from benchmarks.torch_twins import CROP, TorchDetr, TorchReady
from data_pipelines.synthetic.crowd.sites import film_site
from keras_reid import Gallery, open_model
from keras_reid.detection.detector import find_people

REPEATS = 10
PICTURE = 384, 512


def _row(work: str, ours: Callable[[], object], twin: torch.nn.Module, *shape: int) -> list[str]:
    times, inputs, file = [best_time(ours, REPEATS)], torch.randn(shape), io.BytesIO()
    with torch.inference_mode():
        times.append(best_time(partial(twin, inputs), REPEATS))
    torch.onnx.export(twin, (inputs,), file, input_names=["inputs"], dynamo=False)
    session = onnxruntime.InferenceSession(file.getvalue(), providers=["CPUExecutionProvider"])
    times.append(best_time(partial(session.run, None, {"inputs": inputs.numpy()}), REPEATS))
    return [work, *(f"{1000 * each:.0f}" for each in times), f"{min(times[1:]) / times[0]:.1f}×"]


def _networks() -> Iterator[list[str]]:
    model, twin = open_model("video"), TorchReady()
    for work, frames, read in (("A photo, and its mirror", 1, 2), ("A clip's 16 frames", 100, 16)):
        embed = partial(model.embed_prepared, model.card.preparation.example(frames))
        yield _row(work, embed, twin, read, 3, *CROP)
    picture = np.random.default_rng(0).integers(256, size=(*PICTURE, 3), dtype=np.uint8)
    yield _row("DETR at 512×384", partial(find_people, picture), TorchDetr(), 1, 3, *PICTURE)


def _cold(folder: Path) -> Iterator[list[str]]:
    gallery, clip = folder / "people.db", folder / "clip.npy"
    for sighting in film_site(seed=1, people=5, cameras=1, frames=25):
        Gallery(gallery).enroll(str(sighting.person), sighting.frames)
    np.save(clip, sighting.frames)
    commands = {
        "`import tensorflow`": ["-c", "import tensorflow"],
        "`identify`, one clip": ["-m", "keras_reid", "identify", gallery, clip],
    }
    for name, words in commands.items():
        run = partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
        yield [name, f"{best_time(run, 3):.2f}"]


if __name__ == "__main__":
    print_table(["Milliseconds", "Ours", "PyTorch", "ONNX Runtime", "Of the faster"], _networks())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["From a cold start", "Seconds"], _cold(Path(scratch)))
