import re
import subprocess
import sys
from pathlib import Path

import pytest

import keras_reid

ROOT = Path(__file__).parents[1]
LIGHT = [
    "data_pipelines.cache",
    "data_pipelines.datasets.dataset",
    "data_pipelines.kinds",
    "keras_reid.embedding.opening",
    "keras_reid.evaluation.runs",
    "keras_reid.gallery.drawing",
    "keras_reid.gallery.rebuilding",
    "keras_reid.matching.reranking",
    "keras_reid.ready.embedder",
    "serving.client",
    *(
        ".".join(path.parent.relative_to(ROOT).parts)
        for package in ("data_pipelines", "keras_reid", "serving", "tuning")
        for path in (ROOT / package).rglob("__init__.py")
    ),
]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (f"import {', '.join(LIGHT)}", {"tensorflow", "keras", "ray"}),
        ("from keras_reid.cli.main import build_parser; build_parser()", {"numpy", "pydantic"}),
    ],
    ids=["library", "help"],
)
def test_heavy_libraries_are_not_imported(code, absent):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not absent & set(loaded)


def test_every_public_name_can_be_had_and_is_known_to_type_checkers():
    declared = re.findall(r"import (\w+) as \1", Path(keras_reid.__file__).read_text())
    assert sorted(declared) == sorted(keras_reid._HOMES)
    for name in declared:
        assert getattr(keras_reid, name).__name__ == name
        assert name in dir(keras_reid)
