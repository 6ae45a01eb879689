"""A small stand-in for TF-Serving, for machines without Docker."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from data_pipelines.errors import InputError
from data_pipelines.limits import MAX_ARRAY_BYTES
from serving.address import Address
from serving.service import Service
from serving.shelf import Shelf
from serving.wire import messages

logger = logging.getLogger(__name__)

_THREADS = 4
_PROBE_THREADS = 8
"""Apart from the models', so that a busy server still answers its probes."""
_MAX_WAITING = 64
_GRACE_SECONDS = 30


class Server:
    """Serves an export's folder from background threads, and picks up new versions.

    Args:
        folder: What `export_run` wrote to.
        port: 0 picks a free one.
        host: The interface to listen on. There is no authentication.
        tls: The PEM files of a certificate chain and its key.
        poll: Seconds between looks at the folder.

    Attributes:
        address: What `open_model` takes.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        port: int = 8500,
        host: str = "127.0.0.1",
        tls: tuple[Path, Path] | None = None,
        poll: float = 1.0,
    ) -> None:
        self._shelf = Shelf(Path(folder))
        self._shelf.refresh()
        if not self._shelf.ready:
            raise InputError(
                f"{folder} holds no version that can be served. Give the folder above the "
                "numbered ones, as in `keras-reid export RUN --out DIR`."
            )
        self._server = grpc.server(
            ThreadPoolExecutor(_PROBE_THREADS),
            Service(self._shelf).handlers(ThreadPoolExecutor(_THREADS)),
            maximum_concurrent_rpcs=_THREADS + _MAX_WAITING,
            options=[
                ("grpc.max_receive_message_length", MAX_ARRAY_BYTES),
                # By default a second server on the same port would silently take half the calls.
                ("grpc.so_reuseport", 0),
            ],
        )
        self._health = _add_probes(self._server)
        host = f"[{host}]" if ":" in host else host
        port = self._listen(host, port, tls)
        self.address = str(Address(f"{host}:{port}", self._shelf.name, secure=bool(tls)))
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=(poll,), daemon=True)
        self._server.start()
        self._watcher.start()

    def wait(self) -> None:
        """Blocks until the server has stopped."""
        self._server.wait_for_termination()

    def stop(self) -> None:
        """Refuses new requests and finishes those that have begun."""
        self._stopping.set()
        self._health.enter_graceful_shutdown()
        self._server.stop(_GRACE_SECONDS).wait()
        self._watcher.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _listen(self, host: str, port: int, tls: tuple[Path, Path] | None) -> int:
        if not 0 <= port < 2**16:
            raise InputError(f"A port is from 0 to 65535 (received {port}).")
        try:
            if not tls:
                return self._server.add_insecure_port(f"{host}:{port}")
            chain, key = (path.read_bytes() for path in tls)
            credentials = grpc.ssl_server_credentials([(key, chain)])
            return self._server.add_secure_port(f"{host}:{port}", credentials)
        except RuntimeError:
            raise InputError(
                f"Cannot listen on {host}:{port}. Check that the port is free and the host is this "
                f"machine{', and that the certificate and key are a PEM pair' if tls else ''}."
            ) from None

    def _watch(self, poll: float) -> None:
        while not self._stopping.wait(poll):
            try:
                self._shelf.refresh()
            except OSError as error:
                logger.warning("%s could not be read: %s", self._shelf.folder, error)


def _add_probes(server: grpc.Server) -> health.HealthServicer:
    """Adds gRPC's standard health and reflection services."""
    servicer = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(servicer, server)
    services = [messages.PREDICTION_SERVICE, messages.MODEL_SERVICE]
    for name in services:
        servicer.set(name, health_pb2.HealthCheckResponse.SERVING)
    pool = messages.PredictRequest.DESCRIPTOR.file.pool
    for module in (health_pb2, reflection_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    services += [health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(services, server, pool)
    return servicer
