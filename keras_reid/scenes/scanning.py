"""Scanning videos: following everyone, grouping their tracks into people, and naming them."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.frames import scene_files
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import read_frames
from keras_reid.detection import detector as default
from keras_reid.detection.boxes import cut_sides
from keras_reid.detection.detector import Detector
from keras_reid.detection.finding import Finder
from keras_reid.embedding.clips import track_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.hosts import remember_host
from keras_reid.gallery.models import Model, choose_model
from keras_reid.matching.decision import DEFAULT_RATE, check_rate
from keras_reid.scenes.grouping import group
from keras_reid.scenes.people import list_people
from keras_reid.scenes.records import Index, Video
from keras_reid.scenes.scan import Scan
from keras_reid.scenes.shelf import Shelf
from keras_reid.tracking.following import Following, check_following
from keras_reid.tracking.glances import GLANCE_RATE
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
    spread: Spreader | None = None,
) -> Scan:
    """Finds who appears in some videos, and when. The same call resumes a killed one.

    A video that is damaged gives what came before the damage, and its `fault` says where.

    Args:
        videos: Videos, or folders of frames.
        out: A folder that is new, empty or an earlier scan, which this replaces.
        gallery: Who to name.
        model: A colour model. By default the gallery's, or the ready one.
        camera: The one camera that they are all from. By default each is a camera of its own.
        false_accept_rate: The share of strangers who may be given a name, or another's id.
        detector: In place of DETR.
        detections: One video's MOT `det.txt`, in place of any detector.
        tracks: One video's tracks, in place of the detector and the tracker.
        first_frame: Of `tracks`, as `track_clips` takes it.
        person_class: Likewise.
        fps: Frames a second, in place of each video's own or a folder's 25.
        glance_rate: How many frames of each second are searched.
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
    states = [_state([*scene_files(Clip(path), "video"), *boxes]) for path in paths]
    faults = [fault for fault in map(_unreadable, paths) if fault]
    raise_faults("Nothing was scanned", faults if len(faults) == len(paths) else [])
    if gallery is not None:
        gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery, model)
        gallery.check_somebody()
    found = read_detections(Path(detections), Clip(paths[0])) if detections else None
    clips = track_clips(paths[0], tracks, (), first_frame, person_class) if tracks else []
    given = [each.track for each in clips if each.track]
    embedder = gallery.embedder if gallery else choose_model(model, [])
    check_following(embedder, fps, glance_rate)
    work = _Work(
        embedder.card.fingerprint,
        embedder.address if spread else embedder,
        detector,
        found,
        given,
        fps,
        glance_rate,
    )
    with scan.holding():
        earlier = scan.unpublish()
        jobs = [
            partial(work.follow, path, path.absolute(), scan.shelf(name), state, camera or name)
            for path, name, state in zip(paths, names, states, strict=True)
        ]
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
    detector: Detector | None
    detections: dict[int, np.ndarray] | None
    tracks: list[Track]
    fps: float | None
    glance_rate: float

    def follow(self, given: Path, path: Path, shelf: Shelf, state: str, camera: str) -> Video:
        """Fills a video's shelf, unless the same work already has."""
        kind = getattr(self.detector, "__qualname__", "own") if self.detector else None
        tracks = [(each.number, each.frames[0]) for each in self.tracks]
        key = _digest((state, self.fingerprint, kind, tracks, self.fps, self.glance_rate))
        where = {"path": str(given), "location": str(path), "camera": camera}
        if video := shelf.finished(key):
            logger.info("%s has been followed already.", given)
            return video.model_copy(update=where)
        shelf.start()
        if fault := _unreadable(path):
            return Video(name=shelf.path.name, fps=1, frames=0, fault=fault, **where)
        embedder = _open(self.model) if isinstance(self.model, str) else self.model
        if embedder.card.fingerprint != self.fingerprint:
            raise InputError(f"A worker has another model at {embedder.address}. Give it the same.")
        following = Following(Clip(path), embedder, self.fps, self.glance_rate)
        if self.tracks:
            passages = following.given(self.tracks)
        else:
            detector = shelf.remembering(self.detector or default.find_people)
            detector = detector if self.detector else Finder(detector)
            found = following.detected(detector, self.detections)
            passages = (each for each in found if not _is_glimpse(each, following))
        for number, passage in enumerate(passages):
            shelf.put(number, passage)
        fault = str(following.fault) if following.fault else None
        video = Video(
            name=shelf.path.name, fps=following.fps, frames=following.frames, fault=fault, **where
        )
        shelf.finish(key, video)
        return video


def _is_glimpse(passage: Passage, following: Following) -> bool:
    """Whoever is there for most of what has been read, as in a photo, is not one."""
    brief = min(_GLIMPSE_SECONDS * following.fps, following.frames / 2)
    by_edge = bool(np.any(cut_sides(passage.boxes[[0, -1]], following.size)))
    return passage.weight < _GLIMPSE_WEIGHTS[by_edge] and len(passage.frames) < brief


@cache
def _open(address: str) -> Embedder:
    return choose_model(address, [])


def _unreadable(path: Path) -> str | None:
    """Why not even a video's first frame can be read."""
    try:
        next(read_frames(Clip(path), is_scene=True))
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


def _state(files: Sequence[Path]) -> str:
    """Changes whenever one of the files does."""
    return _digest([(x.resolve(), x.stat().st_size, x.stat().st_mtime_ns) for x in files])


def _digest(values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
