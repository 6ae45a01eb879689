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
