"""Arguments that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_pipelines.errors import InputError

if TYPE_CHECKING:
    from data_pipelines.records import Clip
    from keras_reid.tracking.subjects import Opener

MODEL_HELP = "a run, an export, grpc://host:port/name, or a ready model: video or depth"
TO_SETTLE = "To settle what is unsure, give clips of other people under the same camera:"

_SENSOR_HELP = "a depth camera, in place of camera.json"


def add_gallery(parser: argparse.ArgumentParser) -> None:
    """Adds GALLERY."""
    parser.add_argument("gallery", type=Path, metavar="GALLERY", help="the gallery's file")


def add_model(parser: argparse.ArgumentParser) -> None:
    """Adds `--model`."""
    parser.add_argument("--model", help=f"{MODEL_HELP} (default: the gallery's, or the ready one)")


def add_overrides(parser: argparse.ArgumentParser) -> None:
    """Adds `--set`."""
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting"
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    """Adds `--force`."""
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a file that is not an earlier output, though never an input or a gallery",
    )


def add_rate(parser: argparse.ArgumentParser) -> None:
    """Adds `--false-accept-rate`."""
    parser.add_argument(
        "--false-accept-rate",
        type=rate,
        metavar="RATE",
        help="the share of strangers who may be given a name, such as 0.01 or 1%%",
    )


def rate(text: str) -> float:
    """Reads a fraction or a percentage."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def add_camera(parser: argparse.ArgumentParser) -> None:
    """Adds `--camera`."""
    parser.add_argument("--camera", metavar="NAME", help="which camera the clips are from")


def add_following(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `following` reads."""
    parser.add_argument(
        "--detections", type=Path, metavar="FILE", help="your own detector's MOT det.txt"
    )
    parser.add_argument(
        "--fps", type=float, help="frames a second (default: the video's own, or a folder's 25)"
    )
    parser.add_argument(
        "--glance-rate", type=float, metavar="N", help="frames to search a second (default: 4)"
    )
    parser.add_argument("--sensor", metavar="NAME", help=_SENSOR_HELP)


def following(args: argparse.Namespace) -> dict[str, Any]:
    """Those of `add_following`'s options that were given, as keyword arguments."""
    names = ("detections", "fps", "glance_rate", "sensor")
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def add_clips(parser: argparse.ArgumentParser, or_data: bool = False) -> None:
    """Adds CLIP... and the options that `clips` reads, and perhaps `--data` to stand for them."""
    if or_data:
        parser.add_argument("--data", type=Path, help="a manifest or a tree, in place of clips")
    parser.add_argument(
        "clips",
        nargs="*" if or_data else "+",
        type=Path,
        metavar="CLIP",
        help="a photo, a folder of frames, a video or an array",
    )
    parser.add_argument("--sensor", metavar="NAME", help=_SENSOR_HELP)
    parser.add_argument(
        "--track", type=int, action="append", default=[], metavar="N", help="use only this track"
    )
    add_tracks(parser)


def add_tracks(parser: argparse.ArgumentParser) -> None:
    """Adds `--tracks`, and the options that say how to read it."""
    parser.add_argument(
        "--tracks",
        type=Path,
        metavar="FILE",
        help="your own tracks: MOT text, a CSV file or Ultralytics' labels folder",
    )
    parser.add_argument(
        "--first-frame", type=int, metavar="N", help="the tracks' number for the first frame"
    )
    parser.add_argument(
        "--class",
        dest="person_class",
        metavar="CLASS",
        help="the tracks' class of people, or 'any'",
    )


def clips(args: argparse.Namespace, opener: Opener | None = None) -> list[Clip]:
    """The clips that the arguments of `add_clips` name.

    With an `opener` of the model, `--track` alone picks among the people who are found in a scene.
    """
    from data_pipelines.clips import as_clip
    from keras_reid.embedding.clips import track_clips

    named = [as_clip(path, args.sensor) for path in args.clips]
    if not args.tracks:
        is_about_file = args.first_frame is not None or args.person_class
        if opener and args.track and len(named) == 1 and not is_about_file:
            from keras_reid.tracking.subjects import pick_subjects

            return pick_subjects(named[0], args.track, opener)
        if args.track or is_about_file:
            raise InputError(
                "--track, --first-frame and --class are about a tracker's output. Give that with "
                "--tracks."
            )
        return named
    if len(named) != 1:
        raise InputError(f"--tracks describes one video (received {len(named)} clips).")
    return track_clips(named[0], args.tracks, args.track, args.first_frame, args.person_class)
