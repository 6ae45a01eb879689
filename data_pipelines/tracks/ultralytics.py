"""The folder of labels that Ultralytics writes with `save_txt`, which has a file for each frame."""

from collections.abc import Iterator
from pathlib import Path

from data_pipelines.errors import InputError
from data_pipelines.faults import some
from data_pipelines.frames import files_in
from data_pipelines.tables import read_text
from data_pipelines.tracks.sightings import Sighting, Sightings, number

_LENGTHS = (5, 5 + 17 * 2, 5 + 17 * 3)
"""A class and a box, then any keypoints. A confidence, an id or both may follow."""


def read_labels(folder: Path, sources: list[Path], size: tuple[int, int]) -> Sightings:
    """The boxes in a scene, given as its pictures or its one video, of this height and width."""
    # A file is named after its picture, or after the video and the frame's number from 1.
    files = files_in(folder, lambda file: file.suffix == ".txt")
    pictures = {source.stem: place for place, source in enumerate(sources, start=1)}
    placed = [(pictures[file.stem], file) for file in files if file.stem in pictures]
    numbered = placed or _of_video(folder, files, sources)
    rows = [row for frame, file in numbered for row in _read(file, frame, *size)]
    return Sightings(rows, person=0, is_placed=bool(placed))


def _of_video(folder: Path, files: list[Path], sources: list[Path]) -> list[tuple[int, Path]]:
    videos: dict[str, list[tuple[int, Path]]] = {}
    for file in files:
        video, _, frame = file.stem.rpartition("_")
        if frame.isdecimal():
            videos.setdefault(video, []).append((int(frame), file))
    if len(sources) == 1 and sources[0].stem in videos:
        return videos[sources[0].stem]
    if len(videos) == 1:  # The video has been renamed, or saved as frames.
        return videos.popitem()[1]
    found = some([file.name for file in files]) or "no .txt files"
    raise InputError(
        f"{folder} holds no labels of this scene, but {found}. Give the folder 'labels' that "
        "Ultralytics wrote for it, or a file of MOT text."
    )


def _read(file: Path, frame: int, height: int, width: int) -> Iterator[Sighting]:
    for line, text in enumerate(read_text(file).splitlines(), start=1):
        if not (values := [*map(number, text.split())]):
            continue
        extras = [len(values) - length for length in _LENGTHS if 0 <= len(values) - length <= 2]
        if not (extras and values[0].is_integer() and all(-1 < each < 2 for each in values[1:5])):
            raise InputError(
                f"{file}, line {line}: expected a class, a box as shares of the picture, and an "
                "id. Track with a model that detects boxes or poses, not masks or turned boxes."
            )
        across, down, wide, high = values[1:5]
        box = ((across - wide / 2) * width, (down - high / 2) * height, wide * width, high * height)
        has_id = extras[0] and values[-1].is_integer() and values[-1] >= 1  # Else a confidence.
        yield Sighting(line, frame, int(values[-1]) if has_id else None, box, int(values[0]))
