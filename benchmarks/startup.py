"""How soon the command line answers, beside the time that importing TensorFlow takes.

Each model has been compiled by an earlier command, which `best_time` does not count.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Goal, best_time, print_goals, run_python
from benchmarks.samples import untrained_run, walkers
from keras_reid.embedding.opening import READY_MODELS

TRAINED = {"video": "video", "depth": "depth-scratch"}
"""The recipe that is timed for each kind of clip."""

_command = partial(run_python, "-m", "keras_reid")


def _times(folder: Path) -> Iterator[tuple[str, float]]:
    for kind, recipe in TRAINED.items():
        asked = walkers(folder / kind, kind)[0]
        models = {f"the ready model `{kind}`": kind} if kind in READY_MODELS else {}
        models[f"a run of `{recipe}`"] = untrained_run(recipe, folder / "runs" / recipe)
        for index, (name, model) in enumerate(models.items()):
            gallery = folder / f"{kind}{index}.db"
            _command("enroll", gallery, "--data", folder / kind, "--model", model)
            identify = partial(_command, "identify", gallery, asked.clip.path)
            yield f"A cold `identify` of a 1 s clip, {name}", best_time(identify, 3)


def goals() -> Iterator[Goal]:
    """A row for each kind of model."""
    peer = best_time(partial(run_python, "-c", "import tensorflow"), 2)
    with tempfile.TemporaryDirectory() as scratch:
        for work, seconds in _times(Path(scratch)):
            result = f"{seconds / peer:.2f} of it: {seconds:.2f} s against {peer:.2f} s"
            yield Goal(work, "Half of `import tensorflow`", result, 2 * seconds <= peer)


if __name__ == "__main__":
    print_goals(goals())
    print(f"\n`keras-reid --help` takes {best_time(partial(_command, '--help')):.2f} s.")
