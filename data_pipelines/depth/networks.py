"""Running the two small networks that find people.

`python -m data_pipelines.synthetic.rooms.fitting` fits both, on synthetic rooms alone.
"""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.quiet import open_interpreter


class Network(threading.local):
    """A LiteRT model in the package, with one input and one output. Each thread loads its own.

    Attributes:
        file: Where it is.
        batch: How many examples it takes at a time.
    """

    def __init__(self, name: str, batch: int) -> None:
        self.file = Path(__file__).with_name("assets") / f"{name}.tflite"
        self.batch = batch
        self._interpreter: Any = None

    def __call__(self, examples: np.ndarray) -> np.ndarray:
        """The outputs for one or more float32 examples, as (examples, values)."""
        interpreter = self._interpreter = self._interpreter or open_interpreter(self.file)
        source = interpreter.get_input_details()[0]["index"]
        result = interpreter.get_output_details()[0]["index"]
        outputs = []
        for start in range(0, len(examples), self.batch):
            part = examples[start : start + self.batch]
            interpreter.tensor(source)()[: len(part)] = part
            interpreter.invoke()
            outputs.append(interpreter.get_tensor(result)[: len(part)])
        return np.concatenate(outputs)
