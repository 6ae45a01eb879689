"""A moving camera and a 1080p crowd, made from annotated videos that have neither.

They test the tracker's mechanics. They have no parallax, and a mosaic is not a real crowd.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import frame_rate, read_frames
from keras_reid.detection.boxes import areas, shared_areas
from keras_reid.tracking.text import write_tracks
from keras_reid.tracking.trail import as_track


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float) -> Path:
    """Encodes RGB frames as H.264."""
    first = next(frames := iter(frames))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", round(fps), {"preset": "veryfast", "crf": "20"})
        stream.height, stream.width = first.shape[:2]
        for pixels in chain([first], frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))
    return path


def handheld(video: Path, out: Path) -> None:
    """The video through a window that pans, zooms and shakes."""
    frames, fps = list(read_frames(Clip(video))), frame_rate(video)
    size, seconds = np.array(frames[0].shape[1::-1]), np.arange(len(frames))[:, None] / fps
    zoom = 1.5 + 0.15 * np.sin(seconds * 1.1)
    shake = gaussian_filter1d(np.random.default_rng(0).normal(size=(len(frames), 2)), 2, axis=0)
    place = 0.5 + 0.4 * np.sin(seconds * (1.3, 0.7)) * (1, 0.4) + 0.06 * shake / shake.std()
    offsets = -place.clip(0, 1) * (zoom - 1) * size
    maps = [np.column_stack([z * np.eye(2), x]) for z, x in zip(zoom, offsets, strict=True)]
    seen = (cv2.warpAffine(x, y, size.tolist()) for x, y in zip(frames, maps, strict=True))
    write_video(out, seen, fps)
    tracks = []
    for track in read_tracks(video.with_suffix(".txt")):
        at = np.array(track.frames)
        boxes = np.array(track.boxes) * zoom[at] + np.pad(offsets[at], ((0, 0), (0, 2)))
        is_in = shared_areas(boxes, np.array([[0, 0, *size]]))[:, 0] > areas(boxes) / 2
        for run in np.split(np.arange(len(at)), np.flatnonzero(np.diff(is_in)) + 1):
            tracks += [(at[run], boxes[run])] if is_in[run[0]] else []
    _write_truth(out, tracks)


def mosaic(video: Path, out: Path, top: int, length: int) -> None:
    """Nine stretches of `length` frames, side by side in 1920×1080, each from the row `top`."""
    frames = list(read_frames(Clip(video)))
    width = frames[0].shape[1]
    starts = np.linspace(0, len(frames) - length, 9).astype(int)

    def pictures() -> Iterator[np.ndarray]:
        for shown in zip(*(islice(frames, x, x + length) for x in starts), strict=True):
            cells = [x[top : top + width * 9 // 16] for x in shown]
            cells = [cv2.resize(x, (640, 360), interpolation=cv2.INTER_AREA) for x in cells]
            yield np.vstack([np.hstack(cells[row : row + 3]) for row in (0, 3, 6)])

    write_video(out, pictures(), frame_rate(video))
    tracks = []
    for cell, start in enumerate(starts):
        for track in read_tracks(video.with_suffix(".txt")):
            at, corner = np.array(track.frames) - start, (cell % 3 * 640, cell // 3 * 360, 0, 0)
            boxes = np.subtract(track.boxes, (0, top, 0, 0)) * 640 / width + corner
            if (is_in := (at >= 0) & (at < length)).any():
                tracks.append((at[is_in], boxes[is_in]))
    _write_truth(out, tracks)


def _write_truth(video: Path, tracks: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    numbered: list[Track] = [as_track(at, *each) for at, each in enumerate(tracks, start=1)]
    with video.with_suffix(".txt").open("w") as file:
        write_tracks(file, numbered)
