"""`identify` among 100,000 clips beside ten, with the ready colour model.

The ten are synthetic walkers. The rest are random vectors, with a few strong directions and many
weak ones, as real ones have.
"""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Goal, best_time, print_goals, run_python
from benchmarks.samples import enrolled, walkers
from data_pipelines.records import Clip
from keras_reid import Gallery, open_model
from keras_reid.embedding.card import ModelCard
from keras_reid.gallery.sources import Source
from keras_reid.gallery.store import Entry, Store

FEW, MANY, CLIPS_EACH = 10, 100_000, 2


def _crowd(card: ModelCard, clips: int) -> Iterator[Entry]:
    rng, ranks = np.random.default_rng(0), np.arange(1, card.width + 1, dtype=np.float32)

    def draw(count: int, decay: float) -> np.ndarray:
        spreads = np.sqrt(ranks**-decay / np.sum(ranks**-decay))
        return rng.standard_normal((count, card.width), np.float32) * spreads

    for index, person in enumerate(draw(clips // CLIPS_EACH, 1.0).repeat(CLIPS_EACH, axis=0)):
        vectors = person + 0.8 * draw(1, 0.5) + 0.6 * draw(card.preparation.windows.limit, 0.3)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        yield Entry(str(index // CLIPS_EACH), Source(Clip(Path()), str(index).encode()), vectors)


def _goal(how: str, few: float, many: float) -> Goal:
    work, goal = f"`identify` among {MANY:,} clips, {how}", "At most 2× as long as among ten"
    result = f"{many / few:.2f}×: {many:.3g} s against {few:.3g} s"
    return Goal(work, goal, result, many <= 2 * few)


def goals() -> Iterator[Goal]:
    """As a whole command, and in a `Gallery` that is open."""
    with tempfile.TemporaryDirectory() as scratch:
        model, folder = open_model("video"), Path(scratch)
        known = walkers(folder / "walkers", "video", FEW)
        small = enrolled(folder / "small.db", model, known)
        large = Gallery(shutil.copy(small.path, folder / "large.db"), model)
        with Store.write(large.path) as store:
            store.add(_crowd(model.card, MANY - FEW))
        clip, galleries = known[0].clip.path, (small, large)
        assert large.identify(clip)[0].candidates[0].person == known[0].person

        command = partial(run_python, "-m", "keras_reid", "identify")
        yield _goal(
            "the command", *(best_time(partial(command, x.path, clip), 3) for x in galleries)
        )
        yield _goal("in Python", *(best_time(partial(x.identify, clip), 10) for x in galleries))


if __name__ == "__main__":
    print_goals(goals())
