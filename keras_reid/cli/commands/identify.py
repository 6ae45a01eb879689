"""Name the person in each clip, or answer "unknown"."""

import argparse
import json
import logging
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    options.add_clips(parser)
    options.add_camera(parser)
    parser.add_argument(
        "--closed-set", action="store_true", help="everyone is enrolled: name the closest"
    )
    options.add_model(parser)
    options.add_rate(parser)
    parser.add_argument(
        "--draw", type=Path, metavar="FILE.mp4", help="write the scene again, with names"
    )
    options.add_force(parser)
    parser.add_argument("--json", action="store_true", help="print the answers as a JSON list")


def run(args: argparse.Namespace) -> int:
    """Prints an answer for each clip, and fails if any could not be searched for."""
    from keras_reid.gallery.drawing import check_drawing, draw_names
    from keras_reid.gallery.gallery import Gallery

    gallery, keep = Gallery(args.gallery, args.model), [args.tracks] if args.tracks else []
    clips = options.clips(args, gallery.embedder_for)
    if args.draw:
        keep += [clip for own in gallery.clips().values() for clip in own]
        check_drawing(clips, args.draw, args.force, keep)
    answers = gallery.identify(clips, args.false_accept_rate, args.camera, args.closed_set)
    if args.json:
        print(json.dumps([answer.to_dict() for answer in answers], indent=2))
    else:
        print(*answers, sep="\n")
    for advice in {answer.advice for answer in answers if answer.advice}:
        logging.getLogger(__name__).info("%s\n  %s", options.TO_SETTLE, advice)
    errors = dict.fromkeys(answer.error for answer in answers if answer.error)
    for error in errors:
        logging.getLogger(__name__).error("keras-reid: %s", error)
    if args.draw:
        draw_names(answers, args.draw, args.force, keep)
    return 1 if errors else 0
