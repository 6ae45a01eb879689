"""Find the person of a photo or a clip in a scan, best first."""

import argparse
import json
import logging
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("scan", type=Path, metavar="DIR", help="a scan's folder")
    options.add_clips(parser)
    options.add_camera(parser)
    parser.add_argument("--model", help="the scan's model, if it has moved")
    options.add_rate(parser)
    parser.add_argument("--top", type=int, metavar="N", help="people to list (default: 1000)")
    parser.add_argument("--json", action="store_true", help="print the visits as a JSON list")


def run(args: argparse.Namespace) -> None:
    """Prints visits, the likeliest person's first."""
    from keras_reid.scenes.search import TOP, Searcher

    searcher = Searcher(args.scan, args.model)
    clips = options.clips(args, lambda _: searcher.embedder)
    if len(clips) != 1:
        raise InputError(f"Give one clip, or one --track of it (received {len(clips)}).")
    top = TOP if args.top is None else args.top
    matches = searcher.search(clips[0], args.camera, args.false_accept_rate, top)
    if args.json:
        print(json.dumps([match.to_dict() for match in matches], indent=2))
    else:
        print("\n".join(map(str, matches)) or f"{args.scan} holds nobody.")
        if matches and matches[0].status == "unknown":
            logging.getLogger(__name__).info("Nobody is a match. The closest come first.")
