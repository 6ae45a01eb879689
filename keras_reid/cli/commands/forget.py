"""Remove every trace of a person, or of some of their clips, from a gallery's file."""

import argparse

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    parser.add_argument("--person", required=True, metavar="NAME", help="who to remove")
    parser.add_argument(
        "--clip", action="append", help="remove only this clip, by its path or as `list` shows it"
    )


def run(args: argparse.Namespace) -> None:
    """Forgets, and confirms it once the file has been rewritten."""
    from keras_reid.gallery.gallery import Gallery

    removed = Gallery(args.gallery).forget(args.person, args.clip)
    what = f"some clips of {args.person}" if args.clip else args.person
    print(f"Forgot {what}. Clips removed from the gallery: {removed}.")
