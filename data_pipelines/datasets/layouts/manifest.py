"""A CSV file with a row for each clip."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from data_pipelines.datasets.layouts.base import Layout
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.errors import InputError
from data_pipelines.mot import ANY_CLASS, read_tracks
from data_pipelines.records import UNLABELLED, Clip, Split, Track, Tracklet, label, person_name
from data_pipelines.tables import read_table

logger = logging.getLogger(__name__)

COLUMNS = (
    "path",
    "person",
    "camera",
    "split",
    "tracks",
    "track",
    "first_frame",
    "member",
    "sensor",
)
SPLITS: dict[str, Split] = {name: name for name in get_args(Split)} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
_FORMULA_ERRORS = frozenset({"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!"})


class Manifest(Layout):
    """Has a path, a person or a camera, and any others of `COLUMNS`. Every cell is text."""

    protocol = Protocol("manifest")

    def __init__(self, root: Path) -> None:
        super().__init__(root / "manifest.csv" if root.is_dir() else root)
        self._tracks: dict[tuple[Clip, Path, str], dict[str, Track] | InputError] = {}

    def is_present(self) -> bool:
        return self.root.is_file()

    def read(self, fold: int) -> Iterator[Tracklet]:
        rows = read_table(self.root, _is_header)
        if not (header := next(rows, None)):
            raise InputError(
                f"{self.root} has no header. A manifest begins with the column names "
                "path,person and optionally camera,split."
            )
        names = self._column_names(header.cells)
        if "person" not in names and not self.takes_unlabelled:
            raise InputError(f"{self.root} has no column 'person', and names are needed. Add it.")
        for line, cells in rows:
            if cells == header.cells:  # Manifests that were joined end to end.
                continue
            try:
                if any(cells[len(names) :]):
                    raise InputError("more cells than columns. Quote any that holds a comma.")
                yield self._tracklet(dict(zip(names, cells, strict=False)))
            except InputError as error:
                self.faults.append(f"line {line}: {error}")

    def _column_names(self, cells: list[str]) -> list[str]:
        names = [cell.casefold() for cell in cells]
        if twice := [name for name in COLUMNS if names.count(name) > 1]:
            raise InputError(f"{self.root} has two columns called '{twice[0]}'. Keep one.")
        if unknown := [name for name in names if name and name not in COLUMNS]:
            logger.warning(
                "%s: ignoring the columns %s. Those in use are %s.",
                self.root,
                ", ".join(unknown),
                ", ".join(COLUMNS),
            )
        return names

    def _tracklet(self, row: dict[str, str]) -> Tracklet:
        camera = label(row.get("camera", "")) or None
        for name in ("path",) if self.takes_unlabelled and camera else ("path", "person"):
            if not row.get(name):
                raise InputError(f"'{name}' is empty. Fill it in, or delete the row.")
        for name in ("person", "camera"):
            if row.get(name) in _FORMULA_ERRORS:
                raise InputError(f"'{name}' is {row[name]}, a formula's error. Fix the formula.")
        split = row.get("split", "").casefold()
        if split and split not in SPLITS:
            raise InputError(
                f"the split must be one of {', '.join(get_args(Split))} (received '{split}')."
            )
        clip = Clip(
            self._locate(row["path"]),
            member=row.get("member") or None,
            sensor=row.get("sensor") or None,
        )
        clip = replace(clip, track=self._track(clip, row))
        if not row.get("person") and SPLITS.get(split) not in (None, "train"):
            raise InputError(f"'person' is empty in the split '{split}'. Fill it in.")
        person = person_name(row["person"]) if row.get("person") else UNLABELLED
        return Tracklet(clip, person, camera, SPLITS.get(split))

    def _track(self, scene: Clip, row: dict[str, str]) -> Track | None:
        file, number, first = (row.get(name, "") for name in ("tracks", "track", "first_frame"))
        if not file and not number:
            return None
        if not file or not number:
            raise InputError("a whole video needs both 'tracks', a MOT file, and 'track', an id.")
        if not re.fullmatch(r"(\d{1,9}(\.0)?)?", first):
            raise InputError(f"'first_frame' must be a whole number (received '{first}').")
        path = self._locate(file)
        key = scene, path, first
        if key not in self._tracks:
            try:
                # A row says that its track is a person, whatever the tracker took them for.
                found = read_tracks(path, scene, int(float(first)) if first else None, ANY_CLASS)
                self._tracks[key] = {str(track.number): track for track in found}
            except InputError as error:
                self._tracks[key] = error
        if isinstance(tracks := self._tracks[key], InputError):
            raise tracks
        # A column of whole numbers with gaps is saved as 7.0 by data frames.
        if not (track := tracks.get(number.removesuffix(".0"))):
            raise InputError(f"{path} has no track {number}. Give an id from its second column.")
        return track

    def _locate(self, cell: str) -> Path:
        path = self.root.parent / cell.replace("\\", "/")
        try:
            path.exists()  # Whether it does is told later, but here the system may refuse to say.
        except OSError as error:
            raise InputError(
                f"{cell!r:.80} cannot be reached: {error.strerror}. Correct it."
            ) from None
        return path


def _is_header(cells: list[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    return "path" in names and bool(names & {"person", "camera"})
