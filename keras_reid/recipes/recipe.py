"""The form of a recipe, and reading one by name or from a file."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from data_pipelines.errors import InputError
from data_pipelines.kinds import AnyAugmentation, AnyPreparation
from data_pipelines.settings import Settings
from keras_reid.recipes.migration import FORMAT_VERSION, check_version, refuse_moved, upgrade

_BUILT_IN = Path(__file__).parent


class TrainSettings(Settings):
    """How a model is fitted.

    Attributes:
        steps: Steps of gradient descent. 0 keeps a closed-form fit as it is.
        pretrain_share: The length of the pre-training stage, as a share of `steps`.
        batch_size: Windows in a step, over all replicas.
        clips_per_person: The K of P×K sampling.
        optimizer: AdamW, or SGD with `momentum`.
        learning_rate: The peak rate.
        pretrain_learning_rate: The peak rate of pre-training, which always uses AdamW.
        momentum: Of SGD.
        weight_decay: Decoupled from the gradient. It spares biases and normalisation.
        schedule: What the rate does after its warm-up.
        warmup_share: The share of the steps over which the rate rises from zero.
        clip_norm: A bound on the norm of the whole batch's gradient.
        losses: Registered losses to add to the model's own, each with its weight.
        validations: How many times a stage is validated and checkpointed.
        mixed_precision: Where there is a GPU, a colour model's trunks compute in float16.
        seed: Decides the initial weights, the batches, the noise and any automatic split.
        fold: Which official split to use, where the data set has several.
    """

    steps: NonNegativeInt
    pretrain_share: float = Field(0.0, ge=0)
    batch_size: PositiveInt = 16
    clips_per_person: PositiveInt = 2
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    pretrain_learning_rate: PositiveFloat = 2e-3
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: float = Field(5e-4, ge=0)
    schedule: Literal["cosine", "constant"] = "cosine"
    warmup_share: float = Field(0.05, ge=0, lt=1)
    clip_norm: PositiveFloat | None = 5.0
    losses: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    validations: PositiveInt = 5
    mixed_precision: bool = False
    seed: NonNegativeInt = 0
    fold: NonNegativeInt = 0


class MatchSettings(Settings):
    """How two clips are compared.

    Attributes:
        top_fraction: Their similarity is the mean of this share of their best vector pairs.
    """

    top_fraction: float = Field(0.2, gt=0, le=1)


class Recipe(Settings):
    """Everything but the data that decides a run.

    Attributes:
        input: How clips are prepared.
        augment: How training examples are drawn from them.
        model: `name`, a file of `keras_reid.models` or a registered model, and its settings.
        train: How it is fitted.
        match: How its embeddings are compared.
        search: The space that `keras-reid tune` searches.
    """

    input: AnyPreparation
    augment: AnyAugmentation
    model: dict[str, Any]
    train: TrainSettings
    match: MatchSettings = MatchSettings()
    search: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.augment.kind != self.input.kind:
            raise ValueError(f"augment.kind must be {self.input.kind}, as input.kind is")
        if not isinstance(self.model.get("name"), str):
            raise ValueError("'model.name' is missing")
        return self

    def to_yaml(self) -> str:
        """The recipe with every default written out, as `load_recipe` reads it."""
        values = {"format_version": FORMAT_VERSION} | self.model_dump(mode="json")
        return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


RecipeLike = Recipe | str | PathLike[str]


def built_in_recipes() -> list[str]:
    """The names that `load_recipe` knows."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_recipe(recipe: RecipeLike, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Reads a built-in recipe or a YAML file, then applies `overrides` such as `train.steps`.

    A file may say `extends: <name or file>` and give only what differs.
    """
    if isinstance(recipe, Recipe):
        values, source = recipe.model_dump(mode="json"), "The recipe"
    else:
        values, source = _read(str(recipe), Path(), ()), str(recipe)
    for key, value in (overrides or {}).items():
        for part in reversed(key.split(".")):
            value = {part: value}
        values = _merge(values, value)
    refuse_moved(values, source)
    return Recipe.parse(values, source)


def is_run_recipe(path: Path) -> bool:
    """Whether training wrote this file into a run, where someone else might have named it so."""
    signs = (".lock", "card.json", "checkpoints/train.npz")
    return path.name == "config.yaml" and any((path.parent / each).exists() for each in signs)


def parse_overrides(assignments: list[str]) -> dict[str, Any]:
    """Reads the `key=value` words of `--set`. Values are YAML."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes key=value, as in train.steps=500. Received '{key}'.")
        overrides[key.strip()] = _parse_yaml(value, f"--set {assignment}")
    return overrides


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = (_BUILT_IN / f"{name}.yaml" if name in built_in_recipes() else folder / name).resolve()
    if not path.is_file():
        raise InputError(
            f"There is no recipe '{name}'. Give a YAML file or one of: "
            f"{', '.join(built_in_recipes())}."
        )
    if path in children:
        raise InputError(f"{path} extends itself. Remove the loop.")
    values = _parse_yaml(path.read_bytes(), path)
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a recipe: it should hold 'key: value' lines.")
    if "format_version" in values:
        check_version(values.pop("format_version"), path)
    elif is_run_recipe(path):
        values = upgrade(values)
    if "extends" not in values:
        return values
    parent = _read(str(values.pop("extends")), path.parent, (*children, path))
    return _merge(parent, values)


def _parse_yaml(text: str | bytes, source: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def _merge(base: Any, change: Any) -> Any:
    """`change` laid over `base`. Another `name`, `kind` or `backbone` starts a section afresh."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    if any(key in change and change[key] != base.get(key) for key in ("name", "kind", "backbone")):
        return change
    return base | {key: _merge(base.get(key), value) for key, value in change.items()}
