"""Write a page that shows how well a run does and what its model looks at."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument(
        "runs", type=Path, nargs="+", metavar="RUN", help="a trained run, then any to compare"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: report.html in the first run"
    )
    parser.add_argument(
        "--no-pictures", action="store_true", help="leave out frames and point clouds of people"
    )
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    """Prints the comparison, if there are several runs, and the page's path."""
    from keras_reid.report.comparison import comparison_text
    from keras_reid.report.page import write_report

    first, *others = args.runs
    path = write_report(first, not args.no_pictures, compare=others, out=args.out, force=args.force)
    if others:
        print(comparison_text(args.runs))
    print(path)
