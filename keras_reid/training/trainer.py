"""Carrying out the stages that a model lists."""

import logging
from collections.abc import Sequence

from data_pipelines.batches import TrainingBatches
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset
from data_pipelines.errors import InputError
from keras_reid.models.stages import Adaptation, ClosedFormFit, Descent, Pretraining, Stage
from keras_reid.recipes.recipe import Recipe
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from keras_reid.training.calibrating import measure_strangers
from keras_reid.training.closed_form import ClosedForm
from keras_reid.training.loop import Figures, Loop
from keras_reid.training.selection import OnValidation, Selection
from keras_reid.training.strategy import Team

logger = logging.getLogger(__name__)


class Trainer:
    """Trains the model of `embedder` into `run`. All workers must use theirs together."""

    def __init__(
        self,
        embedder: KerasEmbedder,
        recipe: Recipe,
        dataset: Dataset,
        cache: ClipCache,
        run: Run,
        team: Team,
        on_validation: OnValidation | None = None,
    ) -> None:
        self._embedder, self._model = embedder, embedder.model
        self._recipe, self._dataset, self._cache = recipe, dataset, cache
        self._run, self._team = run, team
        self._selection = Selection(embedder, dataset, cache, run, on_validation)
        self._everyone = (*dataset.train, *(dataset.val if dataset.val_is_held_out else ()))
        self._stages = self._model.stages()
        self._head = next((each.then for each in self._stages if isinstance(each, Descent)), None)

    def train(self) -> None:
        """Runs the stages, and on the chief saves the weights that did best on validation."""
        self._check(self._stages)
        train = self._recipe.train
        loop = Loop("train", self._model, train, self._validate)
        solved = None
        for stage in self._stages:
            match stage:
                case Pretraining():
                    self._pretrain(stage)
                case ClosedFormFit():
                    solved = self._solve(stage, self._team)
                    if self._team.is_chief and train.steps:
                        loop.log(self._run, 0, {})  # So that descent has to beat it.
                case Descent() if train.steps:
                    loop.run(self._batches(), self._run, self._team)
        if not self._team.is_chief:
            return
        step = 0
        if train.steps:
            step = self._selection.restore_best()
            logger.info("Keeping the weights of step %d, the best on validation.", step)
        elif self._dataset.val:
            loop.log(self._run, 0, {})
        self.save(None if step else solved)

    def save(self, solved: ClosedForm | None = None) -> None:
        """Finishes the model as it stands: fits any head that follows descent, and calibrates.

        Args:
            solved: The fit that is all of the model's training, if descent added nothing to it.
                It is cheap, so in the end it takes in the clips that were held out of it.
        """
        closed_form = solved or self._solve_head()
        unseen = closed_form if closed_form and closed_form.adapts else solved
        strangers = measure_strangers(self._embedder, self._dataset, self._cache, unseen)
        if closed_form:
            closed_form.fit(self._everyone if solved else self._dataset.train)
        self._embedder.save(self._run, strangers)

    def _check(self, stages: Sequence[Stage]) -> None:
        for kind, key, what in (
            (Pretraining, "pretrain_share", "pre-training"),
            (Descent, "steps", "gradient descent"),
        ):
            if getattr(self._recipe.train, key) and not any(isinstance(s, kind) for s in stages):
                raise InputError(f"This model has no stage of {what}. Set train.{key}=0.")

    def _pretrain(self, stage: Pretraining) -> None:
        train = self._recipe.train
        if steps := int(train.steps * train.pretrain_share):
            changes = {"steps": steps, "optimizer": "adamw", "schedule": "cosine", "losses": {}}
            changes["learning_rate"] = train.pretrain_learning_rate
            with stage.lend(self._team.strategy) as learner:
                loop = Loop("pretrain", learner, train.model_copy(update=changes))
                loop.run(self._batches(), self._run, self._team)

    def _solve(self, stage: ClosedFormFit, team: Team) -> ClosedForm:
        views, seed = self._recipe.augment.views, self._recipe.train.seed
        clips = (*self._everyone, *self._dataset.unlabelled)
        closed_form = ClosedForm(self._model, clips, self._cache, team, views, seed, stage)
        closed_form.fit(self._dataset.train)
        return closed_form

    def _solve_head(self) -> ClosedForm | None:
        """Fits the head that follows descent, if there is one, on the chief alone."""
        return self._solve(self._head, Team.alone()) if self._head else None

    def _validate(self, step: int) -> Figures:
        # Class scores judge the training people, and pass through no head but an adapted one.
        is_closed = {each.person for each in self._dataset.val} <= set(self._embedder.card.people)
        is_stale = step > 0 if isinstance(self._head, Adaptation) else not is_closed
        if is_stale:
            self._solve_head()
        return self._selection.validate(step, keep=self._recipe.train.steps > 0)

    def _batches(self) -> TrainingBatches:
        train = self._recipe.train
        sizes = train.batch_size, train.clips_per_person
        return TrainingBatches(
            self._dataset.train, self._cache, self._recipe.augment, *sizes, train.seed
        )
