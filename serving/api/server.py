"""Running the service: on loopback, or else with TLS."""

import ipaddress
import logging
import signal
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from data_pipelines.errors import InputError
from keras_reid.gallery import database
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.store import Store
from serving.api.app import create_app
from serving.api.tokens import Tokens

_GRACE_SECONDS = 30


def serve(
    gallery: Gallery,
    port: int = 8080,
    host: str = "127.0.0.1",
    tls: tuple[Path, Path] | None = None,
    behind_tls_proxy: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serves from the main thread until SIGTERM or SIGINT, then finishes what has begun.

    Args:
        gallery: It need not exist yet.
        port: 0 picks a free one.
        host: The interface to listen on. Beyond loopback, it needs one of the next two.
        tls: The PEM files of a certificate chain and its key.
        behind_tls_proxy: The user's word that only a proxy with TLS can reach the port.
        on_ready: Is given the service's URL.
    """
    with _listen(host, port, is_encrypted=bool(tls or behind_tls_proxy)) as listener:
        config = uvicorn.Config(
            create_app(gallery, Tokens.of(gallery.path)),
            ssl_certfile=tls and tls[0],
            ssl_keyfile=tls and tls[1],
            access_log=False,  # A path can hold a name.
            log_config=None,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(f"--tls takes a PEM certificate and its key ({error}).") from None
        _warm_up(gallery)
        for package in ("data_pipelines", "keras_reid"):  # Their cautions name files and people.
            logging.getLogger(package).setLevel(logging.CRITICAL)
        server = uvicorn.Server(config)
        signal.signal(signal.SIGTERM, server.handle_exit)
        place = f"[{host}]" if ":" in host else host
        on_ready(f"{'https' if tls else 'http'}://{place}:{listener.getsockname()[1]}")
        server.run([listener])


def _warm_up(gallery: Gallery) -> None:
    """Finds a wrong model now, and spares the first caller the wait for the right one."""
    embedder = gallery.embedder
    if database.exists(gallery.path):
        with Store.read(gallery.path) as store:
            store.check_model(embedder)
    preparation = embedder.card.preparation
    embedder.embed_prepared(preparation.example(preparation.windows.length))


def _listen(host: str, port: int, is_encrypted: bool) -> socket.socket:
    try:
        family, *_, (address, *_) = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        if not (is_encrypted or ipaddress.ip_address(address).is_loopback):
            raise InputError(
                f"{host} is not loopback, and tokens and pictures would cross the network in the "
                "clear. Give --tls CERT KEY, or --behind-tls-proxy if a proxy provides TLS."
            )
        listener = socket.create_server((address, port), family=family)
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Check that the port is free and the host "
            "is this machine."
        ) from None
    # Otherwise each answer's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
