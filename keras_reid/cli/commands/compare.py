"""Say whether two clips show one person."""

import argparse
import json
import logging
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.cli import options

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_clips(parser)
    parser.add_argument("--gallery", type=Path, help="a gallery that knows the clips' cameras")
    parser.add_argument(
        "--camera",
        action="append",
        default=[],
        metavar="NAME",
        help="once for both clips, or once for each",
    )
    options.add_model(parser)
    options.add_rate(parser)
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def run(args: argparse.Namespace) -> None:
    """Prints `same`, `different` or `unsure`."""
    from keras_reid.gallery.comparison import compare
    from keras_reid.gallery.gallery import Gallery

    clips = options.clips(args)
    if len(clips) != 2 or len(args.camera) > 2:
        raise InputError(f"Give two clips and at most two cameras (received {len(clips)} clips).")
    one, other = clips
    if args.gallery:
        cameras = (2 * (args.camera or [None]))[:2]
        gallery = Gallery(args.gallery, args.model)
        answer = gallery.compare(one, other, cameras, args.false_accept_rate)
    else:
        if args.camera or args.false_accept_rate:
            logger.warning("--camera and --false-accept-rate need --gallery, and were not used.")
        answer = compare(one, other, args.model)
    print(json.dumps(answer.to_dict(), indent=2) if args.json else answer)
    if answer.advice:
        logger.info("%s\n  %s", options.TO_SETTLE, answer.advice)
