"""Several runs' figures side by side."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonpath

from data_pipelines.errors import InputError
from keras_reid.report.results import RunLike, as_run
from keras_reid.runs.folder import Run

FIGURES = {"rank1": "Rank-1", "rank5": "Rank-5", "map": "mAP", "minp": "mINP", "nauc": "nAUC"}


def name_runs(runs: Sequence[RunLike]) -> dict[str, Run]:
    """The runs by as little of their paths as tells them apart."""
    paths = [as_run(run).path.resolve() for run in runs]
    parent = commonpath([path.parent for path in paths])
    return {path.relative_to(parent).as_posix(): Run(path) for path in paths}


def comparison_table(runs: Sequence[RunLike]) -> list[list[str]]:
    """A header, a row for each run, and the mean of any that differ only in fold and seed."""
    table = [["Run", "Data", "Queries", *FIGURES.values()]]
    repeats = defaultdict(list)
    for name, run in name_runs(runs).items():
        if not run.metrics_file.exists():
            raise InputError(f"{run.path} has no test figures. Give a run that has finished.")
        metrics = run.metrics
        rates = (f"{metrics[key]:.1%}" for key in FIGURES)
        table.append([name, run.data.name, str(metrics["queries"]), *rates])
        recipe = run.recipe.model_dump_json(exclude={"train": {"fold", "seed"}})
        repeats[recipe, run.data].append((name, metrics))

    for (_, data), group in repeats.items():
        if len(group) > 1:
            queries = sum(metrics["queries"] for _, metrics in group)
            rates = (_mean([metrics[key] for _, metrics in group]) for key in FIGURES)
            name = f"Mean ± sd of the {len(group)} like {group[0][0]}"
            table.append([name, data.name, str(queries), *rates])
    return table


def comparison_text(runs: Sequence[RunLike]) -> str:
    """`comparison_table` in aligned columns."""
    table = comparison_table(runs)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table)


def _mean(rates: list[float]) -> str:
    return f"{statistics.mean(rates):.1%} ± {100 * statistics.stdev(rates):.1f}"
