import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_command_that_starts_tensorflow_prints_only_its_own_message(tmp_path):
    command = [sys.executable, "-m", "keras_reid", "export", "nothing", "--out", str(tmp_path)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert line.startswith("keras-reid: nothing is not a model")
