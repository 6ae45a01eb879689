"""Searching a recipe's settings on validation data."""

import os
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import open_dataset
from data_pipelines.errors import InputError
from keras_reid.recipes.recipe import RecipeLike, load_recipe
from tuning.folder import Sweep
from tuning.resources import Share, machines
from tuning.results import write_results
from tuning.session import ray_session, require_ray
from tuning.space import Space


def tune_recipe(
    recipe: RecipeLike,
    data: str | PathLike[str],
    out: str | PathLike[str],
    trials: int = 16,
    overrides: Mapping[str, Any] | None = None,
    *,
    parallel: int = 4,
    cpus: int | None = None,
    gpus: float | None = None,
    address: str | None = None,
) -> Sweep:
    """Runs a sweep, or resumes the one that the same arguments began. Test clips are never read.

    Args:
        recipe: A recipe with a `search` section.
        data: A manifest or a folder.
        out: The sweep's folder.
        trials: How many points to try. Raising it extends a sweep.
        overrides: Changes to the recipe or to its space, such as `{"train.steps": 500}`.
        parallel: The most trials at once. Fewer let each learn more from those before it.
        cpus: Cores for each trial; by default, as many as leave room for `parallel` trials.
        gpus: GPUs for each trial, perhaps a fraction; by default one, if there are any.
        address: A Ray cluster whose machines all see `data` and `out` at the same paths.
    """
    require_ray()
    if min(trials, parallel) < 1:
        raise InputError(f"--trials and --parallel are at least 1 (received {trials}, {parallel}).")
    recipe = load_recipe(recipe, overrides)
    extremes = list(Space(recipe).extremes())
    sweep, data = Sweep(Path(out).resolve()), Path(data).resolve()
    dataset = open_dataset(data, recipe.train.seed, recipe.train.fold)

    from keras_reid.models.factory import resolve_model
    from keras_reid.training.strategy import check_batch_size

    recipe = resolve_model(recipe)
    variants = [resolve_model(load_recipe(recipe, point)) for point in extremes]
    # A cluster's machines each have their own cache folder, unless a shared one is named.
    is_shared = not address or os.environ.get("KERAS_REID_CACHE")
    cache = ClipCache(recipe.input, None if is_shared else sweep.path / "cache")
    with sweep.claim(recipe, data, resolve_model):
        known = sweep.trials
        if len(known) < trials or not all(trial.is_settled for trial in known):
            with ray_session(address):
                from tuning.search import Search

                cluster = machines()
                share = Share.plan(cluster, cpus, gpus, min(parallel, trials))
                share.require(cluster, 1)
                for variant in variants:
                    check_batch_size(variant.train.batch_size, share.replicas)
                cache.fill([*dataset.train, *dataset.val])
                Search(sweep, recipe, data, cache.root.absolute(), share).run(trials, parallel)
        write_results(sweep)
    return sweep
