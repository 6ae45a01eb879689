"""Identify, compare, enrol and forget over HTTP."""

import argparse
from functools import partial
from pathlib import Path

from data_pipelines.errors import InputError
from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    options.add_gallery(parser)
    options.add_model(parser)
    parser.add_argument(
        "--port", type=int, default=8080, help="0 picks a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="beyond loopback it needs TLS (default: %(default)s)"
    )
    parser.add_argument(
        "--tls", type=Path, nargs=2, metavar=("CERT", "KEY"), help="PEM files; serves https://"
    )
    parser.add_argument(
        "--behind-tls-proxy",
        action="store_true",
        help="your word that only a proxy with TLS can reach the port",
    )


def run(args: argparse.Namespace) -> None:
    """Prints the service's URL once it is ready, and serves until it is stopped."""
    from keras_reid.gallery.gallery import Gallery

    try:
        from serving.api.server import serve
    except ModuleNotFoundError as error:
        raise InputError(f"The service needs {error.name}. Run: pip install '.[api]'") from None

    gallery = Gallery(args.gallery, args.model)
    announce = partial(print, flush=True)
    serve(gallery, args.port, args.host, args.tls, args.behind_tls_proxy, announce)
