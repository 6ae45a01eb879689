"""List the people in a gallery."""

import argparse
import json

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    parser.add_argument(
        "--json", action="store_true", help="print the model, clips and cameras too"
    )


def run(args: argparse.Namespace) -> None:
    """Prints each person and their number of clips."""
    from keras_reid.gallery.gallery import Gallery

    gallery = Gallery(args.gallery)
    if args.json:
        people = {person: [*map(str, clips)] for person, clips in gallery.clips().items()}
        cameras = {name or "": seen for name, seen in gallery.cameras().items()}
        listing = {"model": gallery.model_address, "people": people, "cameras": cameras}
        print(json.dumps(listing, indent=2))
    else:
        for person, clips in gallery.people().items():
            print(f"{person}\t{clips}")
