"""Reading a CSV as people save it: any usual separator, a title above the header, blank rows."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.storage.places import Place

from .reading import read_text

MAX_BYTES = 512 * 2**20
ROWS_ABOVE_HEADER = 50
DELIMITERS = ",;\t|"


class Row(NamedTuple):
    number: int
    cells: list[str]
    has_open_quote: bool


def read_table(
    path: Place, columns: Mapping[str, Sequence[str]], required: Sequence[str], header_optional: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, and its cells under those of `columns` that the file has, by any of their names."""
    text = read_text(path, MAX_BYTES)
    try:
        for delimiter in DELIMITERS:
            rows = _rows(text, delimiter)
            for _, header, _ in islice(rows, ROWS_ABOVE_HEADER):
                names = [" ".join(cell.casefold().replace("_", " ").split()) for cell in header]
                found = {c: [names.index(n) for n in (c, *others) if n in names] for c, others in columns.items()}
                if len(header) > 1 and all(found[column] for column in required):
                    for number, cells in _filled((row for row in rows if row.cells != header), len(header), path):
                        yield number, {column: cells[at[0]] for column, at in found.items() if at}
                    return
        if header_optional:
            yield from _headless(text, path, list(columns))
            return
    except csv.Error as error:
        raise _unreadable(path, error) from error
    raise BadInput(f"{path} needs a header row that names {' and '.join(required)}.", "BAD_TABLE")


def cells_of(text: str, delimiter: str, name: str) -> list[list[str]]:
    """The rows that hold anything, all as wide as the widest."""
    try:
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise _unreadable(name, error) from error
    width = max((len(row.cells) for row in rows), default=0)
    return [cells[:width] for _, cells in _filled(rows, width, name)]


def _unreadable(path: Place | str, error: csv.Error) -> BadInput:
    return BadInput(f"{path} cannot be read as CSV: {error}. Check its quotes.", "BAD_TABLE")


def _headless(text: str, path: Place, columns: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one that gives the most rows of the right width."""
    readings = (list(_rows(text, mark)) for mark in DELIMITERS)
    rows = max(readings, key=lambda rows: sum(len(row.cells) >= len(columns) for row in rows))
    for number, cells in _filled(rows, len(columns), path):
        yield number, dict(zip(columns, cells, strict=False))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = list(io.StringIO(text))
    reader, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for number, cells in enumerate(reader, 1):
        runs_on = any("\n" in cell for cell in cells)
        yield Row(number, cells, runs_on and not _is_well_quoted(lines[first : reader.line_num], delimiter))
        first = reader.line_num


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Only a row that runs over its line's end is held to this. Within a line, a stray quote does no harm."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def unclosed_quote(number: int, path: Place | str) -> BadInput:
    return BadInput(f"Row {number} of {path} opens a quote that it does not close. Close or remove it.", "BAD_TABLE")


def _filled(rows: Iterable[Row], width: int, path: Place | str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, trimmed, and at least `width` long."""
    for row in rows:
        cells = [cell.strip() for cell in row.cells]
        if row.has_open_quote:
            raise unclosed_quote(row.number, path)
        if any(cells[width:]):
            raise BadInput(f"Row {row.number} of {path} has more cells than columns. Quote its text.", "BAD_TABLE")
        if any(cells):
            yield row.number, cells + [""] * width
