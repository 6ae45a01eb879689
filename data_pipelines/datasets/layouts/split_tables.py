"""The MATLAB tables in which public sets publish their splits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_pipelines.datasets.layouts.base import require
from data_pipelines.errors import InputError


def read_matrix(path: Path, name: str) -> np.ndarray:
    """One matrix of whole numbers from a `.mat` file."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    require(path)
    try:
        return loadmat(path, variable_names=[name])[name].astype(np.int64)
    except MatReadError, KeyError, ValueError, IndexError, OSError, NotImplementedError:
        raise InputError(f"{path} is damaged, or holds no '{name}'. Download it again.") from None


def read_halves(path: Path, people: Sequence[str], fold: int) -> tuple[list[str], list[str]]:
    """The training and the test people, from the table of iLIDS-VID or PRID2011.

    Each row orders the people by their positions in `people`, from 1. These are not the numbers
    in the folders' names, which have gaps. The first half trains, as in the co-attention paper.
    """
    order = read_matrix(path, "ls_set")[fold]
    if len(order) != len(people):
        raise InputError(
            f"{path} divides {len(order)} people, but {len(people)} were found, so its positions "
            "would name the wrong ones. Unpack the whole data set again."
        )
    names = [people[position - 1] for position in order]
    return sorted(names[: len(names) // 2]), sorted(names[len(names) // 2 :])
