"""Running the two small networks that find people.

`python -m data_pipelines.synthetic.rooms.fitting` fits both, on synthetic rooms alone.
"""

from pathlib import Path

import numpy as np

from data_pipelines.lite import Interpreters


class Network(Interpreters):
    """A LiteRT model in the package, with one input and one output.

    Attributes:
        batch: How many examples it takes at a time.
    """

    def __init__(self, name: str, batch: int) -> None:
        super().__init__(Path(__file__).with_name("assets") / f"{name}.tflite")
        self.batch = batch

    def __call__(self, examples: np.ndarray) -> np.ndarray:
        """The outputs for one or more float32 examples, as (examples, values)."""
        starts = range(0, len(examples), self.batch)
        return np.concatenate([self.invoke(examples[x : x + self.batch]) for x in starts])
