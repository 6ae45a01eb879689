"""Train a model and test it. The same command resumes an interrupted run."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument(
        "recipe", nargs="?", default="depth", help="a built-in name or a YAML file (default: depth)"
    )
    parser.add_argument("--data", type=Path, help="a manifest or folder (default: synthetic)")
    parser.add_argument("--out", type=Path, metavar="RUN", help="default: runs/RECIPE")
    options.add_overrides(parser)
    cluster = parser.add_argument_group("training with Ray (needs the `tune` extra)")
    cluster.add_argument("--workers", type=int, metavar="N", help="how many workers to start")
    cluster.add_argument("--address", help="a Ray cluster to join (default: a private local one)")
    cluster.add_argument("--gpus", type=int, metavar="N", help="GPUs for each worker")


def run(args: argparse.Namespace) -> None:
    """Trains, and prints the test figures."""
    from keras_reid.evaluation.summary import summarise
    from keras_reid.recipes.recipe import load_recipe, parse_overrides

    recipe = load_recipe(args.recipe, parse_overrides(args.set))
    out = args.out or Path("runs", Path(args.recipe).stem)

    if args.workers or args.address or args.gpus:
        from tuning.cluster import train_on_cluster

        trained = train_on_cluster(
            recipe, args.data, out, args.workers or 1, args.address, args.gpus
        )
    else:
        from keras_reid.training.pipeline import train_model

        trained = train_model(recipe, args.data, out)
    if trained.metrics_file.exists():  # Only the chief of several machines has results.
        print(summarise(trained.metrics))
