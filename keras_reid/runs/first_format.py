"""Checking a run of format 1 against its card, which holds no checksum.

Its fingerprint serves instead. That left out whatever was at the defaults of the time, so they
are recorded beside this file.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import keras
import yaml

_DEFAULTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def first_fingerprint(model: keras.Model, stored: dict[str, Any]) -> str:
    """The fingerprint that format 1 gave `model`, which it described as `stored`."""
    preparation, settings = (stored["config"][name] for name in ("preparation", "settings"))
    parts = [_changed(preparation, preparation["kind"]), _changed(settings, stored["class_name"])]
    digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode())
    for weight in model.weights:
        digest.update(weight.numpy().tobytes())
    return digest.hexdigest()


def _changed(values: Any, section: str) -> Any:
    if isinstance(values, list):
        return [_changed(each, section) for each in values]
    if not isinstance(values, dict):
        return values
    defaults = _DEFAULTS.get(section, {})
    return {
        key: _changed(value, key)
        for key, value in values.items()
        if key not in defaults or value != defaults[key]
    }
