"""Word documents, as they would read with every tracked change accepted."""

import io
import re
import zipfile
from typing import Any

from plotreel.errors import BadInput, within

from .blocks import Block, Heading, Paragraph, Table

MAX_UNPACKED_MB = 200
_LIVE_RUNS = (
    ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
    "[not(w:rPr/*[self::w:strike or self::w:vanish][not(@w:val='0' or @w:val='false')])]"
)
# At any depth, since a template wraps its parts in content controls.
_TOP_LEVEL = ".//*[self::w:p or self::w:tbl][not(ancestor::w:tbl or ancestor::w:txbxContent)]"


def read_word(data: bytes) -> list[Block]:
    import docx
    from docx.opc.exceptions import OpcError

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        within("A Word document's size in MB, unpacked", unpacked >> 20, 0, MAX_UNPACKED_MB)
        document = docx.Document(io.BytesIO(data))
    except (zipfile.BadZipFile, OpcError, KeyError, ValueError, SyntaxError) as error:
        raise BadInput("The script is damaged, or is not a Word document. Save it as .docx.", "BAD_SCRIPT") from error
    style_names = {style.style_id: (style.name or "").casefold() for style in document.styles}
    blocks: list[Block] = []
    for element in document.element.body.xpath(_TOP_LEVEL):
        if element.tag.endswith("}tbl"):
            blocks.append(Table([list(map(_cell, row.xpath("./w:tc"))) for row in element.xpath("./w:tr")]))
        elif _text(element).strip():
            blocks += _paragraph(element, style_names.get(element.style, ""))
    return blocks


def _text(paragraph: Any) -> str:
    return "".join(run.text for run in paragraph.xpath(_LIVE_RUNS))


def _cell(cell: Any) -> str:
    return "\n".join(map(_text, cell.xpath(".//w:p[not(ancestor::w:txbxContent)]")))


def _paragraph(element: Any, style: str) -> list[Block]:
    if re.match(r"title|heading", style):
        return [Heading(_text(element))]
    if re.match(r"subtitle|toc", style):
        return []
    if style.endswith("quote"):
        return [Paragraph(f"> {' '.join(_text(element).split())}")]
    runs = [run for run in element.xpath(_LIVE_RUNS) if run.text.strip()]
    italic, bold = (all(run.xpath(f"./w:rPr/w:{mark}[not(@w:val='0')]") for run in runs) for mark in "ib")
    return [Paragraph(_text(element), italic, bold)]
