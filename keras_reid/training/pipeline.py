"""A training run, from a recipe and a data set to a tested model."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import tensorflow as tf

from data_pipelines.batches import TrainingBatches
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset, open_dataset
from data_pipelines.errors import InputError
from data_pipelines.storage import atomic_path, write_text
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.evaluation.scoring import score
from keras_reid.matching.calibration import calibrate
from keras_reid.models.factory import build_model, resolve_model
from keras_reid.recipes.recipe import Recipe, RecipeLike, load_recipe
from keras_reid.report.page import write_report
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from keras_reid.training.closed_form import ClosedForm
from keras_reid.training.loop import Stage
from keras_reid.training.selection import OnValidation, Selection
from keras_reid.training.strategy import Team, check_batch_size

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
    split = recipe.train.seed, recipe.train.fold
    with team.watch(), ExitStack() as held:
        with team.together():
            # Faulty data is refused before the folder is claimed, so that it can be mended.
            dataset = open_dataset(Path(data).resolve(), *split) if data else None
            cache = _prepare(dataset, recipe, test and team.is_chief) if dataset else None
            if team.is_chief:
                held.enter_context(run.claim(recipe))
        if not (dataset and cache):
            dataset = open_dataset(_walkers(recipe, run, team), *split)
            cache = _prepare(dataset, recipe, test)
        with team.together():
            if team.is_chief:
                run.bind(dataset)
        team.agree("their data", [each.person for each in (*dataset.train, *dataset.val)])
        # The chief's word counts, since the others need not see its folder.
        is_trained = team.poll("trained" if run.is_trained() else "")[0]
        embedder = None if is_trained else _fit(recipe, dataset, cache, run, team, on_validation)
        if test and team.is_chief and not run.report_file.exists():
            _test(embedder or KerasEmbedder.from_run(run), dataset, cache, run)
        team.exchange({})  # A worker that left before the chief would count as lost.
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


def _prepare(dataset: Dataset, recipe: Recipe, test: bool) -> ClipCache:
    cache = ClipCache(recipe.input)
    cache.fill(
        [*dataset.train, *dataset.val, *((*dataset.query, *dataset.gallery) if test else ())]
    )
    return cache


def _fit(
    recipe: Recipe,
    dataset: Dataset,
    cache: ClipCache,
    run: Run,
    team: Team,
    on_validation: OnValidation | None,
) -> KerasEmbedder:
    """Runs the stages, and on the chief saves the best model with its calibration."""
    train = recipe.train
    batches = TrainingBatches(
        dataset.train, cache, recipe.augment, train.batch_size, train.clips_per_person, train.seed
    )
    with team.strategy.scope():
        model = build_model(recipe, len(batches.people))
    embedder = KerasEmbedder.from_model(model, recipe, batches.people)
    selection = Selection(embedder, dataset, cache, run, on_validation)

    if steps := int(train.steps * train.pretrain_share):
        changes = {"steps": steps, "optimizer": "adamw", "schedule": "cosine"}
        changes["learning_rate"] = train.pretrain_learning_rate
        with model.pretraining(team.strategy) as learner:
            Stage("pretrain", learner, train.model_copy(update=changes)).run(batches, run, team)

    everyone = (*dataset.train, *(dataset.val if dataset.val_is_held_out else ()))
    closed_form = None
    if model.has_closed_form:
        closed_form = ClosedForm(model, everyone, cache, team, recipe.augment.views, train.seed)
        closed_form.fit(dataset.train)

    stage = Stage("train", model, train, selection.validate)
    if team.is_chief and (closed_form or not train.steps):
        stage.log(run, 0, {})
    stage.run(batches, run, team)
    if not team.is_chief:
        return embedder

    step = selection.restore_best()
    logger.info("Keeping the weights of step %d, the best on validation.", step)
    if model.ends_in_closed_form:
        alone = Team(tf.distribute.get_strategy())
        ClosedForm(model, dataset.train, cache, alone).fit(dataset.train)
    # A closed-form fit that descent did not improve can afford to be cross-fitted and refitted.
    refit = closed_form if step == 0 else None
    folds = refit.cross_fit(everyone) if refit else []
    match = recipe.match
    calibration = (
        calibrate(folds, match.top_fraction) if folds else selection.calibrate(match.bounded)
    )
    if refit:
        refit.fit(everyone)
    embedder.save(run, calibration)
    return embedder


def _test(embedder: KerasEmbedder, dataset: Dataset, cache: ClipCache, run: Run) -> None:
    evaluation = score(embedder, dataset, "test", cache.load)
    write_text(run.metrics_file, json.dumps(evaluation.metrics(), indent=1))
    logger.info("The report is %s.", write_report(run, evaluation=evaluation))
