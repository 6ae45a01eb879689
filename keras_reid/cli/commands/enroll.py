"""Add clips of a person, or everyone in a manifest or a tree, to a gallery, which may be new."""

import argparse

from data_pipelines.errors import InputError
from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    options.add_clips(parser, or_data=True)
    parser.add_argument("--person", metavar="NAME", help="who the clips show")
    options.add_camera(parser)
    options.add_model(parser)


def run(args: argparse.Namespace) -> None:
    """Enrols, and confirms it once the clips are on disk."""
    from keras_reid.gallery.gallery import Gallery

    gallery = Gallery(args.gallery, args.model)
    clips = options.clips(args, gallery.embedder_for)
    if args.data and not clips and args.person is None:
        added = gallery.enroll_data(args.data, args.camera)
        print(f"Enrolled {added} new clips. {args.gallery} holds {len(gallery.people())} people.")
        return
    if args.data or not clips or args.person is None:
        raise InputError("Give clips and --person NAME, or else --data alone.")
    if args.tracks and not args.track and len(clips) > 1:
        raise InputError(
            f"{args.tracks} has {len(clips)} tracks. Say which is {args.person} with --track."
        )
    added = gallery.enroll(args.person, clips, args.camera)
    print(f"Enrolled {args.person}: {added} of {len(clips)} clips new.")
