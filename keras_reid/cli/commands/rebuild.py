"""Enrol a gallery's clips again with a new model, into a new file."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    parser.add_argument("--model", required=True, help=options.MODEL_HELP)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the new gallery")
    parser.add_argument(
        "--skip-missing", action="store_true", help="leave out clips that have gone or changed"
    )
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    """Rebuilds, and says what the new gallery holds."""
    from keras_reid.gallery.rebuilding import rebuild_gallery

    rebuilt = rebuild_gallery(args.gallery, args.out, args.model, args.skip_missing, args.force)
    people = rebuilt.people()
    print(f"{args.out}: {len(people)} people, {sum(people.values())} clips.")
