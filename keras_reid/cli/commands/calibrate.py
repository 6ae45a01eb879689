"""Learn what a camera gives everyone, from unlabelled clips of whoever passed it."""

import argparse

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    options.add_clips(parser, or_data=True)
    options.add_camera(parser)
    options.add_model(parser)
    options.add_rate(parser)


def run(args: argparse.Namespace) -> None:
    """Calibrates, and prints how many people each camera saw."""
    from keras_reid.gallery.gallery import Gallery

    learnt = Gallery(args.gallery, args.model).calibrate(
        args.data, args.false_accept_rate, clips=options.clips(args), camera=args.camera
    )
    for camera, people in learnt.items():
        which = f"camera {camera}" if camera else "the unnamed camera"
        print(f"Calibrated {which} on about {people} people.")
