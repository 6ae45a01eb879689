"""Search a recipe's settings on validation data. The same command resumes a sweep."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("recipe", help="a built-in name, or a YAML file with a search section")
    parser.add_argument("--data", type=Path, required=True, help="a manifest or folder")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="the sweep's folder")
    parser.add_argument("--trials", type=int, default=16, metavar="N", help="default: %(default)s")
    options.add_overrides(parser)
    parser.add_argument(
        "--parallel", type=int, default=4, metavar="N", help="most at once (default: %(default)s)"
    )
    parser.add_argument("--cpus", type=int, metavar="N", help="cores for each trial")
    parser.add_argument("--gpus", type=float, metavar="N", help="GPUs for each trial, as 0.5 or 2")
    parser.add_argument("--address", help="a Ray cluster to join (default: a private local Ray)")


def run(args: argparse.Namespace) -> None:
    """Sweeps, and prints the best trial."""
    from keras_reid.recipes.recipe import parse_overrides
    from tuning.results import summary
    from tuning.sweep import tune_recipe

    sweep = tune_recipe(
        args.recipe,
        args.data,
        args.out,
        args.trials,
        parse_overrides(args.set),
        parallel=args.parallel,
        cpus=args.cpus,
        gpus=args.gpus,
        address=args.address,
    )
    print(summary(sweep))
