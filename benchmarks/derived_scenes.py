"""A moving camera, a 1080p street and a 1080p crowd, made from a small annotated video.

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

_FULL_HD, _FULL_HD_RATE = (1920, 1080), 30
_TOP = 40
"""The row from which a 16:9 picture is cut. It leaves TUD-Stadtmitte's people whole."""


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


def repeated(video: Path, out: Path, times: int) -> Path:
    """A video so many times over, without encoding it again."""
    with av.open(str(video)) as source, av.open(str(out), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for turn in range(times):
            source.seek(0)
            shift = turn * source.streams.video[0].duration
            for packet in (each for each in source.demux(video=0) if each.size):
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                packet.stream = stream
                container.mux(packet)
    return out


def enlarged(video: Path, out: Path) -> Path:
    """The video at 1920×1080 and 30 frames a second. A sensor's noise gives it a real bit rate."""
    frames = [_wide(each) for each in read_frames(Clip(video))]
    noise = np.random.default_rng(0).integers(7, size=(2 * _FULL_HD[1], _FULL_HD[0], 3), dtype="u1")
    rows = np.random.default_rng(0).integers(_FULL_HD[1], size=len(frames))
    pictures = (
        cv2.add(cv2.resize(each, _FULL_HD), noise[row : row + _FULL_HD[1]])
        for each, row in zip(frames, rows, strict=True)
    )
    write_video(out, pictures, _FULL_HD_RATE)
    scale, tracks = _FULL_HD[0] / frames[0].shape[1], read_tracks(video.with_suffix(".txt"))
    _write_truth(out, [(np.array(x.frames), _boxes(x) * scale) for x in tracks])
    return out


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


def mosaic(video: Path, out: Path, fps: float | None = None, length: int = 100) -> Path:
    """Nine stretches of `length` frames, side by side in 1920×1080."""
    frames = list(read_frames(Clip(video)))
    width = frames[0].shape[1]
    starts = np.linspace(0, len(frames) - length, 9).astype(int)

    def pictures() -> Iterator[np.ndarray]:
        for shown in zip(*(islice(frames, x, x + length) for x in starts), strict=True):
            cells = [cv2.resize(_wide(x), (640, 360), interpolation=cv2.INTER_AREA) for x in shown]
            yield np.vstack([np.hstack(cells[row : row + 3]) for row in (0, 3, 6)])

    write_video(out, pictures(), fps or frame_rate(video))
    tracks = []
    for cell, start in enumerate(starts):
        for track in read_tracks(video.with_suffix(".txt")):
            at, corner = np.array(track.frames) - start, (cell % 3 * 640, cell // 3 * 360, 0, 0)
            boxes = _boxes(track) * 640 / width + corner
            if (is_in := (at >= 0) & (at < length)).any():
                tracks.append((at[is_in], boxes[is_in]))
    _write_truth(out, tracks)
    return out


def _wide(frame: np.ndarray) -> np.ndarray:
    return frame[_TOP : _TOP + frame.shape[1] * 9 // 16]


def _boxes(track: Track) -> np.ndarray:
    return np.subtract(track.boxes, (0, _TOP, 0, 0))


def _write_truth(video: Path, tracks: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    numbered: list[Track] = [as_track(at, *each) for at, each in enumerate(tracks, start=1)]
    with video.with_suffix(".txt").open("w") as file:
        write_tracks(file, numbered)
