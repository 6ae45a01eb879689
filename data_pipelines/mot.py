"""People's tracks, from what multi-object trackers and labelling tools write."""

import logging
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from data_pipelines.contents import clip_kind, frame_size
from data_pipelines.errors import InputError
from data_pipelines.frames import scene_files
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Box, Clip, Track
from data_pipelines.tracks.numbering import places
from data_pipelines.tracks.sightings import Sighting, people
from data_pipelines.tracks.text import read_sightings
from data_pipelines.tracks.ultralytics import read_labels

logger = logging.getLogger(__name__)

ANY_CLASS = "any"


def read_tracks(
    path: Path,
    scene: Clip | None = None,
    first_frame: int | None = None,
    person_class: str | int | None = None,
) -> list[Track]:
    """Reads MOT text, a CSV file with a header, or Ultralytics' folder of labels.

    Rows that are left out are counted in a warning.

    Args:
        path: The file or the folder.
        scene: What was tracked. It decides which frames are meant, and how large they are.
        first_frame: The number that the tracks give to the scene's first frame. By default the
            format's own, or 0 if there is a frame 0, and numbered pictures keep their numbers.
        person_class: The number or the name of the class of people, or `ANY_CLASS`.

    Returns:
        The tracks, in order of their numbers.
    """
    if (path / "gt" / "gt.txt").is_file():
        path = path / "gt" / "gt.txt"
    sources = _sources(scene)
    if scene and path.is_dir():
        sightings = read_labels(path, sources, frame_size(scene))
    else:
        sightings = read_sightings(path, lambda: _size(scene))

    rows = sightings.rows

    def keep(kept: list[Sighting], fault: str) -> list[Sighting]:
        if not kept:
            raise InputError(
                f"{path} holds no tracks: every row is {fault}. Give a tracker's output for this "
                "scene."
            )
        if dropped := len(rows) - len(kept):
            total = len(sightings.rows)
            logger.warning("%s: left out %d of %d rows, each %s.", path, dropped, total, fault)
        return kept

    rows = keep([row for row in rows if min(row.box[2:]) > 0], "a box with no area")
    rows = keep([row for row in rows if row.track is not None], "a detection, not a track")
    if person_class != ANY_CLASS:
        wanted = None if person_class is None else str(person_class)
        rows = keep(
            people(sightings._replace(rows=rows), wanted, path), "of another class than people"
        )
    frames = {row.frame for row in rows}
    if first_frame is None:
        first = min(sightings.first_frame, *(row.frame for row in sightings.rows))
        index = places(frames, first, [] if sightings.is_placed else sources, path)
    else:
        index = {frame: frame - first_frame for frame in frames if frame >= first_frame}
    rows = keep([row for row in rows if row.frame in index], "of a frame that the scene lacks")
    return _gather(rows, index, path)


def _sources(scene: Clip | None) -> list[Path]:
    """The scene's files. One that cannot be read is reported when it is prepared."""
    if scene and not isinstance(scene, MemoryClip):
        with suppress(InputError):
            is_folder = scene.path.is_dir()
            return scene_files(scene, clip_kind(scene) if is_folder else "video")
    return []


def _size(scene: Clip | None) -> tuple[int, int] | None:
    with suppress(InputError):
        return frame_size(scene) if scene else None
    return None


def _gather(rows: list[Sighting], index: dict[int, int], path: Path) -> list[Track]:
    boxes: dict[int, dict[int, Box]] = defaultdict(dict)
    for row in rows:
        if boxes[row.track or 0].setdefault(index[row.frame], row.box) != row.box:
            raise InputError(
                f"{path}, line {row.line}: track {row.track} has two boxes in frame {row.frame}. "
                "Keep one of them."
            )
    return [
        Track(number, tuple(sorted(track)), tuple(box for _, box in sorted(track.items())))
        for number, track in sorted(boxes.items())
    ]
