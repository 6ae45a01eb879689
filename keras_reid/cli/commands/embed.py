"""Write the embeddings of clips to a NumPy archive."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help=options.MODEL_HELP)
    options.add_clips(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz", help="the archive")
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    """Embeds, and prints the archive's path."""
    from keras_reid.embedding.archive import write_embeddings
    from keras_reid.embedding.opening import open_model

    clips = options.clips(args)
    write_embeddings(open_model(args.model), clips, args.out, args.force)
    print(args.out)
