"""Recognising how DATA is arranged."""

from pathlib import Path

from data_pipelines.datasets.layouts.base import Layout
from data_pipelines.datasets.layouts.biwi import Biwi
from data_pipelines.datasets.layouts.dpi_t import DpiT
from data_pipelines.datasets.layouts.ias_lab import IasLab
from data_pipelines.datasets.layouts.ilids_vid import IlidsVid
from data_pipelines.datasets.layouts.manifest import Manifest
from data_pipelines.datasets.layouts.market1501 import Market1501
from data_pipelines.datasets.layouts.mars import Mars
from data_pipelines.datasets.layouts.prid2011 import Prid2011
from data_pipelines.datasets.layouts.tree import Tree
from data_pipelines.errors import InputError

LAYOUTS: tuple[type[Layout], ...] = (
    Manifest,
    IlidsVid,
    Prid2011,
    Mars,
    Market1501,
    IasLab,
    Biwi,
    DpiT,
)


def detect_layout(path: Path, unlabelled: bool = False) -> Layout:
    """The first of `LAYOUTS` that is present at `path`, or else a plain tree.

    With `unlabelled`, a manifest may leave out the person wherever it gives the camera.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a CSV manifest or a folder of people.")
    root = path.absolute()
    candidates = (layout(root) for layout in LAYOUTS)
    found = next((layout for layout in candidates if layout.is_present()), Tree(root))
    found.takes_unlabelled = unlabelled
    return found
