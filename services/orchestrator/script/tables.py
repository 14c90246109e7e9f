"""Audio-visual tables: a row for each shot, with what is seen beside what is heard."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.text.tables import DELIMITERS, ROWS_ABOVE_HEADER, cells_of

from .blocks import Block, Paragraph, Table
from .conventions import Conventions, read_note
from .elements import Element, Kind

# A column takes the first that its name matches.
_COLUMNS = {
    "super": r"supers?|on[ -]?screen text|text on[ -]screen|lower thirds?|gfx|graphics|titles?",
    "words": r"narration|narrator|v[./]?o\.?|voice[ -]?over|dialog(?:ue)?|script"
    r"|copy|sprecher(?:text)?|voix off|locución",
    "audio": r"audio|what we hear",
    # These are spoken only if there is neither of those.
    "sound": r"sound|ton|son|sonido|text|voice|lines?",
    "video": r"vid[eé]o|vídeo|visuals?|vision|pictures?|images?|imagen|bild|b[ -]?roll|footage|what we see",
    "action": r"action|description|directions?",
    "shot": r"shots?|scene",
}


class _Columns(NamedTuple):
    heard: list[int]
    seen: int
    supers: list[int]


def _column_of(name: str) -> str:
    # The first word or two decide, as in "Audio / VO" and "Video (B-roll)".
    opening = re.split(r"\s*(?:[(&:]| / |/(?=\w{2})| and )", " ".join(name.casefold().split()))[0]
    for candidate in (opening, re.sub(r" (?:description|text|script)$", "", opening)):
        for column, names in _COLUMNS.items():
            if re.fullmatch(names, candidate):
                return column
    return ""


def _header(row: Sequence[str]) -> _Columns | None:
    kinds = list(map(_column_of, row))

    def places(*wanted: str) -> list[int]:
        return [at for at, kind in enumerate(kinds) if kind in wanted]

    heard = places("words", "audio") or places("sound")[-1:]
    seen = places("video") or places("action") or places("shot")
    return _Columns(heard, seen[0], places("super")) if heard and seen else None


def read_csv(text: str, is_certain: bool) -> list[Block]:
    """Nothing, unless it has a table's header or is certain to be CSV."""
    opening = "\n".join(text.split("\n", ROWS_ABOVE_HEADER)[:ROWS_ABOVE_HEADER])
    for delimiter in DELIMITERS if is_certain else DELIMITERS.replace("|", ""):
        if any(_header([cell.strip('" ') for cell in line.split(delimiter)]) for line in opening.split("\n")):
            return [Table(cells_of(text, delimiter, "the script"))]
    if not is_certain:
        return []
    return [Table(cells_of(text, max(DELIMITERS, key=opening.count), "the script"))]


def split_title_rows(table: Table) -> list[Block]:
    """What stands above the header is the document's, and not the table's."""
    header = next((at for at, row in enumerate(table.rows) if _header(row)), 0)
    above = [
        Paragraph(" ".join(filter(None, row)))
        for row in table.rows[:header]
        if any(row) and not row[0].startswith(("sep=", "```"))
    ]
    return [*above, Table(table.rows[header:])]


def is_script(table: Table) -> bool:
    return any(map(_header, table.rows))


def _guessed_columns(rows: list[list[str]], conventions: Conventions) -> _Columns:
    """With no header, the column for the sound is the one that has narrators' labels."""
    filled = sorted({at for row in rows for at, cell in enumerate(row) if any(map(str.isalpha, cell))})
    labelled = [at for at in filled if any(conventions.has_speaker(row[at]) for row in rows if at < len(row))]
    if len(filled) != 2 or len(labelled) != 1:
        raise BadInput(
            "The script has a table, and nothing says which column is spoken. Head them Video and Audio.", "BAD_SCRIPT"
        )
    filled.remove(labelled[0])
    return _Columns(labelled, filled[0], [])


def read_rows(table: Table, conventions: Conventions) -> Iterator[list[Element]]:
    """The elements of each row, with those for the picture first."""
    rows = [row for row in table.rows if any(cell.strip() for cell in row)]
    if not rows:
        return
    columns = _header(rows[0]) or _guessed_columns(rows, conventions)
    for row in (row for row in rows if not _header(row)):
        if len(row) == 1:
            # Merged across the table.
            yield [Element(Kind.SECTION, row[0])]
        elif not any(cell.casefold().strip(": ") == "total" for cell in row):
            yield _read_row([*row, *[""] * len(rows[0])], columns, conventions)


def _read_row(cells: list[str], columns: _Columns, conventions: Conventions) -> list[Element]:
    notes = re.split(r"\n|[\[\]]|(?<=\s)(?=SUPER:)", cells[columns.seen])
    elements = [element for note in notes for element in read_note(note)]
    elements += [Element(Kind.SUPER, cells[at]) for at in columns.supers if any(map(str.isalnum, cells[at]))]
    for line in (line for at in columns.heard for line in conventions.read(cells[at])):
        for element in line:
            # Here a line in capitals is no heading. A word or two is a sound or a speaker, and more is narration.
            if element.kind != Kind.SECTION:
                elements.append(element)
            elif len(element.text.split()) > 2:
                elements.append(Element(Kind.WORDS, element.text))
        elements.append(Element(Kind.WORDS, "\n"))
    return elements
