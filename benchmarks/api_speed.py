"""`keras-reid api` against the same `Gallery.identify` in process, with the ready colour model.

    python -m benchmarks.api_speed

The people are synthetic, which changes no timing. The service has its own process, on loopback,
with one client that reads the files, uploads them and waits for each answer.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.served import Client, jpeg, latencies, serve_api, tail
from data_pipelines.synthetic.crowd.sites import film_site
from keras_reid import Gallery

MODEL = "video"
PEOPLE = 18
FRAMES = (1, 8, 25)
SECONDS = 8


def upload(client: Client, folder: Path) -> list[dict[str, object]]:
    """The service's answer about a folder of frames."""
    fields = [("frame", (file.name, file.read_bytes())) for file in folder.iterdir()]
    return client.call("POST", "/identify", fields)[1]


def compare(gallery: Gallery, url: str, folder: Path) -> Iterator[list[object]]:
    """One row for each length of clip."""
    (sighting,) = film_site(seed=1, people=1, cameras=1, frames=max(FRAMES))
    for frames in FRAMES:
        (clip := folder / str(frames)).mkdir()
        for index, frame in enumerate(sighting.frames[:frames]):
            (clip / f"{index}.jpg").write_bytes(jpeg(frame))
        calls = partial(gallery.identify, clip), partial(upload, Client(url), clip)
        (own,), (served,) = (call() for call in calls)
        assert abs(own.score - served["score"]) < 1e-4, (own, served)
        local, remote = latencies(SECONDS, *calls)
        yield [frames, len(local), tail(local), tail(remote), f"{local.sum() / remote.sum():.1%}"]


def main() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Gallery(Path(scratch, "people.db"), MODEL)
        for sighting in film_site(seed=1, people=PEOPLE, cameras=1):
            gallery.enroll(f"person{sighting.person}", sighting.frames)
        with serve_api(gallery.path, MODEL) as (url, _):
            times = [f"{where} p50 / p99, ms" for where in ("In process", "HTTP")]
            header = ["JPEG frames", "Calls", *times, "Throughput kept"]
            print_table(header, compare(gallery, url, Path(scratch)))


if __name__ == "__main__":
    main()
