"""gRPC against the same export in process, and the client's import against the official stubs'.

The clips are synthetic and the weights untrained, which changes no timing. The server is
`keras-reid serve`, in its own process on loopback, with one client waiting for each answer.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import best_time, print_table, run_python
from benchmarks.served import export_untrained, latencies, serve, tail
from data_pipelines.records import Clip
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.embedding.opening import open_model

FRAMES = 100
SECONDS = 8

IMPORTS = {
    "serving.client": "import serving.client",
    "official stubs": "from tensorflow_serving.apis import prediction_service_pb2_grpc",
}


def compare(kind: str, folder: Path) -> Iterator[list[object]]:
    """One row for a clip that is already prepared, and one for its files."""
    write_walkers(folder / "clips", kind, people=1, cameras=1, clips=1, frames=FRAMES)
    clip = Clip(next(folder.glob("clips/walker00/cam0/0*")))
    export_untrained(kind, folder / "export")
    with serve(folder / "export") as (address, _):
        models = open_model(folder / "export"), open_model(address)
        prepared = models[0].card.preparation.prepare(clip)
        megabytes = sum(array.nbytes for array in prepared.values()) / 1e6
        cases = {
            f"prepared, {megabytes:.1f} MB": [partial(m.embed_prepared, prepared) for m in models],
            "files": [partial(model.embed, clip) for model in models],
        }
        for source, calls in cases.items():
            local, remote = latencies(SECONDS, *calls)
            tails = map(tail, (local, remote))
            yield [kind, source, len(local), *tails, f"{local.sum() / remote.sum():.1%}"]


def main() -> None:
    """Prints both tables."""
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            [
                "Model",
                "From",
                "Calls",
                "In process p50 / p99, ms",
                "gRPC p50 / p99, ms",
                "Throughput kept",
            ],
            (row for kind in ("depth", "video") for row in compare(kind, Path(scratch, kind))),
        )
    seconds = {
        name: best_time(partial(run_python, "-c", code), repeats=3)
        for name, code in IMPORTS.items()
    }
    slowest = seconds["official stubs"]
    print_table(
        ["Import, with Python's start", "Seconds", "Speed-up"],
        ([name, f"{each:.2f}", f"{slowest / each:.1f}×"] for name, each in seconds.items()),
    )


if __name__ == "__main__":
    main()
