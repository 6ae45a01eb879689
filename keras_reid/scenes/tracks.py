"""Tracking one scene into MOT text."""

from os import PathLike
from pathlib import Path

from data_pipelines.clips import ClipLike, as_clip
from keras_reid.detection.detector import Detector
from keras_reid.gallery.models import Model, choose_model
from keras_reid.tracking.following import Following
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
    force: bool = False,
) -> int:
    """Writes a box in every frame for each person in view, and returns how many tracks there are.

    Args:
        video: A video, or a folder or an array of frames.
        out: The file to write.
        model: A colour model. By default the ready one.
        detector: In place of DETR.
        detections: A MOT `det.txt`, in place of any detector.
        fps: Frames a second, in place of the video's own or a folder's 25.
        glance_rate: How many frames of each second are searched.
        force: Whether to replace a file that we did not write.

    Raises:
        InputError: If the video is damaged, once the tracks up to there have been written.
    """
    scene = as_clip(video)
    inputs = [scene, *([detections] if detections else [])]
    TRACKS.check(out, inputs, force)
    found = read_detections(Path(detections), scene) if detections else None
    following = Following(scene, choose_model(model, [scene]), fps, glance_rate)
    passages = enumerate(following.detected(detector, found), start=1)
    with TRACKS.writing(out, inputs, force) as draft, draft.open("w", newline="\n") as file:
        count = write_tracks(file, (passage.track(number) for number, passage in passages))
    if following.fault:
        raise following.fault
    return count
