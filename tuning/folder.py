"""The files of a sweep. They are all that a sweep needs in order to resume."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from data_pipelines.errors import InputError
from data_pipelines.settings import Settings
from data_pipelines.storage import hold_folder, private_folder, read_json, write_text
from keras_reid.recipes.recipe import Recipe
from keras_reid.runs.folder import Run
from tuning.space import Point

FORMAT_VERSION = 1
METRIC = "val_selection"


class Trial(Settings):
    """One point of the space, and how far it has come.

    Attributes:
        number: From 0, in the order of drawing.
        settings: What it changes in the recipe.
        state: `stopped` means early, by the scheduler.
        error: Why it failed.
    """

    number: int
    settings: Point
    state: Literal["begun", "stopped", "finished", "failed"] = "begun"
    error: str = ""

    @property
    def is_settled(self) -> bool:
        """Whether resuming leaves it alone. A failed trial is tried again."""
        return self.state in ("stopped", "finished")


@dataclass(frozen=True)
class Sweep:
    """A sweep's folder, which only its owner can enter. Reading it needs no Ray."""

    path: Path

    @property
    def table_file(self) -> Path:
        return self.path / "trials.csv"

    @property
    def plot_file(self) -> Path:
        return self.path / "trials.png"

    @property
    def best_recipe_file(self) -> Path:
        return self.path / "best.yaml"

    @property
    def best_run(self) -> Run:
        return Run(self.path / "best")

    @property
    def trials(self) -> list[Trial]:
        trials = [Trial.parse(read_json(file), file) for file in self.path.glob("trials/*.json")]
        return sorted(trials, key=lambda trial: trial.number)

    def run(self, trial: Trial) -> Run:
        """Where `trial` trains."""
        return Run(self.path / "trials" / f"{trial.number:03}")

    def validations(self, trial: Trial) -> list[dict[str, Any]]:
        """The rows of a trial's history that have validation figures, by step."""
        rows = [row for row in self.run(trial).history if METRIC in row]
        return sorted(rows, key=lambda row: row["step"])

    def peak(self, trial: Trial) -> dict[str, Any]:
        """The validation whose weights the trial keeps; empty if it has had none."""
        return max(self.validations(trial), key=lambda row: row[METRIC], default={})

    def record(self, trial: Trial) -> None:
        """Adds a trial, or replaces the one of its number."""
        private_folder(self.path / "trials")
        write_text(self.run(trial).path.with_suffix(".json"), trial.model_dump_json(indent=1))

    @contextmanager
    def claim(
        self, recipe: Recipe, data: Path, resolve: Callable[[Recipe], Recipe]
    ) -> Iterator[None]:
        """Holds the folder for this sweep, refusing to overwrite anything else.

        `resolve` writes out the settings that a sweep of an earlier release does not list.
        """
        file = self.path / "sweep.json"
        plan = {
            "format_version": FORMAT_VERSION,
            "recipe": recipe.model_dump(mode="json"),
            "data": str(data),
        }
        with hold_folder(file, "sweep"):
            if not self.trials:
                write_text(file, json.dumps(plan, indent=1))
            stored = read_json(file)
            earlier = resolve(Recipe.parse(stored.get("recipe"), file))
            stored["recipe"] = earlier.model_dump(mode="json")
            if changed := [key for key in plan if stored.get(key) != plan[key]]:
                raise InputError(
                    f"{self.path} holds a sweep with another {changed[0]}; see {file.name}. "
                    "Choose another --out, or delete it."
                )
            yield
