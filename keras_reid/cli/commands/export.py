"""Write a model as the next version of a SavedModel for TF-Serving."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("run", metavar="RUN", help="a trained run's folder, or a ready model")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", required=True, help="gets DIR/1, then DIR/2, and so on"
    )


def run(args: argparse.Namespace) -> None:
    """Exports, and prints the new version's folder."""
    from serving.export import export_run

    print(export_run(args.run, args.out))
