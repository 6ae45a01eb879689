"""The format of runs and exports, and the settings that have moved since the first."""

import copy
from collections.abc import Iterator
from typing import Any

from data_pipelines.errors import InputError

FORMAT_VERSION = 2

_MOVED: dict[str | None, dict[str, str | None]] = {
    None: {"match.bounded": None},
    "recurrent_attention": {
        "model.anchor": "drift_penalty",
        "model.wander": "random_glimpse_share",
        "model.snap": "snap_to_body",
        "model.embedded": "embedded_glimpses",
        "model.shrinkage": None,
    },
}
"""For every model, then by its name: format 1's keys with their new names, or None if removed."""


def check_version(version: Any, source: object) -> None:
    """Refuses what a later release wrote."""
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade keras-reid."
        )


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """A stored recipe of format 1, or its `model` section alone under that key, as it is today."""
    values = copy.deepcopy(values)
    for section, path, new in _moved(values):
        value = section.pop(path[-1])
        if new:
            section[new] = value
    return values


def refuse_moved(values: dict[str, Any], source: object) -> None:
    """Tells whoever still writes format 1's keys what has become of them."""
    faults = [
        f"'{'.'.join(path)}' " + (f"is now '{'.'.join([*path[:-1], new])}'" if new else "is gone")
        for _, path, new in _moved(values)
    ]
    if faults:
        raise InputError(f"{source}: {'; '.join(faults)}. Change the recipe, or --set, to match.")


def _moved(values: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[str], str | None]]:
    """Each old key among the settings or the search space: its section, path and new name."""
    name = _section(values, ["model"]).get("name")
    for key, new in (_MOVED[None] | _MOVED.get(str(name), {})).items():
        for path in (key.split("."), ["search", *key.split(".")]):
            if path[-1] in (section := _section(values, path[:-1])):
                yield section, path, new


def _section(values: Any, path: list[str]) -> dict[str, Any]:
    for part in path:
        values = values.get(part) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}
