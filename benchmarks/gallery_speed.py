"""Searching a gallery of 100,000 synthetic clips, beside a small gallery."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import best_time, print_table
from data_pipelines.records import Clip
from keras_reid.embedding.card import ModelCard
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.snapshot import Snapshot
from keras_reid.gallery.sources import Source
from keras_reid.gallery.store import Entry, Store
from keras_reid.matching.decision import decide
from keras_reid.matching.similarity import centroid, set_similarity
from keras_reid.training.pipeline import train_model
from serving.export import export_run
from serving.server import Server

PEOPLE, CLIPS_EACH, QUERIES = 50_000, 2, 200
WIDTH, TOP_FRACTION = 512, 0.2

_PEOPLE_AT_ONCE = 2500


class Crowd:
    """Embeddings with a few strong directions and many weak ones, as real ones have.

    The shares are set so that `closeness` resembles that of `video` on people whom it never saw.
    """

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._common = self._draw(1, decay=0) * 0.25
        self._people = self._draw(PEOPLE + QUERIES, decay=1.0) + self._common

    def clips(self, people: np.ndarray) -> list[np.ndarray]:
        """A new clip of each of `people`, with 2 to 14 snippets."""
        counts = self._rng.integers(2, 15, len(people))
        noise = self._rng.uniform(0.5, 1.15, (len(people), 1)).astype(np.float32)
        clips = self._people[people] + noise * self._draw(len(people), decay=0.5)
        vectors = clips.repeat(counts, axis=0) + 0.6 * self._draw(counts.sum(), decay=0.3)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.split(vectors, counts.cumsum()[:-1])

    def closeness(self) -> str:
        """The mean and spread of the scores of different people, and of one person."""
        scores = set_similarity(*(self.clips(np.arange(200)) for _ in range(2)), TOP_FRACTION)
        parts = scores[~np.eye(200, dtype=bool)], scores.diagonal()
        return " and ".join(f"{part.mean():.2f} ± {part.std():.2f}" for part in parts)

    def _draw(self, count: int, decay: float) -> np.ndarray:
        variances = np.arange(1, WIDTH + 1, dtype=np.float32) ** -decay
        spreads = np.sqrt(variances / variances.sum())
        return self._rng.standard_normal((count, WIDTH), np.float32) * spreads


def _search_rows(path: Path, card: ModelCard) -> Iterator[list[str]]:
    """Fills the gallery a part at a time, then asks about enrolled people and strangers."""
    crowd = Crowd()
    asked = np.arange(PEOPLE - QUERIES // 2, PEOPLE + QUERIES // 2)
    queries = [centroid(each) for each in crowd.clips(asked)]
    with Store.write(path) as store:
        for start in range(0, PEOPLE, _PEOPLE_AT_ONCE):
            people = np.arange(start, start + _PEOPLE_AT_ONCE).repeat(CLIPS_EACH)
            pairs = enumerate(zip(people, crowd.clips(people), strict=True))
            store.add(
                Entry(str(person), Source(Clip(Path()), f"{start}/{index}".encode()), vectors)
                for index, (person, vectors) in pairs
            )

    with Store.read(path) as store:
        start_time = time.perf_counter()
        roster = Snapshot.read(store, card).roster(store)
        read_time = time.perf_counter()
        firsts = [decide(roster, query).candidates[0].person for query in queries]
        search_time = (time.perf_counter() - read_time) / QUERIES
    right = (np.array(firsts) == asked.astype(str))[: QUERIES // 2]
    yield ["Scores of different people, and of one", crowd.closeness(), "", ""]
    yield ["Reading and checking it", f"{read_time - start_time:.2f} s", "", ""]
    yield ["One decision", f"{1000 * search_time:.1f} ms", "", f"{right.mean():.1%} rank first"]


def _identify(gallery: Path, clip: Path, model: str) -> None:
    command = [sys.executable, "-m", "keras_reid", "identify", gallery, clip, "--model", model]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _rows(folder: Path) -> Iterator[list[str]]:
    overrides = {"train.steps": 2, "train.validations": 1, "model.width": WIDTH}
    run = train_model("depth", out=folder / "run", overrides=overrides, test=False)
    clip, small, large = run.dataset().val[0].clip.path, folder / "small.db", folder / "large.db"
    Gallery(small, run.path).enroll("walker", clip)
    shutil.copy(small, large)
    yield from _search_rows(large, run.card)

    export_run(run.path, folder / "export")
    with Server(folder / "export", port=0) as server:
        for name, model, repeats in (("a run", str(run.path), 1), ("gRPC", server.address, 3)):
            times = [
                best_time(partial(_identify, path, clip, model), repeats) for path in (large, small)
            ]
            yield [
                f"`keras-reid identify` with {name}",
                f"{times[0]:.2f} s",
                f"one clip enrolled: {times[1]:.2f} s",
                f"{times[0] / times[1]:.2f}× as long",
            ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        title = f"{PEOPLE * CLIPS_EACH:,} clips, {WIDTH} wide"
        print_table([title, "Ours", "Baseline", "Result"], _rows(Path(scratch)))
