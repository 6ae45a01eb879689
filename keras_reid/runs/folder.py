"""The files of a run."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_pipelines.datasets.dataset import Dataset, open_dataset
from data_pipelines.errors import InputError
from data_pipelines.storage import hold_folder, read_json, write_text
from keras_reid.embedding.card import ModelCard
from keras_reid.recipes.recipe import Recipe, is_run_recipe, load_recipe

_FIRST_KINDS = {"recurrent_attention": "glimpses", "co_attention": "snippets"}
"""What cards of format 1 leave unsaid, by the model's name."""


@dataclass(frozen=True)
class Run:
    """A run's folder, which only its owner can enter. Reading it needs no TensorFlow."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    @property
    def recipe_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def model_file(self) -> Path:
        return self.path / "model.keras"

    @property
    def card_file(self) -> Path:
        return self.path / "card.json"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.json"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def _history_file(self) -> Path:
        return self.path / "history.json"

    @property
    def _data_file(self) -> Path:
        return self.path / "data.json"

    def exists(self) -> bool:
        """Whether training has begun here."""
        return self.recipe_file.exists()

    def is_trained(self) -> bool:
        """Whether the final model has been written."""
        return self.card_file.exists()

    @property
    def recipe(self) -> Recipe:
        if not self.exists():
            raise InputError(f"{self.path} is not a run. Give the --out folder of a training.")
        return load_recipe(self.recipe_file)

    @property
    def card(self) -> ModelCard:
        if not self.is_trained():
            raise InputError(
                f"{self.path} holds no trained model. Give the --out folder of a training; if it "
                "was interrupted, repeat its command to finish it."
            )
        card = ModelCard.from_json(self.card_file.read_bytes(), self.card_file)
        if card.checksum or card.kind:
            return card
        return card.model_copy(update={"kind": _FIRST_KINDS.get(self.recipe.model["name"])})

    @property
    def metrics(self) -> dict[str, Any]:
        """The test figures, as `evaluate --json` gives them."""
        return read_json(self.metrics_file)

    @property
    def history(self) -> list[dict[str, Any]]:
        """One row a checkpoint: `stage`, `step`, mean training figures, and `val_*` figures."""
        return read_json(self._history_file) if self._history_file.exists() else []

    @property
    def data(self) -> Path:
        """The data set that it was trained on."""
        return self.path / read_json(self._data_file)["path"]

    def dataset(self) -> Dataset:
        """The data set, split as it was for training."""
        train = self.recipe.train
        return open_dataset(self.data, train.seed, train.fold, unlabelled=True)

    def record(self, row: dict[str, Any]) -> None:
        """Adds a row to `history`, in place of any that an interrupted attempt left for it."""
        place = row["stage"], row["step"]
        rows = [old for old in self.history if (old["stage"], old["step"]) != place]
        write_text(self._history_file, json.dumps([*rows, row], indent=1))

    @contextmanager
    def claim(
        self, recipe: Recipe, resolve: Callable[[Recipe], Recipe] = load_recipe
    ) -> Iterator[None]:
        """Holds the folder for training with `recipe`, refusing to overwrite anything else.

        `resolve` writes out the settings that a run of an earlier release does not list.
        """
        marker = self.recipe_file if is_run_recipe(self.recipe_file) else self.card_file
        with hold_folder(marker, "run"):
            if not self.exists():
                write_text(self.recipe_file, recipe.to_yaml())
            elif changes := list(_changes(resolve(self.recipe).model_dump(), recipe.model_dump())):
                raise InputError(
                    f"{self.path} holds a different run ({'; '.join(changes[:3])}). "
                    "Choose another --out, or delete it."
                )
            yield

    def bind(self, dataset: Dataset) -> None:
        """Records the data set, refusing other training data than the run began with."""
        source, folder = dataset.source.resolve(), self.path.resolve()
        root = source if source.is_dir() else source.parent
        clips = [
            [str(each.clip).removeprefix(str(root)), each.person, each.camera, each.part]
            for each in dataset.fitted
        ]
        digest = hashlib.sha256(json.dumps(clips).encode()).hexdigest()
        if self._data_file.exists() and read_json(self._data_file)["digest"] != digest:
            raise InputError(
                f"{self.path} holds a run on other clips than those of {dataset.source}. "
                "Choose another --out, or delete it."
            )
        path = source.relative_to(folder) if source.is_relative_to(folder) else source
        write_text(self._data_file, json.dumps({"path": str(path), "digest": digest}))


def _changes(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key} is {old}, not {new}"
