"""Running the two small networks that find people.

`python -m data_pipelines.synthetic.rooms.fitting` fits both, on synthetic rooms alone.
"""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

_STDERR = 2
_loading = threading.Lock()
_has_loaded = threading.Event()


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
        interpreter = self._interpreter = self._interpreter or _load(self.file)
        source = interpreter.get_input_details()[0]["index"]
        result = interpreter.get_output_details()[0]["index"]
        outputs = []
        for start in range(0, len(examples), self.batch):
            part = examples[start : start + self.batch]
            interpreter.tensor(source)()[: len(part)] = part
            interpreter.invoke()
            outputs.append(interpreter.get_tensor(result)[: len(part)])
        return np.concatenate(outputs)


def _load(file: Path) -> Any:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=file.read_bytes(), num_threads=1)
    with _loading:
        if _has_loaded.is_set():
            interpreter.allocate_tensors()
            return interpreter
        # The first one writes a banner straight to the descriptor, and no setting stops it.
        kept = os.dup(_STDERR)
        try:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), _STDERR)
            interpreter.allocate_tensors()
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
        _has_loaded.set()
    return interpreter
