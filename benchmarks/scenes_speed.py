"""How fast `scan` is, how much memory it takes, and how soon `watch` names someone.

    pip install '.[bench]'
    python -m benchmarks.scenes_speed [pace] [speed] [memory] [watch]

Each time is of the whole command, from start to exit, once its weights have been fetched.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.derived_scenes import enlarged, mosaic, repeated, write_video
from benchmarks.harness import Goal, best_time, data_folder, print_goals, print_table
from benchmarks.scenes import ANNOTATED, PETS, ROOM, by_frame, passages, pets_truth
from data_pipelines.contents import frame_size
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import frame_rate, read_frames
from keras_reid import Gallery, Scan
from keras_reid.detection.boxes import cut_sides, overlaps, purities

_PROGRAM = [sys.executable, "-m", "keras_reid"]
_SPLIT = 420
"""PETS's people are enrolled from before this frame, and watched from it on."""


def timed_scan(video: Path, out: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([*_PROGRAM, "scan", video, "--out", out], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"The scan of {video} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def eager_seconds(size: tuple[int, int], people: float) -> float:
    """For one frame: transformers' DETR at its own size, and both backbones on each person.

    The weights are random. Loading, decoding, mirroring and tracking are left out.
    """
    import torch

    from benchmarks.torch_twins import CROP, TorchDetr, TorchReady

    detr, ready = TorchDetr(), TorchReady()
    frame, crops = torch.randn(1, 3, *size), torch.randn(max(round(people), 1), 3, *CROP)
    with torch.inference_mode():
        each = best_time(lambda: ready(crops)) / len(crops)
        return best_time(lambda: detr(frame)) + people * each


def goals() -> Iterator[Goal]:
    """`scan` beside real time."""
    data = data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        folder, small = Path(scratch), data / ANNOTATED[1]
        street, crowd = enlarged(small, folder / "a.mp4"), mosaic(small, folder / "b.mp4", 30)
        videos = {
            "PETS, 768×576": data / PETS,
            "1080p at 30 frames a second, about 6 people": repeated(street, folder / "c.mp4", 5),
            "the same with about 57 people": repeated(crowd, folder / "d.mp4", 2),
        }
        timed_scan(data / ANNOTATED[0], folder / "warm")
        for name, video in videos.items():
            seconds, _ = timed_scan(video, folder / video.stem)
            (found,) = Scan(folder / video.stem).index.videos
            length = found.frames / found.fps
            result = f"{length / seconds:.1f}×: {seconds:.1f} s for {length:.0f} s"
            yield Goal(f"`scan`, {name}", "2× real time", result, length >= 2 * seconds)


def pace(*_: Path) -> None:
    """Beside real time, up to 1080p."""
    print_goals(goals())


def speed(data: Path, folder: Path) -> None:
    """Beside real time, and beside the same networks on every frame."""

    def rows() -> Iterator[list[object]]:
        timed_scan(data / ANNOTATED[0], folder / "warm")
        for video, (seconds, _) in {
            data / name: timed_scan(data / name, folder / Path(name).stem) for name in (PETS, ROOM)
        }.items():
            scan = Scan(folder / video.stem)
            (found,) = scan.index.videos
            people = sum(len(track.frames) for track in passages(scan)) / found.frames
            eager = found.frames * eager_seconds(frame_size(Clip(video)), people)
            length = found.frames / found.fps
            figures = length, seconds, length / seconds, eager, eager / seconds
            yield [video.stem, *(f"{figure:.1f}" for figure in figures)]

    print_table(["Video", "Length, s", "Scan, s", "× real time", "PyTorch, s", "× PyTorch"], rows())


def memory(data: Path, folder: Path) -> None:
    """Twenty seconds of PETS, and the same ten times over."""

    def rows() -> Iterator[list[object]]:
        piece = write_video(folder / "piece.mp4", islice(read_frames(Clip(data / PETS)), 200), 10)
        for times in (1, 10):
            video = repeated(piece, folder / f"{times}.mp4", times)
            yield [20 * times, round(timed_scan(video, folder / str(times))[1])]

    print_table(["Length, s", "Peak MB"], rows())


def watch(data: Path, folder: Path) -> None:
    """From the first frame that shows all of someone, overlapped by nobody, to their line."""
    (truth, who), scene = pets_truth(data), Clip(data / PETS)
    gallery = Gallery(folder / "people.db")
    for person in sorted(set(who.values())):
        first = min((x for x in truth if who[x.number] == person), key=lambda x: x.frames[0])
        if count := sum(frame < _SPLIT for frame in first.frames):
            track = Track(first.number, first.frames[:count], first.boxes[:count])
            gallery.enroll(person, replace(scene, track=track), "street")

    fps, table, size = frame_rate(scene.path), by_frame(truth), frame_size(scene)[::-1]
    lines = {}
    for seconds, event in _watched(scene, gallery.path, fps):
        indices, boxes = table[min(_SPLIT + round(seconds * fps), max(table))]
        index = indices[overlaps(np.array([event["box"]], float), boxes).argmax()]
        lines.setdefault((index, event["event"]), (event["person"], seconds))

    def is_clear(index: int, frame: int) -> bool:
        indices, boxes = table[frame]
        is_cut = np.any(cut_sides(boxes[indices == index], size))
        return not is_cut and purities(boxes)[indices == index].item() == 1

    rows = []
    for index, track in ((at, x) for at, x in enumerate(truth) if x.frames[0] >= _SPLIT):
        clear = (next(x for x in track.frames if is_clear(index, x)) - _SPLIT) / fps
        (_, arrived), (name, named) = (lines.get((index, x), ("", 0)) for x in ("arrived", "named"))
        person = who[track.number] if who[track.number] in gallery.people() else "nobody"
        waits = [f"{seconds - clear:.1f}" if seconds else "" for seconds in (arrived, named)]
        rows.append([track.number, person, name, *waits])
    print_table(
        ["True track", "Enrolled as", "Named as", "Arrived after, s", "Named after, s"], rows
    )


def _watched(scene: Clip, gallery: Path, fps: float) -> Iterator[tuple[float, dict]]:
    """Feeds `watch` raw H.264 in real time. Yields each event, with when its line came."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = frame_size(scene)
    encoder.pix_fmt, encoder.framerate = "yuv420p", round(fps)
    encoder.options = {"tune": "zerolatency", "preset": "veryfast", "crf": "20"}
    frames = (av.VideoFrame.from_ndarray(x) for x in islice(read_frames(scene), _SPLIT, None))
    packets = [bytes(packet) for frame in frames for packet in encoder.encode(frame)]

    def feed() -> None:
        with process.stdin as pipe:
            for index, packet in enumerate(packets):
                time.sleep(max(start + index / fps - time.perf_counter(), 0))
                pipe.write(packet)
                pipe.flush()

    command = [*_PROGRAM, "watch", "-", "--gallery", gallery, "--camera", "street"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        next(line for line in process.stderr if line.startswith(b"Watching"))
        start = time.perf_counter()
        threading.Thread(target=feed).start()
        for line in process.stdout:
            yield time.perf_counter() - start, json.loads(line)


def main() -> None:
    """Prints the tables."""
    parts = {part.__name__: part for part in (pace, speed, memory, watch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*parts])
    parser.add_argument("--data")
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().parts:
            parts[name](data_folder(), Path(folder))


if __name__ == "__main__":
    main()
