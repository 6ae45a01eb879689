import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

from data_pipelines.errors import InputError
from keras_reid.lite.compiled import Compiled
from keras_reid.lite.converting import Step, convert
from keras_reid.lite.files import MOST_CACHED, cached_file

ROWS = np.random.default_rng(0).normal(size=(5, 64)).astype(np.float32)


@pytest.fixture(scope="module")
def network():
    layers = [keras.layers.Dense(64, "relu", name="wide"), keras.layers.Dense(8, name="last")]
    return keras.Sequential([keras.Input((64,)), *layers])


@pytest.fixture(scope="module")
def content(network):
    step = Step(lambda x: {"out": network(x["rows"])}, {"rows": tf.TensorSpec((None, 64))})
    return convert(network, {"run": step}, lambda path, shape: shape == (64, 64))


@pytest.fixture
def compiler(content, tmp_path, monkeypatch):
    """Copies a converted file, and counts its calls."""
    (tmp_path / "made").write_bytes(content)
    code = "import shutil, sys; shutil.copy(*sys.argv[2:]); open(sys.argv[1], 'a').write('x')"
    (tmp_path / "copier.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("KERAS_REID_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("KERAS_REID_CACHE", str(tmp_path / "own"))
    return "copier", str(tmp_path / "calls"), str(tmp_path / "made")


def test_it_is_compiled_once_and_answers_nearly_as_keras_does(network, compiler, tmp_path):
    def answer(count):
        return Compiled("net", compiler, [])("run", {"rows": ROWS[:count]})["out"]

    with ThreadPoolExecutor(3) as pool:
        errors = [np.abs(x - network(ROWS[: len(x)])).max() for x in pool.map(answer, (1, 3, 5))]
    assert 1e-4 < min(errors) <= max(errors) < 0.05
    assert (tmp_path / "calls").read_text() == "x"


def test_a_flipped_bit_is_reported(compiler):
    file = Compiled("net", compiler, []).file
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.unlink()
    file.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Compiled("net", compiler, [])


def test_read_only_weights_leave_it_to_the_cache_folder(compiler, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path / "weights")
    assert not Compiled("net", compiler, []).file.is_relative_to(tmp_path / "weights")


def test_a_failure_is_one_message(compiler):
    with pytest.raises(InputError, match=r"Cannot compile net.*No module named nothing.*copy"):
        Compiled("net", ["nothing"], [])


def test_the_cache_keeps_what_was_used_last(compiler):
    first = cached_file("first", "tflite", compiler)
    for age in range(1, MOST_CACHED + 1):
        os.utime(shutil.copy(first, first.with_name(f"other{age}")), (0, 1000 - age))
    os.utime(first, (0, 0))
    assert cached_file("first", "tflite", compiler) == first
    kept = {file.name for file in first.parent.glob("[!.]*")}
    assert kept == {first.name, *(f"other{age}" for age in range(1, MOST_CACHED))}


def test_a_damaged_file_in_the_cache_is_made_again(compiler, content):
    cached_file("net", "tflite", compiler).write_bytes(b"junk")
    assert cached_file("net", "tflite", compiler).read_bytes() == content


def test_the_cache_gives_nothing_where_it_cannot_compile_or_write(compiler, tmp_path, monkeypatch):
    assert cached_file("net", "tflite", ["nothing"]) is None
    monkeypatch.setenv("KERAS_REID_CACHE", str(tmp_path / "made"))
    assert cached_file("net", "tflite", compiler) is None
