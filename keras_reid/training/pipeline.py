"""A training run, from a recipe and a data set to a tested model."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset, open_dataset
from data_pipelines.errors import InputError
from data_pipelines.storage import atomic_path, write_text
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.evaluation.scoring import score
from keras_reid.models.base import ReidModel
from keras_reid.models.factory import build_model, model_class, model_settings, resolve_model
from keras_reid.recipes.recipe import Recipe, RecipeLike, load_recipe
from keras_reid.report.page import write_report
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from keras_reid.tracking.datasets import with_subjects
from keras_reid.training.selection import OnValidation
from keras_reid.training.strategy import Team, check_batch_size
from keras_reid.training.trainer import Trainer

logger = logging.getLogger(__name__)


def train_model(
    recipe: RecipeLike = "depth",
    data: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    on_validation: OnValidation | None = None,
    test: bool = True,
) -> Run:
    """Trains a model, or resumes the run that the same arguments began.

    Args:
        recipe: A built-in recipe's name, a YAML file or a `Recipe`.
        data: A manifest or a folder. Without it, synthetic walkers are used.
        out: The run's folder; `runs/<recipe>` by default.
        overrides: Changes to the recipe, such as `{"train.steps": 500}`.
        on_validation: Called with the step and the figures of each validation.
        test: Whether to score the test clips and write the report. If not, they are never read.
    """
    name = recipe.model["name"] if isinstance(recipe, Recipe) else Path(recipe).stem
    run = Run(Path(out or Path("runs", name)))
    recipe = resolve_model(load_recipe(recipe, overrides))
    team = Team.discover()
    team.agree("their recipe or settings", recipe.to_yaml())
    check_batch_size(recipe.train.batch_size, team.strategy.num_replicas_in_sync)
    with team.watch(), ExitStack() as held:
        with team.together():
            # Faulty data is refused before the folder is claimed, so that it can be mended.
            dataset = _open(Path(data), recipe) if data else None
            cache = _prepare(dataset, recipe, test and team.is_chief) if dataset else None
            if team.is_chief:
                held.enter_context(run.claim(recipe, resolve_model))
        if not (dataset and cache):
            dataset = _open(_walkers(recipe, run, team), recipe)
            cache = _prepare(dataset, recipe, test)
        with team.together():
            if team.is_chief:
                run.bind(dataset)
        team.agree("their data", [each.person for each in dataset.fitted])
        # The chief's word counts, since the others need not see its folder.
        is_trained = team.poll("trained" if run.is_trained() else "")[0]
        embedder = None if is_trained else _new_model(recipe, dataset, team)
        if embedder:
            Trainer(embedder, recipe, dataset, cache, run, team, on_validation).train()
        if test and team.is_chief and not run.report_file.exists():
            _test(embedder, dataset, cache, run)
        team.exchange({})  # A worker that left before the chief would count as lost.
    return run


def save_run(
    network: ReidModel, recipe: RecipeLike, data: str | PathLike[str], out: str | PathLike[str]
) -> Run:
    """Makes a run of a model that was trained with `fit`: finishes, calibrates and tests it.

    Args:
        network: The model. A head that follows descent is fitted in it.
        recipe: What it was built from.
        data: The data set whose training clips it was trained on.
        out: A folder that holds no run yet.
    """
    recipe, run = resolve_model(load_recipe(recipe)), Run(Path(out))
    dataset = _open(Path(data), recipe)
    built = recipe.input, model_settings(recipe), len(dataset.people)
    if (network.preparation, network.settings, network.people) != built:
        raise InputError(
            f"The model was not built from this recipe for the {len(dataset.people)} training "
            f"people of {data}. Give the recipe and the data that it was built for."
        )
    if run.exists():
        raise InputError(f"{run.path} holds a run already. Choose another folder, or delete it.")
    cache = _prepare(dataset, recipe, test=True)
    embedder = KerasEmbedder.from_model(network, recipe, dataset.people)
    with run.claim(recipe):
        run.bind(dataset)
        Trainer(embedder, recipe, dataset, cache, run, Team.alone()).save()
        _test(embedder, dataset, cache, run)
    return run


def _walkers(recipe: Recipe, run: Run, team: Team) -> Path:
    logger.info("No data was given, so this run uses synthetic walkers.")
    folder = run.path.resolve() / "walkers"
    if recipe.input.kind not in ("depth", "video"):
        raise InputError(f"Synthetic walkers have no {recipe.input.kind} form. Give --data.")
    if team.is_chief and not folder.exists():
        with atomic_path(folder) as draft:
            write_walkers(draft, recipe.input.kind, seed=recipe.train.seed)
    team.exchange({})  # The others wait for the chief.
    return folder / "manifest.csv"


def _open(data: Path, recipe: Recipe) -> Dataset:
    train = recipe.train
    adapts = model_class(recipe.model["name"]).adapts(model_settings(recipe))
    dataset = open_dataset(data.resolve(), train.seed, train.fold, unlabelled=adapts)
    if train.steps and not (len(dataset.people) > 1 and dataset.val):
        raise InputError(
            f"Gradient descent needs more named people than {data} has. Set train.steps=0."
        )
    return with_subjects(dataset, recipe.input)


def _prepare(dataset: Dataset, recipe: Recipe, test: bool) -> ClipCache:
    cache = ClipCache(recipe.input)
    cache.fill([*dataset.fitted, *(dataset.test if test else ())])
    return cache


def _new_model(recipe: Recipe, dataset: Dataset, team: Team) -> KerasEmbedder:
    with team.strategy.scope():
        model = build_model(recipe, len(dataset.people))
    return KerasEmbedder.from_model(model, recipe, dataset.people)


def _test(embedder: KerasEmbedder | None, dataset: Dataset, cache: ClipCache, run: Run) -> None:
    if not dataset.query:
        logger.info("The model is %s. Testing it would take named clips.", run.path)
        return
    evaluation = score(embedder or KerasEmbedder.from_run(run), dataset, "test", cache.load)
    write_text(run.metrics_file, json.dumps(evaluation.metrics(), indent=1))
    logger.info("The report is %s.", write_report(run, evaluation=evaluation))
