"""`search` among 100,000 people's tracks beside ten, as whole commands.

The scans hold only what a search reads. Their vectors are random, about a real crop's.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Goal, best_time, data_folder, print_goals, run_python
from keras_reid import open_model
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.similarity import centroid
from keras_reid.scenes.catalogue import Catalogue
from keras_reid.scenes.records import Index, Person, Video, Visit

FEW, MANY, CAMERAS = 10, 100_000, 4


def write_scan(folder: Path, count: int, model: Embedder, query: np.ndarray) -> Path:
    """A scan of so many people, who each came once."""
    vectors = query + np.random.default_rng(0).standard_normal((count, len(query)), "f4") / 20
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    names = [f"camera{each}" for each in range(CAMERAS)]
    videos = [Video(name=x, path=x, location=x, camera=x, fps=25, frames=25 * count) for x in names]
    people = [
        Person(id=at + 1, visits=[Visit(video=name, start=at, end=at + 1)], passages=[(name, at)])
        for at in range(count)
        for name in [names[at % CAMERAS]]
    ]
    index = Index(
        model=model.address, fingerprint=model.card.fingerprint, videos=videos, people=people
    )
    looks = ({x.visits[0].video: vector} for x, vector in zip(people, vectors, strict=True))
    folder.mkdir()
    (folder / "scan.json").write_text(index.model_dump_json())
    Catalogue.of(index, zip(people, looks, strict=True)).write(folder / "search.bin")
    return folder


def goals() -> Iterator[Goal]:
    """The one row."""
    model, photo = open_model("video"), min((data_folder() / "ward/clips").glob("*/*/*"))
    query, times = centroid(model.embed(photo).vectors), []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (FEW, MANY):
            scan = write_scan(Path(scratch, str(count)), count, model, query)
            search = partial(run_python, "-m", "keras_reid", "search", scan, photo, "--json")
            times.append(best_time(search, 3))
    few, many = times
    result = f"{many / few:.2f}×: {many:.2f} s against {few:.2f} s"
    yield Goal(
        f"`search` among {MANY:,} tracks",
        "At most 2× as long as among ten",
        result,
        many <= 2 * few,
    )


if __name__ == "__main__":
    print_goals(goals())
