"""Exports, servers, clients and measures for the serving benchmarks."""

import http.client
import io
import json
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import urllib3
from PIL import Image

from benchmarks.samples import untrained_run
from keras_reid import export_run

_TOKENS = {role: secrets.token_hex(16) for role in ("IDENTIFY", "MANAGE")}


def export_untrained(name: str, out: Path, changes: Mapping[str, Any] | None = None) -> Path:
    """Exports a built-in recipe's model at its initial weights."""
    with tempfile.TemporaryDirectory() as scratch:
        return export_run(untrained_run(name, Path(scratch), changes), out)


def serve(folder: Path, port: int = 0) -> AbstractContextManager[tuple[str, int]]:
    """Runs `keras-reid serve` on loopback, and yields its address and its process id."""
    return _running("serve", str(folder), f"--port={port}")


def serve_api(gallery: Path, model: str) -> AbstractContextManager[tuple[str, int]]:
    """Runs `keras-reid api` on loopback, and yields its URL and its process id."""
    return _running("api", str(gallery), f"--model={model}", "--port=0")


@contextmanager
def _running(*arguments: str) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "keras_reid", *arguments]
    tokens = {f"KERAS_REID_{role}_TOKEN": token for role, token in _TOKENS.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | tokens, text=True, **pipes) as server:
        try:
            if not (address := server.stdout.readline().strip()):
                sys.exit(f"Did not start: keras-reid {' '.join(arguments)}")
            yield address, server.pid
        finally:
            server.terminate()


class Client:
    """One connection to `serve_api`."""

    def __init__(self, url: str) -> None:
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)

    def call(self, method: str, route: str, fields: Sequence[Any] = ()) -> tuple[int, Any]:
        """The status and the answer. `fields` are (name, text) or (name, (file name, bytes))."""
        body, kind = urllib3.encode_multipart_formdata(fields)
        token = _TOKENS["MANAGE" if route.startswith("/people") else "IDENTIFY"]
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        self._connection.request(method, route, body if fields else None, headers)
        response = self._connection.getresponse()
        return response.status, json.load(response)


def jpeg(frame: np.ndarray) -> bytes:
    """A frame as a file's content."""
    Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def latencies(seconds: float, *calls: Callable[[], object]) -> np.ndarray:
    """(calls, rounds) in ms. The calls take turns, so a busy moment slows them alike."""
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        rounds.append([])
        for call in calls:
            start = time.perf_counter()
            call()
            rounds[-1].append(1000 * (time.perf_counter() - start))
    return np.array(rounds[1:]).T


def tail(milliseconds: np.ndarray) -> str:
    """p50 / p99."""
    return "{:.0f} / {:.0f}".format(*np.percentile(milliseconds, (50, 99)))


def memory_mb(pid: int) -> float:
    """What a process holds now."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20
