"""Audio-visual tables: a row for each shot, with what is seen beside what is heard."""

import re
from collections.abc import Iterator, Sequence

from plotreel.errors import BadInput
from plotreel.text.tables import DELIMITERS, ROWS_ABOVE_HEADER, cells_of

from .blocks import Block, Paragraph, Table
from .conventions import Conventions, Element, Kind, read_note

# A column takes the first that its name matches.
_COLUMNS = {
    "super": r"supers?|on[ -]?screen text|text on[ -]screen|lower thirds?|gfx|graphics|titles?",
    "words": r"narration|narrator|v[./]?o\.?|voice[ -]?over|voice|dialog(?:ue)?|script|lines?|copy|sprecher(?:text)?",
    "audio": r"audio|sound|what we hear|ton|son|sonido|text",
    "video": r"vid[eé]o|vídeo|visuals?|vision|pictures?|images?|imagen|bild|b[ -]?roll|footage|what we see",
    "shot": r"shots?|scene|action|description|directions?",
}


def _column_of(name: str) -> str:
    # The first word or two decide, as in "Audio / VO" and "Video (B-roll)".
    opening = re.split(r"\s*(?:[(&:]| / |/(?=\w{2})| and )", " ".join(name.casefold().split()))[0]
    for candidate in (opening, opening.removesuffix(" description")):
        for column, names in _COLUMNS.items():
            if re.fullmatch(names, candidate):
                return column
    return ""


def _header(row: Sequence[str]) -> dict[str, int]:
    """The places of the columns for "audio", "video" and perhaps "super", if this row names them."""
    places = {_column_of(name): at for at, name in reversed(list(enumerate(row)))}
    heard = [places[column] for column in ("words", "audio") if column in places]
    seen = [places[column] for column in ("video", "shot") if column in places]
    if not (heard and seen):
        return {}
    return {"audio": heard[0], "video": seen[0]} | ({"super": places["super"]} if "super" in places else {})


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
    above = [Paragraph(" ".join(filter(None, row))) for row in table.rows[:header] if any(row)]
    return [*above, Table(table.rows[header:])]


def is_script(table: Table) -> bool:
    return any(map(_header, table.rows))


def _guessed_columns(rows: list[list[str]], conventions: Conventions) -> dict[str, int]:
    """With no header, the column for the sound is the one that has narrators' labels."""
    filled = sorted({at for row in rows for at, cell in enumerate(row) if any(map(str.isalpha, cell))})
    labelled = [at for at in filled if any(conventions.has_speaker(row[at]) for row in rows if at < len(row))]
    if len(filled) != 2 or len(labelled) != 1:
        raise BadInput(
            "The script has a table, and nothing says which column is spoken. Head them Video and Audio.", "BAD_SCRIPT"
        )
    filled.remove(labelled[0])
    return {"audio": labelled[0], "video": filled[0]}


def read_rows(table: Table, conventions: Conventions) -> Iterator[list[Element]]:
    """The elements of each row, with those for the picture first."""
    rows = [row for row in table.rows if any(cell.strip() for cell in row)]
    columns = (_header(rows[0]) or _guessed_columns(rows, conventions)) if rows else {}
    for row in (row for row in rows if not _header(row)):
        cells = {column: row[at] if at < len(row) else "" for column, at in columns.items()}
        if len(row) == 1:
            # Merged across the table.
            yield [Element(Kind.SECTION, row[0])]
            continue
        notes = re.split(r"\n|[\[\]]|(?<=\s)(?=SUPER:)", cells["video"])
        elements = [element for note in notes for element in read_note(note)]
        if any(map(str.isalnum, cells.get("super", ""))):
            elements.append(Element(Kind.SUPER, cells["super"]))
        for line in conventions.read(cells["audio"]):
            # Here a line in capitals is a sound, and no heading.
            elements += [element for element in line if element.kind != Kind.SECTION]
            elements.append(Element(Kind.WORDS, "\n"))
        yield elements
