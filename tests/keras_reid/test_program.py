import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("setup", "message"),
    [("", "nothing is not a model"), ("sys.modules['keras'] = None", "this needs keras")],
    ids=["whole", "client only"],
)
def test_a_command_that_needs_tensorflow_prints_only_its_own_message(setup, message, tmp_path):
    code = f"import sys; from keras_reid.cli.main import main\n{setup}\nsys.exit(main())"
    command = [sys.executable, "-c", code, "export", "nothing", "--out", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"keras-reid: {message}")


@pytest.mark.parametrize(("chosen", "expected"), [(None, "true"), ("false", "false")])
def test_gpu_memory_is_set_to_grow_before_tensorflow_loads(chosen, expected):
    name = "TF_FORCE_GPU_ALLOW_GROWTH"
    spy = f"""
import os, sys
class Spy:
    def find_spec(module, *_):
        if module == "tensorflow":
            sys.exit(os.environ.get("{name}", "unset"))
sys.meta_path.insert(0, Spy)
import keras_reid.cli.main, tensorflow
"""
    env = {key: value for key, value in (os.environ | {name: chosen}).items() if value}
    command = [sys.executable, "-c", spy]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.stderr.strip() == expected
