"""Telling the user what is wrong, in one message."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from data_pipelines.errors import InputError

_SHOWN = 20


def raise_faults(subject: object, faults: Sequence[str]) -> None:
    """Raises one `InputError` that lists `faults`, if there are any."""
    if len(faults) == 1:
        raise InputError(f"{subject}: {faults[0]}")
    if faults:
        lines = [f"{subject}: {len(faults)} problems.", *faults[:_SHOWN]]
        if len(faults) > _SHOWN:
            lines.append(f"... and {len(faults) - _SHOWN} more.")
        raise InputError("\n  ".join(lines))


def some(names: Sequence[str], shown: int = 5) -> str:
    """The first few of `names`, and how many others there are."""
    others = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {others} more" if others > 0 else "")


@contextmanager
def decoding(source: object) -> Iterator[None]:
    """Blames `source` for a decoder's failure. Each library raises many types of its own."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{source} does not fit in memory. Split it into shorter clips.") from None
    except Exception as error:
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(
            f"{source} cannot be read: {cause}. It is empty, cut short or damaged; "
            "replace or remove it."
        ) from None
