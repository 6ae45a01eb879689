"""Running LiteRT files, from any thread."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.quiet import muted

_announced = threading.Event()


class Interpreters:
    """A LiteRT file, with an interpreter for each thread that is using it at one time.

    Args:
        file: Is read once, on first use.
        threads: How many share one call's work.
    """

    def __init__(self, file: Path, threads: int = 1) -> None:
        self.file = file
        self._threads = threads
        self._idle: list[tuple[Any, dict[str, Any]]] = []

    def run(self, step: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Runs one of the file's signatures."""
        with self._borrowed() as (interpreter, runners):
            if step not in runners:
                runners[step] = interpreter.get_signature_runner(step)
            return runners[step](**inputs)

    def invoke(self, examples: np.ndarray, output: str | None = None) -> np.ndarray:
        """Runs a file of one input on a batch or fewer. It gives the named output, or the first."""
        with self._borrowed() as (interpreter, _):
            (source,), results = interpreter.get_input_details(), interpreter.get_output_details()
            result = next(each for each in results if output in (None, each["name"]))
            interpreter.tensor(source["index"])()[: len(examples)] = examples
            interpreter.invoke()
            return interpreter.get_tensor(result["index"])[: len(examples)]

    @contextmanager
    def _borrowed(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        try:
            loaded = self._idle.pop()
        except IndexError:
            loaded = self._load(), {}
        yield loaded
        self._idle.append(loaded)

    @cached_property
    def _content(self) -> bytes:
        return self.file.read_bytes()

    def _load(self) -> Any:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._content, num_threads=self._threads)
        with nullcontext() if _announced.is_set() else muted():  # The first announces itself.
            interpreter.allocate_tensors()
        _announced.set()
        return interpreter
