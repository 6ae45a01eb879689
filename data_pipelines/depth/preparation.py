"""From depth files to one person's upright, centred points."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from data_pipelines.depth.centring import floor_height, smooth_path, trunk_position
from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.points import thin
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.depth.reading.sidecars import depth_sources
from data_pipelines.limits import check_point_count
from data_pipelines.preparation import ArraySpec, Preparation, Prepared
from data_pipelines.records import Clip

_FORECAST_FRAMES = 100  # After this many, a clip's size is forecast so as to refuse it early.


class DepthPreparation(Preparation):
    """Turns a depth clip into the sparse points of the person in it.

    `points` has the rows (frame, x, y, z), sorted by frame, and no frame is empty. Lengths are
    in millimetres: x to the camera's right, y up from the floor, and z away from the camera,
    with x and z centred on the person's smoothed path.

    Attributes:
        spacing: A frame keeps one of its points in each cube of this side, in metres.
    """

    kind: Literal["depth"] = "depth"
    spacing: float = Field(0.01, ge=0.005, le=0.2)

    @property
    def arrays(self) -> dict[str, ArraySpec]:
        return {"points": ArraySpec((4,), "int16")}

    def prepare(self, clip: Clip) -> Prepared:
        times, frames, total = [], [], 0
        with open_recording(clip) as recording:
            extraction = Extraction(recording)
            for time, body in extraction:
                times.append(time)
                frames.append(thin(body, self.spacing))
                total += frames[-1].shape[1]
                if len(frames) >= _FORECAST_FRAMES:
                    share = bisect_left(extraction.times, time + 1) / len(extraction.times)
                    check_point_count(clip, round(total / share))
        return self.assemble(times, frames, extraction.scene.floor.seen)

    def assemble(
        self, times: Sequence[int], frames: Sequence[np.ndarray], is_floor_seen: bool
    ) -> Prepared:
        """The clip of one person's upright points at some `times`, thinned to `spacing`."""
        path = smooth_path(np.array(times), np.array([trunk_position(f) for f in frames]))
        floor = 0.0 if is_floor_seen else floor_height(frames)
        return pack_points(frames, np.insert(path, 1, floor, axis=1))

    def example(self, frames: int) -> Prepared:
        angle, height = np.meshgrid(np.linspace(0, np.pi, 24), np.linspace(0, 1.7, 68))
        column = np.stack([0.2 * np.cos(angle), height, -0.12 * np.sin(angle)]).reshape(3, -1)
        sway = 0.03 * np.sin(np.arange(frames) / 4)
        return pack_points([thin(column, self.spacing)] * frames, np.outer(sway, [1, 0, 0]))

    def sources(self, clip: Clip) -> list[str]:
        return [str(file) for file in depth_sources(clip)]

    def frame_count(self, prepared: Prepared) -> int:
        return int(prepared["points"][-1, 0]) + 1

    def cut(self, prepared: Prepared, start: int, stop: int) -> Prepared:
        # Unlike `np.searchsorted`, this does not copy the column of a memory-mapped clip.
        frame = np.asarray(prepared["points"])[:, 0]
        first, last = (bisect_left(frame, int(bound)) for bound in (start, stop))
        points = prepared["points"][first:last]
        if start:  # Training often loads all but the end of a long clip, which needs no copy.
            points = np.array(points)
            points[:, 0] -= int(start)
        return {"points": points}


def pack_points(frames: Sequence[np.ndarray], origins: np.ndarray) -> Prepared:
    """The rows of all frames, each measured from its own origin."""
    ends = np.cumsum([frame.shape[1] for frame in frames])
    rows = np.empty((ends[-1], 4), np.int16)
    for index, part in enumerate(np.split(rows, ends[:-1])):
        part[:, 0] = index
        part[:, 1:] = np.rint((frames[index] - origins[index][:, None]) * 1000).T
    return {"points": rows}
