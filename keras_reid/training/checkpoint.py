"""Saving and restoring variables, whole or not at all."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.storage import atomic_path, private_folder

Checkpoint = dict[str, np.ndarray]
"""Variables under their index, and a few named numbers. Empty if nothing was saved yet."""


def snapshot(variables: Sequence[keras.Variable], **numbers: float) -> Checkpoint:
    """Copies the variables' values."""
    values = {str(index): variable.numpy() for index, variable in enumerate(variables)}
    return values | {name: np.asarray(number) for name, number in numbers.items()}


def restore(variables: Sequence[keras.Variable], checkpoint: Checkpoint) -> None:
    """Sets the variables from a `snapshot` of them."""
    for index, variable in enumerate(variables):
        variable.assign(checkpoint[str(index)])


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Replaces the file at `path` atomically."""
    private_folder(path.parent)
    with atomic_path(path) as draft:
        np.savez(draft, allow_pickle=False, **checkpoint)


def read_checkpoint(path: Path) -> Checkpoint:
    """What `write_checkpoint` wrote, if anything."""
    if not path.exists():
        return {}
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except ValueError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{path} is damaged. Restore it, or train again elsewhere.") from None
