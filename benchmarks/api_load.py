"""8 clients send 2,000 requests to `keras-reid api`, whose model's server is killed once (Linux).

    python -m benchmarks.api_load

Each client enrols people, identifies the photos whose enrolment was acknowledged, and forgets one
person. An answer is wrong unless its first candidate is the photo's person, or if it mentions
someone whom that client has forgotten. No request is repeated. The photos are synthetic, and the
model is small and untrained.
"""

import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import print_table
from benchmarks.served import Client, export_untrained, jpeg, memory_mb, serve, serve_api, tail
from data_pipelines.synthetic.crowd.sites import film_site
from keras_reid import Gallery
from serving.address import Address

CLIENTS = 8
REQUESTS = 2000
ENROL_EVERY = 25
ROWS = 8
SMALL = {"model.main.depth": 18, "model.main.weights": None, "model.main.taps": [1]}


class Result(NamedTuple):
    """One request: its status, whether its answer was wrong, its time and the service's memory."""

    status: int
    is_wrong: bool
    milliseconds: float
    megabytes: float


def act(url: str, pid: int, photos: dict[str, bytes], results: list[Result]) -> set[str]:
    """One client's requests. Returns whom the service has said that it holds."""
    client, waiting, held, gone = Client(url), list(photos), [], set()
    steps = REQUESTS // CLIENTS
    for step in range(steps):
        start, is_wrong = time.perf_counter(), False
        if step % ENROL_EVERY == 0:
            name = waiting.pop()
            fields = [("person", name), ("clip", ("photo.jpg", photos[name]))]
            status, _ = client.call("POST", "/people", fields)
            held += [name] * (status == 200)
        elif step == steps * 3 // 4:
            status, _ = client.call("DELETE", f"/people/{held[0]}")
            gone |= {held.pop(0)} if status == 200 else set()
        else:
            name = [*held, *gone][step % (len(held) + len(gone))]
            status, answer = client.call("POST", "/identify", [("clip", ("a.jpg", photos[name]))])
            if status == 200:
                found = [each["person"] for each in answer[0]["candidates"]]
                is_wrong = bool(gone & set(found)) or (name in held and found[:1] != [name])
        results.append(
            Result(status, is_wrong, 1000 * (time.perf_counter() - start), memory_mb(pid))
        )
    return set(held)


def main() -> None:
    """Prints one row for each eighth of the run, and fails if anything was lost or wrong."""
    crowd = film_site(seed=1, people=REQUESTS // ENROL_EVERY, cameras=1)
    photos = [(f"person{each.person}", jpeg(each.frames[0])) for each in crowd]
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, gallery = Path(scratch, "small"), Path(scratch, "people.db")
        export_untrained("whitened-stripes", folder, changes=SMALL)
        address, model_pid = stack.enter_context(serve(folder))
        url, pid = stack.enter_context(serve_api(gallery, address))
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        shares = [dict(photos[first::CLIENTS]) for first in range(CLIENTS)]
        clients = [pool.submit(act, url, pid, share, results) for share in shares]
        while len(results) < REQUESTS // 2 and not any(each.done() for each in clients):
            time.sleep(0.01)
        os.kill(model_pid, signal.SIGKILL)
        stack.enter_context(serve(folder, int(Address.parse(address).server.split(":")[1])))
        acknowledged = set().union(*(each.result() for each in clients))
        stored = set(Gallery(gallery).people())

    rows, table = [], np.array(results)
    for indices in np.split(np.arange(REQUESTS), ROWS):
        status, wrong, times, memory = table[indices].T
        counts = [(status == 200).sum(), (status == 503).sum(), int(wrong.sum())]
        rows.append([indices[-1] + 1, *counts, tail(times), f"{memory.max():.0f}"])
    print_table(["Requests", "200", "503", "Wrong", "p50 / p99, ms", "Service, MB"], rows)
    lost, extra = len(acknowledged - stored), len(stored - acknowledged)
    print(f"\n{len(acknowledged)} people acknowledged, {lost} lost, {extra} kept unacknowledged.")
    sys.exit(
        any(each.is_wrong or each.status not in (200, 503) for each in results) or lost + extra
    )


if __name__ == "__main__":
    main()
