"""The ready model and the detector beside the same networks in float32.

    pip install '.[bench]'
    python -m benchmarks.ready_speed

Every runtime has all the cores. The peers are given ready-made tensors, at a fixed shape.
"""

import io
import os
from collections.abc import Callable, Iterator
from functools import partial

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import torch

from benchmarks.harness import Goal, best_time, print_goals
from benchmarks.torch_twins import CROP, TorchDetr, TorchReady
from keras_reid import open_model
from keras_reid.detection.detector import find_people

REPEATS = 10
PICTURE = 384, 512


def _goal(work: str, ours: Callable[[], object], twin: torch.nn.Module, *shape: int) -> Goal:
    times, inputs, file = [best_time(ours, REPEATS)], torch.randn(shape), io.BytesIO()
    with torch.inference_mode():
        times.append(best_time(partial(twin, inputs), REPEATS))
    torch.onnx.export(twin, (inputs,), file, input_names=["inputs"], dynamo=False)
    session = onnxruntime.InferenceSession(file.getvalue(), providers=["CPUExecutionProvider"])
    times.append(best_time(partial(session.run, None, {"inputs": inputs.numpy()}), REPEATS))
    lead = min(times[1:]) / times[0]
    result = "{:.0f} ms; PyTorch {:.0f}, ONNX Runtime {:.0f}".format(*1000 * np.array(times))
    return Goal(work, "2× the faster peer in float32", f"{lead:.1f}×: {result}", lead >= 2)


def goals() -> Iterator[Goal]:
    """The ready colour model on its smallest and largest input, and the detector."""
    model, twin = open_model("video"), TorchReady()
    for work, frames, read in (("a photo and its mirror", 1, 2), ("a clip's 16 frames", 100, 16)):
        embed = partial(model.embed_prepared, model.card.preparation.example(frames))
        yield _goal(f"The ready model `video`, {work}", embed, twin, read, 3, *CROP)
    picture = np.random.default_rng(0).integers(256, size=(*PICTURE, 3), dtype=np.uint8)
    yield _goal(
        "The detector at 512×384", partial(find_people, picture), TorchDetr(), 1, 3, *PICTURE
    )


if __name__ == "__main__":
    print_goals(goals())
