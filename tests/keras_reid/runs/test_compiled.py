import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from data_pipelines.preparation import collate
from keras_reid import Run, build_model, open_model
from keras_reid.runs import compiled
from keras_reid.runs.compiled import FrozenEmbedder, LiteEmbedder
from keras_reid.runs.compiling import write_compiled
from keras_reid.runs.embedder import KerasEmbedder
from tests.tiny_recipes import tiny_recipe

FORMATS = Path(__file__).parents[2] / "formats"


@pytest.mark.parametrize("folder", ["v1", "v1/colour"])
def test_a_frozen_graph_gives_every_output_that_keras_gives(folder, tmp_path):
    exact = open_model(FORMATS / folder / "run", in_keras=True)
    write_compiled(exact.model, tmp_path / "model.pb")
    frozen = FrozenEmbedder(tmp_path / "model.pb", exact.card, "")
    example = exact.card.preparation.example
    batches = [collate([example(n) for n in frames]) for frames in ([1], [9, 4], [6])]
    with ThreadPoolExecutor(3) as pool:
        for batch, outputs in zip(batches, pool.map(frozen.predict, batches), strict=True):
            expected = exact.predict(batch)
            assert outputs.keys() == expected.keys()
            for name, array in expected.items():
                np.testing.assert_allclose(outputs[name], array, atol=1e-5, strict=True)
    with pytest.raises(RuntimeError, match="count"):
        frozen.predict({name: array for name, array in batch.items() if name != "count"})


def test_a_run_answers_as_released_with_no_tensorflow_and_prints_nothing():
    code = (
        "import sys, numpy as np, keras_reid\n"
        "recorded = dict(np.load('vectors.npz')); vectors = recorded.pop('vectors')\n"
        "embedding = keras_reid.open_model('run').embed_prepared(recorded)\n"
        "print(np.allclose(embedding.vectors, vectors, atol=1e-3), 'tensorflow' in sys.modules)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=FORMATS / "v2", env=environment, capture_output=True
    )
    assert (result.stdout.split(), result.stderr) == ([b"True", b"False"], b"")


def test_only_the_streams_that_ask_for_it_are_rounded(tmp_path):
    guide = {"inputs": ["flow", "pose"], "depth": 18, "weights": None, "taps": [1], "int8": True}
    recipe = tiny_recipe("video", {"input.pose": "files", "model.guide": guide})
    model = build_model(recipe, people=2)
    first, second = (stream.trunk.blocks[0] for stream in model.streams)
    second.set_weights(first.get_weights())  # The converter stores equal kernels once.
    exact = KerasEmbedder.from_model(model, recipe, ())
    write_compiled(model, tmp_path / "model.tflite")
    lite = LiteEmbedder(tmp_path / "model.tflite", exact.card, "")

    frame = recipe.input.example(1) | {"mirrored": np.array([True])}
    features = lite._run("encode", frame)
    errors = {x.name: np.abs(features[x.name] - x.features(frame)).max() for x in model.streams}
    assert errors["main"] < 1e-4 < errors["guide"] < 0.1
    batch = collate([recipe.input.example(frames) for frames in (9, 1, 4)])
    outputs = lite.predict(batch)
    for name, array in exact.predict(batch).items():
        np.testing.assert_allclose(outputs[name], array, atol=0.01, strict=True)


@pytest.fixture
def rounded(tmp_path, monkeypatch):
    """A run that asks for 8 bits, and the names under which it has failed to compile."""
    run, names = Run(shutil.copytree(FORMATS / "v2/colour/run", tmp_path / "run")), []
    _replace(run.recipe_file, "  main:\n", "  main:\n    int8: true\n")
    monkeypatch.setattr(compiled, "cached_file", lambda name, *_: names.append(name))
    return run, names


def test_a_run_that_cannot_be_compiled_is_left_to_keras(rounded):
    run, names = rounded
    assert isinstance(open_model(run.path), KerasEmbedder)
    assert len(names) == 1


def test_a_change_to_any_file_of_a_run_compiles_it_again(rounded):
    run, names = rounded
    compiled.open_compiled(run)
    for file in (run.recipe_file, run.card_file, run.model_file):
        file.write_bytes(file.read_bytes() + b"\n")
        compiled.open_compiled(run)
    assert len(set(names)) == 4


@pytest.mark.parametrize("part", ["name: co_attention", "backbone: resnet"])
def test_a_users_own_part_is_never_compiled(rounded, part):
    run, names = rounded
    _replace(run.recipe_file, part, f"{part}_of_mine")
    assert (compiled.open_compiled(run), names) == (None, [])


def _replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
