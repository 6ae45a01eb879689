"""Find who appears in some videos, and when."""

import argparse
import logging
from contextlib import ExitStack
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument(
        "videos", nargs="*", type=Path, metavar="VIDEO", help="a recording in colour or in depth"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the scan's folder")
    parser.add_argument("--gallery", type=Path, help="who to name")
    parser.add_argument(
        "--camera", metavar="NAME", help="the one camera of all the videos (default: one each)"
    )
    options.add_tracks(parser)
    parser.add_argument("--draw", action="store_true", help="also write each video with ids drawn")
    parser.add_argument(
        "--forget", type=int, metavar="ID", help="in place of scanning, remove someone from DIR"
    )
    parser.add_argument("--address", help="a Ray cluster to spread the videos over")
    options.add_following(parser)
    options.add_model(parser)
    options.add_rate(parser)


def run(args: argparse.Namespace) -> int:
    """Prints each person's visits, and fails if a video could not be read to its end."""
    from keras_reid.scenes.scan import Scan
    from keras_reid.scenes.scanning import scan_videos

    if args.forget is not None:
        if args.videos:
            raise InputError("--forget changes a finished scan. Give it no videos.")
        Scan(args.out).forget(args.forget)
        print(f"Removed #{args.forget} from {args.out}. The videos themselves still show them.")
        return 0
    with ExitStack() as held:
        spread = None
        if args.address:
            from tuning.scanning import on_cluster

            spread = held.enter_context(on_cluster(args.address))
        scan = scan_videos(
            args.videos,
            args.out,
            args.gallery,
            args.model,
            camera=args.camera,
            false_accept_rate=args.false_accept_rate,
            tracks=args.tracks,
            first_frame=args.first_frame,
            person_class=args.person_class,
            spread=spread,
            **options.following(args),
        )
    if args.draw:
        scan.draw()
    index = scan.index
    print(*index.people, f"People found: {len(index.people)}. Open {scan.page}", sep="\n")
    faults = [video.fault for video in index.videos if video.fault]
    for fault in faults:
        logging.getLogger(__name__).error("keras-reid: %s", fault)
    return 1 if faults else 0
