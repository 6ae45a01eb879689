"""Print a JSON line whenever someone arrives, is named or leaves, from a camera or a stream."""

import argparse
import json
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument(
        "source", metavar="SOURCE", help="a camera's number, rtsp://..., - for stdin, or a file"
    )
    parser.add_argument("--gallery", type=Path, required=True, help="who to name")
    parser.add_argument("--camera", metavar="NAME", help="the camera's name in the gallery")
    options.add_model(parser)
    options.add_rate(parser)


def run(args: argparse.Namespace) -> None:
    """Watches until the source ends, or Ctrl-C."""
    from keras_reid.gallery.gallery import Gallery
    from keras_reid.scenes.watching import watch_stream

    gallery = Gallery(args.gallery, args.model)
    for event in watch_stream(args.source, gallery, args.camera, args.false_accept_rate):
        print(json.dumps(event.to_dict()), flush=True)
