"""Score a run on its test split, or any model on other data."""

import argparse
import json
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help=options.MODEL_HELP)
    parser.add_argument("--data", type=Path, help="a manifest or folder (default: the run's own)")
    parser.add_argument(
        "--people", choices=("same", "new"), help="who is meant by names that were trained on"
    )
    parser.add_argument("--single-shot", action="store_true", help="ask about single frames")
    parser.add_argument("--rerank", action="store_true", help="add k-reciprocal re-ranking")
    options.add_rate(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(args: argparse.Namespace) -> None:
    """Prints the figures."""
    from keras_reid.evaluation.runs import evaluate_run

    result = evaluate_run(
        args.model, args.data, args.single_shot, args.rerank, args.false_accept_rate, args.people
    )
    print(json.dumps(result.metrics()) if args.json else result.summary())
