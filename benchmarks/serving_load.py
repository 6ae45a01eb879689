"""8 clients send 2,000 requests to `keras-reid serve`, and a new version arrives halfway (Linux).

    python -m benchmarks.serving_load

Each request asks for the latest version and is not retried. It counts as failed unless its
answer is what that version gives in process. The clips are synthetic.
"""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from benchmarks.harness import print_table
from benchmarks.served import export_untrained, memory_mb, serve, tail
from data_pipelines.preparation import collate
from serving import signatures
from serving.address import Address
from serving.saved_model import SavedModelEmbedder
from serving.wire.tensors import predict_request, read_tensor

CLIENTS = 8
REQUESTS = 2000
ROWS = 8
LENGTHS = (4, 9, 14, 20)


def main() -> None:
    """Prints one row for each eighth of the run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "depth")
        paths = [export_untrained("depth-scratch", folder, {"train.seed": seed}) for seed in (1, 2)]
        models = {int(path.name): SavedModelEmbedder(path) for path in paths}
        batches = [collate([models[1].card.preparation.example(frames)]) for frames in LENGTHS]
        truth = {
            n: [model.predict(b)["embeddings"] for b in batches] for n, model in models.items()
        }
        messages = [predict_request("depth", signatures.EMBED, batch) for batch in batches]
        waiting = paths[1].rename(folder / "waiting")

        with serve(folder) as (address, pid), ThreadPoolExecutor(CLIENTS) as pool:
            options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
            server = Address.parse(address).server
            channels = [grpc.insecure_channel(server, options) for _ in range(CLIENTS)]
            stubs = [PredictionServiceStub(channel) for channel in channels]

            def send(index: int) -> tuple[int, float, float]:
                """The version that answered or 0 for a failure, the time, and the memory."""
                if index == REQUESTS // 2:
                    waiting.rename(paths[1])
                clip, start = index % len(LENGTHS), time.perf_counter()
                try:
                    response = stubs[index % CLIENTS].Predict(requests[clip], timeout=30)
                    version = response.model_spec.version.value
                    answer = read_tensor(response.outputs["embeddings"])
                    version *= np.allclose(answer, truth[version][clip], atol=1e-4)
                except grpc.RpcError:
                    version = 0
                return version, 1000 * (time.perf_counter() - start), memory_mb(pid)

            requests = [PredictRequest.FromString(each.SerializeToString()) for each in messages]
            results = np.array(list(pool.map(send, range(REQUESTS))))

    rows = []
    for indices in np.split(np.arange(REQUESTS), ROWS):
        versions, times, memory = results[indices].T
        counts = Counter(versions)
        rows.append(
            [indices[-1] + 1, counts[0], counts[1], counts[2], tail(times), f"{memory.max():.0f}"]
        )
    print_table(
        ["Requests", "Failed", "Version 1", "Version 2", "p50 / p99, ms", "Server, MB"], rows
    )


if __name__ == "__main__":
    main()
