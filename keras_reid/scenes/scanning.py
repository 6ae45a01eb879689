"""Scanning videos: following everyone, grouping their tracks into people, and naming them."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from data_pipelines.contents import clip_kind
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.depth.reading.sidecars import depth_sources
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.frames import scene_files
from data_pipelines.records import Clip, Kind
from data_pipelines.video.reading import read_frames
from keras_reid.detection.boxes import cut_sides
from keras_reid.detection.detector import Detector
from keras_reid.embedding.clips import track_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.hosts import remember_host
from keras_reid.gallery.models import Model, choose_model
from keras_reid.matching.decision import DEFAULT_RATE, check_rate
from keras_reid.scenes.grouping import group
from keras_reid.scenes.people import list_people
from keras_reid.scenes.plan import Plan
from keras_reid.scenes.records import Index, Video
from keras_reid.scenes.scan import Scan
from keras_reid.scenes.shelf import Shelf
from keras_reid.tracking.glances import GLANCE_RATE
from keras_reid.tracking.playback import Playback
from keras_reid.tracking.text import read_detections
from keras_reid.tracking.trail import Passage

logger = logging.getLogger(__name__)

_GLIMPSE_SECONDS = 4.0
_GLIMPSE_WEIGHTS = 3.0, 1.5
"""A briefer track is most often a piece of someone else if it has fewer clear figures than the
first of these, or than the second if it comes or goes by the picture's edge."""

Location = str | PathLike[str]
Spreader = Callable[[Sequence[Callable[[], Video]]], Iterable[Video]]
"""Calls each job, anywhere, and gives the results in order."""


def scan_videos(
    videos: Location | Iterable[Location],
    out: Location,
    gallery: Gallery | Location | None = None,
    model: Model | None = None,
    *,
    camera: str | None = None,
    false_accept_rate: float | None = None,
    detector: Detector | None = None,
    detections: Location | None = None,
    tracks: Location | None = None,
    first_frame: int | None = None,
    person_class: str | int | None = None,
    fps: float | None = None,
    glance_rate: float = GLANCE_RATE,
    sensor: str | None = None,
    spread: Spreader | None = None,
) -> Scan:
    """Finds who appears in some videos, and when. The same call resumes a killed one.

    A video that is damaged gives what came before the damage, and its `fault` says where.

    Args:
        videos: Recordings or folders of frames, all in colour or all in depth.
        out: A folder that is new, empty or an earlier scan, which this replaces.
        gallery: Who to name.
        model: By default the gallery's, or the ready one that suits the videos.
        camera: The one camera that they are all from. By default each is a camera of its own.
        false_accept_rate: The share of strangers who may be given a name, or another's id.
        detector: In place of DETR.
        detections: One video's MOT `det.txt`, in place of any detector.
        tracks: One video's tracks, in place of the detector and the tracker.
        first_frame: Of `tracks`, as `track_clips` takes it.
        person_class: Likewise.
        fps: Frames a second, in place of each video's own.
        glance_rate: How many frames of each second are searched.
        sensor: A depth camera's name, in place of `camera.json`.
        spread: Follows the videos in other processes, as `on_cluster` gives it.
    """
    paths = [Path(x) for x in ([videos] if isinstance(videos, str | PathLike) else videos)]
    scan, names, boxes = Scan(out), _names(paths), [Path(x) for x in (detections, tracks) if x]
    if not paths or len(boxes) > (len(paths) == 1):
        raise InputError("Give at least one video, and tracks or detections only for a single one.")
    for path in (*paths, *boxes):
        if path.resolve().is_relative_to(scan.path.resolve()):
            raise InputError(f"{path} is in {out}, where it might be replaced. Move it out.")
    rate = DEFAULT_RATE if false_accept_rate is None else check_rate(false_accept_rate)
    scenes = [Clip(path, sensor=sensor) for path in paths]
    for scene in scenes:
        scene_files(scene, "video")  # A mistyped path is refused, unlike a damaged video.
    if gallery is not None:
        gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery, model)
        gallery.check_somebody()
    found = read_detections(Path(detections), scenes[0]) if detections else None
    clips = track_clips(scenes[0], tracks, (), first_frame, person_class) if tracks else []
    plan = Plan(fps, glance_rate, detector, found, [each.track for each in clips if each.track])
    embedder = gallery.embedder if gallery else choose_model(model, [_first_readable(scenes)])
    kind = plan.kind(embedder)
    _first_readable(scenes, kind)
    work = _Work(embedder.card.fingerprint, embedder.address if spread else embedder, plan)
    jobs = [
        partial(
            work.follow, _unread(x, name, camera, kind), scan.shelf(name), _state(x, kind, boxes)
        )
        for x, name in zip(scenes, names, strict=True)
    ]
    with scan.holding():
        earlier = scan.unpublish()
        followed = list(spread(jobs)) if spread else [job() for job in jobs]
        appearances = [
            each
            for video in followed
            for each in sorted(
                scan.shelf(video.name).appearances(video), key=lambda each: each.spans[0, 0]
            )
        ]
        grouping = group(appearances, embedder.card.strangers, rate)
        for name in set(earlier) - set(names):
            scan.shelf(name).discard()
        index = Index(
            model=embedder.address,
            fingerprint=embedder.card.fingerprint,
            gallery=str(gallery.path.absolute()) if gallery else None,
            videos=followed,
            people=list(list_people(appearances, grouping, followed, gallery, false_accept_rate)),
        )
        scan.publish(index)
    remember_host(embedder.address)
    return scan


@dataclass(frozen=True)
class _Work:
    """How each video is followed. Another process is sent only the model's address."""

    fingerprint: str
    model: Embedder | str
    plan: Plan

    def follow(self, video: Video, shelf: Shelf, state: str) -> Video:
        """Fills the shelf of a video that is yet unread, unless the same work already has."""
        plan = self.plan
        detector = getattr(plan.detector, "__qualname__", "own") if plan.detector else None
        tracks = [(each.number, each.frames[0]) for each in plan.tracks]
        key = _digest((state, self.fingerprint, detector, tracks, plan.fps, plan.glance_rate))
        if done := shelf.finished(key):
            logger.info("%s has been followed already.", video.path)
            return _as_read(video, done)
        shelf.start()
        if fault := _unreadable(video.clip, video.kind):
            return video.model_copy(update={"fault": fault})
        embedder = _open(self.model) if isinstance(self.model, str) else self.model
        if embedder.card.fingerprint != self.fingerprint:
            raise InputError(f"A worker has another model at {embedder.address}. Give it the same.")
        playback, passages = plan.follow(video.clip, embedder, partial(shelf.remembering, key))
        kept = (each for each in passages if plan.tracks or not _is_glimpse(each, playback))
        for number, passage in enumerate(kept):
            shelf.put(number, passage)
        shelf.finish(key, video := _as_read(video, playback))
        return video


def _unread(scene: Clip, name: str, camera: str | None, kind: Kind) -> Video:
    return Video(
        name=name,
        path=str(scene.path),
        location=str(scene.path.absolute()),
        camera=camera or name,
        fps=1,
        frames=0,
        kind=kind,
        sensor=scene.sensor,
    )


def _as_read(video: Video, read: Video | Playback) -> Video:
    fault = str(read.fault) if read.fault else None
    return video.model_copy(update={"fps": read.fps, "frames": read.frames, "fault": fault})


def _is_glimpse(passage: Passage, playback: Playback) -> bool:
    """Whoever is there for most of what has been read, as in a photo, is not one."""
    brief = min(_GLIMPSE_SECONDS * playback.fps, playback.frames / 2)
    by_edge = bool(np.any(cut_sides(passage.boxes[[0, -1]], playback.size)))
    return passage.weight < _GLIMPSE_WEIGHTS[by_edge] and len(passage.frames) < brief


@cache
def _open(address: str) -> Embedder:
    return choose_model(address, [])


def _first_readable(scenes: Sequence[Clip], kind: Kind | None = None) -> Clip:
    """Refuses a scan that would have nothing in it."""
    faults = []
    for scene in scenes:
        if not (fault := _unreadable(scene, kind)):
            break
        faults.append(fault)
    else:
        raise_faults("Nothing was scanned", faults)
    return scene


def _unreadable(scene: Clip, kind: Kind | None) -> str | None:
    """Why not even a first frame can be read, of this kind or else of the scene's own."""
    try:
        if (kind or clip_kind(scene)) == "depth":
            with open_recording(scene, is_scene=True) as recording:
                next(recording.stream(), None)
        else:
            next(read_frames(scene, is_scene=True))
    except InputError as error:
        return str(error)
    return None


def _names(paths: Sequence[Path]) -> list[str]:
    """Each video's stem, after its folder's name where stems agree."""
    whole = [path.resolve() if path.is_dir() else path.absolute() for path in paths]
    stems = Counter(path.stem.casefold() for path in whole)
    names = [
        (path.stem if stems[path.stem.casefold()] == 1 else f"{path.parent.name}-{path.stem}")
        .lstrip(".")
        .replace("\\", "-")
        for path in whole
    ]
    counts = Counter(map(str.casefold, names))
    for path, name in zip(paths, names, strict=True):
        if counts[name.casefold()] > 1:
            raise InputError(f"{path} would share {name}.txt with another video. Rename one.")
    return names


def _state(scene: Clip, kind: Kind, boxes: Sequence[Path]) -> str:
    """Changes whenever anything that is read of a scene does."""
    files = [*scene_files(scene, kind), *boxes]
    if kind == "depth":
        with suppress(InputError):  # Whoever reads it reports that.
            files = depth_sources(scene, is_scene=True)
    stamps = [(x.resolve(), x.stat().st_size, x.stat().st_mtime_ns) for x in files]
    return _digest([*stamps, scene.sensor] if scene.sensor else stamps)


def _digest(values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
