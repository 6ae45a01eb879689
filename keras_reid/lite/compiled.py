"""Our own networks on LiteRT."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from data_pipelines.lite import Interpreters
from data_pipelines.parallel import CORES
from keras_reid.lite.files import kept_file


def thread_budget() -> int:
    """Every core, or `OMP_NUM_THREADS` of them, which Ray sets for each task."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked) or CORES, CORES) if asked.isdecimal() else CORES


class Compiled(Interpreters):
    """A network that is compiled on first use, as `kept_file` describes."""

    def __init__(
        self, name: str, compiler: Sequence[str], weights: Sequence[str], threads: int = 1
    ) -> None:
        super().__init__(kept_file(name, "tflite", compiler, weights), threads)

    def __call__(self, step: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return self.run(step, inputs)
