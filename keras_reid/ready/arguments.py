"""The arguments of the commands that fit the ready models again."""

import argparse
from pathlib import Path

from data_pipelines.parallel import CORES
from data_pipelines.settings import Settings


def make_parser(
    module: str, model: str, description: str, schedule: type[Settings]
) -> argparse.ArgumentParser:
    """For `python -m module`, which fits `model`. Each setting of `schedule` is an option."""
    parser = argparse.ArgumentParser(f"python -m {module}", description=description)
    parser.add_argument("out", type=_new_file, help="a new .safetensors file")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name(f"{model}.yaml"))
    parser.add_argument("--workers", type=int, default=CORES, help="processes that film")
    for name, field in schedule.model_fields.items():
        option = f"--{name.replace('_', '-')}"
        parser.add_argument(option, type=type(field.default), default=field.default)
    return parser


def read_schedule[Schedule: Settings](
    args: argparse.Namespace, schedule: type[Schedule]
) -> Schedule:
    """The schedule that `make_parser`'s options give."""
    return schedule(**{name: getattr(args, name) for name in schedule.model_fields})


def _new_file(text: str) -> Path:
    if Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} exists. Name a new file.")
    return Path(text)
