"""Reading a CSV as people save it: any usual separator, a title above the header, blank rows."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from .errors import BadInput
from .files import read_text
from .storage import Place

MAX_BYTES = 512 * 2**20
ROWS_ABOVE_HEADER = 50
DELIMITERS = ",;\t|"


def read_table(
    path: Place, columns: Mapping[str, Sequence[str]], required: Sequence[str], header_optional: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, and its cells under those of `columns` that the file has, by any of their names."""
    text = read_text(path, MAX_BYTES)
    try:
        for delimiter in DELIMITERS:
            rows = enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1)
            for _, header in islice(rows, ROWS_ABOVE_HEADER):
                names = [" ".join(cell.casefold().replace("_", " ").split()) for cell in header]
                found = {c: [names.index(n) for n in (c, *others) if n in names] for c, others in columns.items()}
                if len(header) > 1 and all(found[column] for column in required):
                    for number, cells in _filled((row for row in rows if row[1] != header), len(header), path):
                        yield number, {column: cells[at[0]] for column, at in found.items() if at}
                    return
        if header_optional:
            yield from _headless(text, path, list(columns))
            return
    except csv.Error as error:
        raise BadInput(f"{path} cannot be read as CSV: {error}. Check its quotes.", "BAD_TABLE") from error
    raise BadInput(f"{path} needs a header row that names {' and '.join(required)}.", "BAD_TABLE")


def _headless(text: str, path: Place, columns: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one that gives the most rows of the right width."""
    readings = (list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)) for mark in DELIMITERS)
    rows = max(readings, key=lambda rows: sum(len(row) >= len(columns) for row in rows))
    for number, cells in _filled(enumerate(rows, 1), len(columns), path):
        yield number, dict(zip(columns, cells, strict=False))


def _filled(rows: Iterable[tuple[int, list[str]]], width: int, path: Place) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, trimmed, and at least `width` long."""
    for number, row in rows:
        if any((cells := [cell.strip() for cell in row])[width:]):
            raise BadInput(f"Row {number} of {path} has more cells than columns. Quote its text.", "BAD_TABLE")
        if any(cells):
            yield number, cells + [""] * width
