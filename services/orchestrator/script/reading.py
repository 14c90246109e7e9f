"""Reading a user's script: plain text, Markdown, Word, CSV or Fountain."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plotreel.errors import BadInput, within
from plotreel.runtime import tasks
from plotreel.text.language import language_of
from plotreel.text.reading import MAX_TEXT_BYTES, decode
from plotreel.text.sentences import is_ended, split_sentences

from .blocks import Block, Heading, Paragraph, Table
from .conventions import Conventions
from .elements import Element, Kind
from .fountain import is_fountain, read_fountain
from .lines import Line, Passage, lines_of
from .markdown import read_markdown
from .pronunciations import pronunciations_in
from .tables import is_script, read_csv, read_rows, split_title_rows
from .word import read_word

MAX_CHARACTERS = 500_000
MAX_SENTENCES = 1000
MAX_SENTENCE_CHARACTERS = 2000
LONGEST_HEADING = 80

_OTHER_FILES = {b"%PDF": "a PDF", b"\xd0\xcf\x11\xe0": "an old or password-protected Word document"}
_OTHER_TEXTS = {
    "rich text": re.compile(r"\A\s*\{\\rtf"),
    "a Final Draft file": re.compile(r"\A\s*<\?xml[^>]*>\s*<FinalDraft"),
    "a caption file": re.compile(r"^[ \t]*[\d:]{4,9}[.,]\d+ ?--> ?\d", re.MULTILINE),
}
_DRAFT_NOTE = re.compile(
    r"(?i)\W*(?:(?:\w+ )?(?:draft|version|revision|rev|v)\.? ?(?:[:#]|\d|\W*$)"
    r"|(?:written|prepared|approved) (?:by|for)\b"
    r"|(?:narration|voice-?over|vo) script\b"
    r"|(?:client|project|length|duration|runtime|running time|trt|date|author|writer|producer|director|status|job"
    r"|agency|format|tone|audience|word count|entwurf|fassung|länge|kunde)\s*:)"
)
_ABOUT_THE_SCRIPT = re.compile(
    r"(?i)\b(?:draft|version|script|seconds?|minutes?|review|approv\w+|notes?|entwurf|fassung)\b"
)
# After a title, as in "Spring - voice-over script v2" or "Spring: 30-second cut".
_VERSION = re.compile(r"(?i)\s*(?:[:,(]| [-–—] )[^:,–—]*\b(?:script|draft|version|v\d+|\d+[ -]?sec\w*)\b.*")


class Script(NamedTuple):
    title: str
    lines: list[Line]
    language: str = "en"
    pronunciations: Mapping[str, str] = {}


def read_script_file(name: str, data: bytes, language: str = "") -> Script:
    within("A script's size in MB", len(data) >> 20, 0, MAX_TEXT_BYTES >> 20)
    for sign, kind in _OTHER_FILES.items():
        if data.startswith(sign):
            raise _unreadable(kind)
    if data.startswith(b"PK\x03\x04") or name.lower().endswith(".docx"):
        return _script(*_read_blocks(read_word(data)), language)
    return read_script(decode(data, name), language, name.lower().rpartition(".")[2])


def read_script(text: str, language: str = "", suffix: str = "") -> Script:
    within("A script's length in characters", len(text), 0, MAX_CHARACTERS)
    for kind, sign in _OTHER_TEXTS.items():
        if sign.search(text):
            raise _unreadable(kind)
    text = "\n".join(text.lstrip("\ufeff").splitlines()) + "\n"
    if suffix in ("fountain", "spmd") or is_fountain(text):
        return _script(*read_fountain(text), language)
    blocks = read_csv(text, is_certain=suffix in ("csv", "tsv")) or read_markdown(text)
    return _script(*_read_blocks(blocks), language)


def _unreadable(kind: str) -> BadInput:
    return BadInput(f"The script is {kind}. Save it as plain text, Markdown, .docx, CSV or Fountain.", "BAD_SCRIPT")


def _script(title: str, passages: list[Passage], language: str) -> Script:
    elements = [element for passage in passages for element in passage.elements]
    within("A script's length in characters", sum(len(element.text) for element in elements), 0, MAX_CHARACTERS)
    language = language or language_of(
        " ".join(element.text for element in elements if element.kind in (Kind.WORDS, Kind.QUOTE))
    )
    lines = lines_of(passages, language)
    if not lines:
        raise BadInput("The script has no sentences. Write one sentence for each scene.", "EMPTY_SCRIPT")
    within("The number of sentences in a script", len(lines), 1, MAX_SENTENCES)
    longest = max(len(text) for line in lines for text in (line.text, line.direction, line.super_text, line.section))
    within("A sentence's length in characters", longest, 1, MAX_SENTENCE_CHARACTERS)
    return Script(" ".join(title.split()), lines, language, pronunciations_in(elements))


def _read_blocks(given: Sequence[Block]) -> tuple[str, list[Passage]]:
    blocks = [part for block in given for part in (split_title_rows(block) if isinstance(block, Table) else [block])]
    conventions = Conventions(text for block in blocks for text in _texts_of(block))
    title, blocks = _split_title(blocks, conventions)
    passages = []
    for block in blocks:
        if isinstance(block, Table):
            passages += [Passage(row, is_shot=True) for row in read_rows(block, conventions)]
        elif isinstance(block, Heading) or (
            block.bold and len(block.text.split()) <= 3 and _could_be_heading(block.text, conventions)
        ):
            passages.append(Passage([Element(Kind.SECTION, block.text)]))
        else:
            passages += map(Passage, conventions.read(block.text))
    return title, passages


def _texts_of(block: Block) -> list[str]:
    return [cell for row in block.rows for cell in row] if isinstance(block, Table) else [block.text]


def _could_be_heading(text: str, conventions: Conventions) -> bool:
    is_short = "\n" not in text and len(text) <= LONGEST_HEADING
    return is_short and not is_ended(text) and (conventions.is_words(text) or conventions.is_section(text))


def _split_title(blocks: list[Block], conventions: Conventions) -> tuple[str, list[Block]]:
    """The title, and what follows it and the notes under it."""
    table = next((at for at, block in enumerate(blocks) if isinstance(block, Table) and is_script(block)), None)
    heading = next((block for block in blocks[:table] if isinstance(block, Heading)), None)
    first = blocks[0] if blocks else None
    title, rest = heading.text if heading else "", [block for block in blocks if block is not heading]
    if isinstance(first, Paragraph) and len(blocks) > 1 and not heading:
        opening, _, others = first.text.strip().partition("\n")
        named = re.sub(r"(?i)^title:\s*", "", _VERSION.sub("", opening))
        stands_out = named != opening or first.bold or named.isupper() or table is not None
        if stands_out and _could_be_heading(named, conventions) and not _DRAFT_NOTE.match(named):
            title, rest = named, [first._replace(text=others), *blocks[1:]]
    rest = _without_notes(rest, is_titled=bool(title))
    return title, rest if table is None else _around_tables(rest, conventions)


def _around_tables(blocks: list[Block], conventions: Conventions) -> list[Block]:
    """Beside an audio-visual table, a sentence or so is a note, and other tables hold credits and the like."""
    prose = [block for block in blocks if isinstance(block, Paragraph) and is_ended(block.text.strip())]
    rows = sum(len(block.rows) - 1 for block in blocks if isinstance(block, Table) and is_script(block))
    is_narration = sum(len(split_sentences(block.text)) for block in prose) > max(1, rows)
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Table):
            is_script_part = is_script(block) or any(map(conventions.has_speaker, _texts_of(block)))
        else:
            is_script_part = isinstance(block, Heading) or is_narration or conventions.has_marks(block.text)
        if is_script_part:
            kept.append(block)
        elif isinstance(block, Table) or is_ended(block.text.strip()):
            tasks.notify(f'Left out of the film, as a note beside the table: "{_texts_of(block)[0][:60]}"')
    return kept


def _without_notes(blocks: list[Block], is_titled: bool) -> list[Block]:
    for at, block in enumerate(blocks):
        if not isinstance(block, Paragraph):
            return blocks[at:]
        lines = block.text.strip().splitlines()
        while lines and _DRAFT_NOTE.match(lines[0]):
            del lines[0]
        is_aside = block.italic and (_ABOUT_THE_SCRIPT.search(block.text) or not is_ended(block.text))
        is_note = is_titled and is_aside and at + 1 < len(blocks) and not block.text.startswith(("[", "("))
        if lines and not is_note:
            return [block._replace(text="\n".join(lines)), *blocks[at + 1 :]]
    return []
