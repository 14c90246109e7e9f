"""A document as headings, paragraphs and tables, whichever format it came in."""

from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    # With its line breaks.
    text: str
    # Whether all of it is.
    italic: bool = False
    bold: bool = False


class Table(NamedTuple):
    rows: list[list[str]]


type Block = Heading | Paragraph | Table
