"""Follow everyone in a video, and write their boxes as MOT text."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("video", type=Path, metavar="VIDEO", help="a recording in colour or depth")
    parser.add_argument("--out", type=Path, required=True, metavar="TRACKS.txt")
    options.add_following(parser)
    options.add_model(parser)
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    """Tracks, and says how many tracks were written."""
    from keras_reid.scenes.tracks import track_video

    following = options.following(args)
    count = track_video(args.video, args.out, args.model, force=args.force, **following)
    print(f"Wrote {count} tracks to {args.out}.")
