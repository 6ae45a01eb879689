"""What a layout must supply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from natsort import natsorted

from data_pipelines.datasets.protocol import Protocol
from data_pipelines.errors import InputError
from data_pipelines.faults import some
from data_pipelines.frames import entries
from data_pipelines.records import Tracklet


class Layout(ABC):
    """One way of arranging labelled clips. A new one is a subclass, listed in `detection`.

    Attributes:
        protocol: The layout's name and its rules for scoring.
        folds: How many official splits it has.
        root: The file or folder that is read.
        faults: What `tracklets` had to leave out, so that all of it can be told at once.
        skipped: The files that `tracklets` passed over, though they might have been footage.
        takes_unlabelled: Whether a clip that names its camera may leave out its person.
    """

    protocol: ClassVar[Protocol]
    folds: ClassVar[int] = 1

    def __init__(self, root: Path) -> None:
        self.root = root
        self.faults: list[str] = []
        self.skipped: list[Path] = []
        self.takes_unlabelled = False

    @abstractmethod
    def is_present(self) -> bool:
        """Whether `root` is arranged in this way."""

    @abstractmethod
    def read(self, fold: int) -> Iterator[Tracklet]:
        """Yields every clip, with its split in `fold` if the layout has splits."""

    def tracklets(self, fold: int = 0) -> list[Tracklet]:
        """The result of `read`, which is never empty without a fault that says why."""
        if not 0 <= fold < self.folds:
            folds = f"folds 0 to {self.folds - 1}" if self.folds > 1 else "only fold 0"
            raise InputError(f"{self.root} has {folds} (received {fold}).")
        self.faults, self.skipped = [], []
        tracklets = list(self.read(fold))
        if not tracklets and not self.faults:
            raise InputError(
                f"{self.root} holds no clips. Give a CSV manifest with the columns path,person, "
                "a folder of person/[camera/]clip, or a public set as it unpacks."
                + "".join(f" {caution}" for caution in self.cautions())
            )
        return tracklets

    def cautions(self) -> Iterator[str]:
        """Names what was skipped."""
        if names := [str(path.relative_to(self.root)) for path in self.skipped]:
            yield f"Skipped, as neither a clip nor a clip's frame: {some(names, shown=20)}."


def listing(folder: Path) -> list[Path]:
    """A folder's `entries`, in natural order."""
    return natsorted(entries(folder), key=lambda path: path.name)


def subfolders(folder: Path) -> list[Path]:
    """A folder's visible folders, in natural order."""
    return [path for path in listing(folder) if path.is_dir()]


def folder_with(root: Path, content: str, wrappers: Sequence[str] = ()) -> Path | None:
    """Whichever holds `content`: `root`, or a folder in it that an archive unpacks to."""
    candidates = (root, *(root / name for name in wrappers))
    return next((folder for folder in candidates if (folder / content).exists()), None)


def require(path: Path) -> Path:
    """Returns `path`, a part of a public set without which it cannot be read."""
    if not path.exists():
        raise InputError(f"{path} is missing. Unpack every part of the data set in one folder.")
    return path
