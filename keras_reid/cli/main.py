"""The `keras-reid` program."""

import argparse
import gc
import importlib
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from data_pipelines.errors import InputError
from data_pipelines.quiet import quieten_tensorflow

_PACKAGES = ("data_pipelines", "keras_reid", "serving", "tuning")
_LEFT_OUT_OF_CLIENTS = ("keras", "matplotlib", "tensorflow")

COMMANDS = (
    "scan",
    "search",
    "watch",
    "track",
    "train",
    "inspect",
    "evaluate",
    "report",
    "embed",
    "enroll",
    "identify",
    "compare",
    "calibrate",
    "list",
    "forget",
    "rebuild",
    "export",
    "serve",
    "api",
    "tune",
)
"""Modules of `cli.commands`. Each has a docstring, `configure(parser)` and `run(args)`."""


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command. Building it imports nothing heavy."""
    parser = argparse.ArgumentParser(
        prog="keras-reid",
        description="Tell who is in a clip, from depth or colour video.",
        suggest_on_error=True,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"keras_reid.cli.commands.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    args = build_parser().parse_args(argv)
    quieten_tensorflow()
    # Importing TensorFlow and tracing a graph make a million objects, and hardly any garbage.
    gc.set_threshold(100_000)
    try:
        with _logging_to_stderr():
            return args.command(args) or 0
    except (InputError, OSError) as error:
        print(f"keras-reid: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _LEFT_OUT_OF_CLIENTS:
            raise
        fix = "Install keras-reid without KERAS_REID_CLIENT_ONLY, or use a served model"
        print(f"keras-reid: this needs {error.name}, which is missing. {fix}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    """Shows our own progress messages, and leaves other libraries' logging as it is."""
    handler = logging.StreamHandler()
    loggers = [logging.getLogger(name) for name in _PACKAGES]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.propagate = True
