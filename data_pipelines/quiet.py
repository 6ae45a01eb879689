"""Hiding the start-up notices of TensorFlow and LiteRT, which no setting of theirs turns off."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_STDERR = 2
_muting = threading.RLock()


@contextmanager
def muted() -> Iterator[None]:
    """Drops what the process writes to standard error meanwhile. Exceptions pass as ever."""
    with _muting, Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(_STDERR), "wb") as kept:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), _STDERR)


def quieten_tensorflow() -> None:
    """Has TensorFlow start in silence, if and when it is imported."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3" and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(name: str, *_: Any) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec:
            spec.loader.exec_module = muted()(spec.loader.exec_module)
        return spec
