"""Delimited text, as spreadsheets and scripts save it."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipelines.errors import InputError, LimitError

MAX_TABLE_BYTES = 256 * 2**20
_MAX_TITLE_ROWS = 50


class Row(NamedTuple):
    """A row that is not empty: its line in the file, from 1, and its trimmed cells."""

    line: int
    cells: list[str]


def read_table(
    path: Path, is_first: Callable[[list[str]], bool], delimiters: str = ",;\t|"
) -> Iterator[Row]:
    """Yields the rows from the first that `is_first` accepts, or none if it accepts none.

    That row also decides the delimiter, which sniffing gets wrong under a title.
    """
    text = _read_text(path)
    for delimiter in delimiters:
        rows = _rows(text, delimiter, path)
        for _, row in zip(range(_MAX_TITLE_ROWS), rows, strict=False):
            if is_first(row.cells):
                yield row
                yield from rows
                return


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise LimitError(f"{path} is over {MAX_TABLE_BYTES >> 20} MB. Divide it into several.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _rows(text: str, delimiter: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]):
                yield Row(line, trimmed)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from None
