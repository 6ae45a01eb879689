"""The loop of gradient descent, for every stage of every model."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from data_pipelines.batches import TrainingBatches
from data_pipelines.errors import InputError
from keras_reid.models.factory import loss_function
from keras_reid.models.learner import Learner
from keras_reid.recipes.recipe import TrainSettings
from keras_reid.runs.folder import Run
from keras_reid.training.checkpoint import read_checkpoint, restore, snapshot, write_checkpoint
from keras_reid.training.optimizer import make_optimizer
from keras_reid.training.strategy import Team

logger = logging.getLogger(__name__)

Figures = dict[str, float]


@dataclass(frozen=True)
class Loop:
    """One stretch of gradient descent, which resumes from its own checkpoint.

    Attributes:
        name: Names the checkpoint, the progress bar and the logs.
        learner: What is trained.
        settings: For how long, and with which optimizer.
        validate: Called on the chief at each checkpoint with the step; its figures are logged.
    """

    name: str
    learner: Learner
    settings: TrainSettings
    validate: Callable[[int], Figures] = lambda step: {}

    def run(self, batches: TrainingBatches, run: Run, team: Team) -> None:
        """Trains up to `settings.steps`. All workers must call this together."""
        learner, steps = self.learner, self.settings.steps
        file = run.checkpoints / f"{self.name}.npz"
        with team.strategy.scope():
            losses = {loss_function(name): weight for name, weight in self.settings.losses.items()}
            learner.compile(make_optimizer(self.settings), self.settings.clip_norm, losses)
            learner.optimizer.build(learner.trainable_weights)
        state = [*learner.variables, *learner.optimizer.variables]

        start = 0
        if saved := team.exchange(read_checkpoint(file) if team.is_chief else {})[0]:
            restore(state, saved)
            start = int(saved["step"])
            if start == steps:
                return
            logger.info("Resuming %s from step %d.", self.name, start)

        # With an end in sight, the workers would ask each other at each step whether it has come.
        stream = team.strategy.distribute_datasets_from_function(
            lambda context: batches.dataset(start, steps, context).repeat()
        )

        def replica_step(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
            # A function's arguments are on no device, and workers cannot gather such a tensor.
            return learner.train_step(tf.nest.map_structure(tf.identity, batch))

        @tf.function(input_signature=[stream.element_spec], autograph=False)
        def train_step(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
            logs = team.strategy.run(replica_step, (batch,))
            return team.strategy.experimental_local_results(logs)[0]

        marks = {math.ceil(mark) for mark in np.linspace(0, steps, self.settings.validations + 1)}
        recent = defaultdict(list)
        hidden = None if team.is_chief else True
        with tqdm(desc=self.name, initial=start, total=steps, unit="step", disable=hidden) as bar:
            for step, batch in zip(range(start + 1, steps + 1), stream, strict=False):
                for name, value in train_step(batch).items():
                    recent[name].append(float(value))
                self._check_finite(step, recent["loss"][-1])
                bar.set_postfix(loss=f"{recent['loss'][-1]:.3f}", refresh=False)
                bar.update()
                if step not in marks:
                    continue
                checkpoint = snapshot(state, step=step)
                self._check_finite(step, *checkpoint.values())
                if team.is_chief:
                    bar.clear()
                    self.log(run, step, {name: float(np.mean(v)) for name, v in recent.items()})
                    write_checkpoint(file, checkpoint)
                recent.clear()

    def log(self, run: Run, step: int, figures: Figures) -> None:
        """Validates, and writes the figures to stderr, TensorBoard and the run's history."""
        figures = figures | self.validate(step)
        line = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        logger.info("%s, step %d: %s", self.name, step, line)
        run.record({"stage": self.name, "step": step, **figures})
        writer = tf.summary.create_file_writer(str(run.logs / self.name))
        with writer.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(name, value)
        writer.close()

    def _check_finite(self, step: int, *values: float | np.ndarray) -> None:
        if not all(np.isfinite(value).all() for value in values):
            raise InputError(
                f"The loss or the weights became NaN at step {step} of {self.name}, so training "
                "stopped. Earlier checkpoints are kept. Try a lower train.learning_rate."
            )
