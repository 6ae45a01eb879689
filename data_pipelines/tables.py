"""Delimited text, as spreadsheets and scripts save it."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipelines.errors import InputError
from data_pipelines.limits import check_text_size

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
    lines = io.StringIO(read_text(path)).readlines()
    for delimiter in delimiters:
        rows = _rows(lines, delimiter, path)
        for _, (row, _) in zip(range(_MAX_TITLE_ROWS), rows, strict=False):
            if is_first(row.cells):
                yield row
                for row, own in rows:
                    if len(own) > 1:
                        _check_quotes(own, delimiter, f"{path}, line {row.line}")
                    yield row
                return


def read_text(path: Path) -> str:
    """A text file that a user wrote."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    check_text_size(path, path.stat().st_size)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _rows(lines: list[str], delimiter: str, path: Path) -> Iterator[tuple[Row, list[str]]]:
    """Each row, with the lines that it takes up."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]):
                yield Row(line, trimmed), lines[line - 1 : reader.line_num]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from None


def _check_quotes(lines: list[str], delimiter: str, place: str) -> None:
    """A cell may hold a line break, but a quote that was left open swallows the rows below."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{place}: a cell runs on into the next line. Close its quotes.") from None
