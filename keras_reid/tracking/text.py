"""MOT text: a tracker's boxes on the way out, and a detector's on the way in."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import numpy as np

from data_pipelines.contents import frame_size
from data_pipelines.outputs import Output
from data_pipelines.records import Clip, Track
from data_pipelines.tracks.text import read_sightings

TRACKS = Output("file of our tracks", mark=rb"\A\d+,\d+(,-?\d+\.\d){4},1\.000000,-1,-1,-1\n")
"""MOT text has no room for a comment, so its mark is the way in which the numbers are written."""


def write_tracks(file: TextIO, tracks: Iterable[Track]) -> int:
    """Writes one track after another, with frames from 1, and returns how many there were."""
    count = 0
    for track in tracks:
        count += 1
        for frame, box in zip(track.frames, track.boxes, strict=True):
            sides = ",".join(f"{side:.1f}" for side in box)
            file.write(f"{frame + 1},{track.number},{sides},1.000000,-1,-1,-1\n")
    return count


def read_detections(path: Path, scene: Clip) -> dict[int, np.ndarray]:
    """Each frame's rows of a `det.txt`, as a `Detector` gives them.

    Detectors score on scales of their own, so every row that the user kept counts as sure.
    """
    sightings, frames = read_sightings(path, lambda: frame_size(scene)), defaultdict(list)
    first = min(sightings.first_frame, *(row.frame for row in sightings.rows))
    for row in sightings.rows:
        if min(row.box[2:]) > 0:
            frames[row.frame - first].append((*row.box, 1.0))
    return {frame: np.array(rows) for frame, rows in frames.items()}
