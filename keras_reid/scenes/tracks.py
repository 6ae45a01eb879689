"""Tracking one scene into MOT text."""

from os import PathLike
from pathlib import Path

from data_pipelines.clips import ClipLike, as_clip
from keras_reid.detection.detector import Detector
from keras_reid.gallery.models import Model, choose_model
from keras_reid.scenes.plan import Plan
from keras_reid.tracking.glances import GLANCE_RATE
from keras_reid.tracking.text import TRACKS, read_detections, write_tracks


def track_video(
    video: ClipLike,
    out: str | PathLike[str],
    model: Model | None = None,
    *,
    detector: Detector | None = None,
    detections: str | PathLike[str] | None = None,
    fps: float | None = None,
    glance_rate: float = GLANCE_RATE,
    sensor: str | None = None,
    force: bool = False,
) -> int:
    """Writes a box in every frame for each person in view, and returns how many tracks there are.

    Args:
        video: A recording in colour or in depth, or a folder or an array of frames.
        out: The file to write.
        model: By default the ready one that suits the video.
        detector: In place of DETR.
        detections: A MOT `det.txt`, in place of any detector.
        fps: Frames a second, in place of the video's own.
        glance_rate: How many frames of each second are searched.
        sensor: A depth camera's name, in place of `camera.json`.
        force: Whether to replace a file that we did not write.

    Raises:
        InputError: If the video is damaged, once the tracks up to there have been written.
    """
    scene = as_clip(video, sensor)
    inputs = [scene, *([detections] if detections else [])]
    TRACKS.check(out, inputs, force)
    found = read_detections(Path(detections), scene) if detections else None
    plan = Plan(fps, glance_rate, detector, found)
    playback, passages = plan.follow(scene, choose_model(model, [scene]))
    with TRACKS.writing(out, inputs, force) as draft, draft.open("w", newline="\n") as file:
        count = write_tracks(file, (each.track(at) for at, each in enumerate(passages, start=1)))
    if playback.fault:
        raise playback.fault
    return count
