"""Writes settings.md from the settings classes and their docstrings: `make settings`."""

import inspect
import json
import pkgutil
import re
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from data_pipelines.errors import InputError
from data_pipelines.settings import Settings
from keras_reid import backbones, models
from keras_reid.backbones.base import backbone_class
from keras_reid.models.factory import model_class
from keras_reid.recipes.recipe import MatchSettings, Recipe, TrainSettings

PAGE = Path(__file__).with_suffix(".md")

_OPENING = """\
# Settings

Every key of a [recipe](training.md#change-a-setting), as in `--set train.steps=500`. A default \
holds where the recipe says nothing: the built-in recipes are in `keras_reid/recipes`, and a run's \
`config.yaml` lists the values that it used. The section `search` is a \
[search space](scaling.md#write-a-search-space).

`make settings` writes this page from the settings classes.
"""
_WORDS = {"integer": "whole number", "string": "text", "boolean": "true or false"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_ATTRIBUTE = re.compile(r"^    (\w+): (.+(?:\n {8}.+)*)", re.MULTILINE)


def page() -> str:
    """The whole page. A class that others hold follows the first of those."""
    sections = {cls: title for title, cls in _sections() if cls.model_fields}
    titles: dict[type[Settings], str] = {}

    def add(cls: type[Settings], title: str) -> None:
        titles[cls] = title
        for held in (x for field in cls.model_fields.values() for x in _classes(field.annotation)):
            if held not in sections | titles:
                add(held, f"### {held.__name__.removesuffix('Settings')}")

    for cls, title in sections.items():
        add(cls, title)
    anchors = {
        cls.__name__: re.sub(r"[^\w ]", "", title).strip().lower().replace(" ", "-")
        for cls, title in titles.items()
    }
    return "\n".join([_OPENING, *(_table(title, cls, anchors) for cls, title in titles.items())])


def _meanings(cls: type[Settings]) -> dict[str, str]:
    """What the `Attributes` of a class and of its bases say of each setting."""
    docs = (inspect.cleandoc(base.__doc__ or "") for base in reversed(cls.__mro__))
    listed = (each for doc in docs for each in _ATTRIBUTE.findall(doc.partition("Attributes:")[2]))
    return {name: " ".join(text.split()) for name, text in listed}


def _sections() -> Iterator[tuple[str, type[Settings]]]:
    yield "## `train`", TrainSettings
    yield "## `match`", MatchSettings
    for section in ("input", "augment"):
        for cls in _classes(Recipe.model_fields[section].annotation):
            yield f"## `{section}`, with `kind: {cls.model_fields['kind'].default}`", cls
    for name, cls in _parts(models, model_class):
        yield f"## `model`, with `name: {name}`", cls
    for name, cls in _parts(backbones, backbone_class):
        yield f"## A stream, with `backbone: {name}`", cls


def _parts(package: ModuleType, find: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    for module in pkgutil.iter_modules(package.__path__):
        with suppress(InputError):  # The file holds something else.
            yield module.name, find(module.name).settings_type


def _classes(annotation: Any) -> list[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return [annotation]
    return [each for part in typing.get_args(annotation) for each in _classes(part)]


def _table(title: str, cls: type[Settings], anchors: dict[str, str]) -> str:
    summary = " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())
    lines = [title, "", summary, "", "| Key | Values | Default | Meaning |", "|---|---|---|---|"]
    schema, meanings = cls.model_json_schema(), _meanings(cls)
    for name, field in cls.model_fields.items():
        if name != "kind":
            values = _values(schema["properties"][name], anchors, schema.get("$defs", {}))
            default = field.get_default(call_default_factory=True)
            default = "" if field.is_required() else _yaml(default)
            lines.append(f"| `{name}` | {values} | {default} | {meanings.get(name, '')} |")
    return "\n".join([*lines, ""])


def _values(schema: dict[str, Any], anchors: dict[str, str], named: dict[str, Any]) -> str:
    inner = partial(_values, anchors=anchors, named=named)
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in anchors:  # An alias of a type.
            return inner(named[name])
        return f"[{name.removesuffix('Settings')}](#{anchors[name]})"
    if "anyOf" in schema:
        return ", or ".join(map(inner, schema["anyOf"]))
    if choices := schema.get("enum"):
        return ", ".join(map(_yaml, choices))
    if "prefixItems" in schema:
        return f"{len(schema['prefixItems'])} × {inner(schema['prefixItems'][0])}"
    if "items" in schema:
        return f"list of {inner(schema['items'])}"
    if "additionalProperties" in schema:
        return f"name: {inner(schema['additionalProperties'])}"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema]
    return f"{_WORDS.get(schema['type'], schema['type'])} {' and '.join(bounds)}".strip()


def _yaml(value: Any) -> str:
    value = round(value, 4) if isinstance(value, float) and value > 1 else value
    text = json.dumps(value, default=lambda each: each.model_dump(mode="json"))
    return "`{}`".format(text.replace('"', ""))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
