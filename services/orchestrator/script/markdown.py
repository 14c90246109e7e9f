"""Plain text and Markdown, as people type them."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .blocks import Block, Heading, Paragraph, Table

LARGEST_LIST_NUMBER, LARGEST_LIST_GAP = 999, 10

# Indentation, backslashes and angle brackets in a script mean just themselves.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "escape", "entity", "reference"])
_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w -]*:.*\n(?:[ -].*\n)*?)+---\n")
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,2000}~~")
_BULLET = re.compile(r"^[ \t]*(?:[-*+] \[[ xX]\]|[•◦▪–—])[ \t]+", re.MULTILINE)
# Markdown takes any of these for a list's number, even inside a list or a quote.
_NUMBER = re.compile(r"^((?:[ \t]*[-*+>][ \t])*[ \t]*)(\d{1,9})([.)])(?=\s)", re.MULTILINE)
# Under any line but a short first one, dashes are a rule and do not make that line a heading.
_TITLE = re.compile(r"\A\s*([^\n.!?|]{1,60})\n(?:===+|---+)[ \t]*\n")
_RULE = re.compile(r"^[ \t]*(?:-{2,}|={2,})[ \t]*$", re.MULTILINE)
# Stands in for the * of 2*3, which Markdown would take for emphasis.
_TIMES = "\ue000"
# Goes before a number that is part of its sentence.
_NOT_A_LIST = "\ue001"


def read_markdown(text: str) -> list[Block]:
    text = _STRUCK_OUT.sub("", text)
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", text))
    text = _TITLE.sub(r"# \1\n", text) if len(_RULE.findall(text)) == 1 or "===" in text else text
    text = _RULE.sub("", _without_list_numbers(_BULLET.sub("- ", text)))
    tokens = _MARKDOWN.parse(re.sub(r"(?<=\w)\*(?=\w)", _TIMES, text))
    blocks: list[Block] = []
    rows: list[list[str]] = []
    quoted: list[str] = []
    depth = 0
    for inside, token in zip(["", *(token.type for token in tokens)], tokens, strict=False):
        if token.tag == "blockquote":
            depth += token.nesting
            if not depth:
                blocks += _quotation(quoted)
                quoted = []
        elif depth and token.type == "list_item_open":
            quoted.append("-")
        elif depth:
            quoted += _text_of(token).split("\n") if token.type == "inline" else []
        elif token.type == "table_open":
            rows = []
            blocks.append(Table(rows))
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "fence":
            blocks.append(Paragraph(_restored(token.content)))
        elif token.type != "inline":
            continue
        elif inside in ("th_open", "td_open"):
            rows[-1].append(re.sub(r"(?i)<br\s*/?>", "\n", _text_of(token)))
        elif inside == "heading_open":
            blocks.append(Heading(_text_of(token)))
        else:
            blocks.append(Paragraph(_text_of(token), _is_all(token, "em"), _is_all(token, "strong")))
    return blocks


def _quotation(lines: list[str]) -> list[Block]:
    """On one line, as it would be typed in any other format. A last line that opens with a dash names its speaker."""
    text = "\n".join(lines).replace("\n-\n", "\n- ").removeprefix("-\n")
    if signed := re.fullmatch(r"(?s)(.+)\n[—–-]+ ?([^\n]+)", text):
        text = f'"{signed[1]}" — {signed[2]}'
    # A label or a bracket starts something else.
    return [Paragraph(f"> {' '.join(part.split())}") for part in re.split(r"\n(?=\[|[A-Z. -]{2,}:)|(?<=\])\n", text)]


def _restored(text: str) -> str:
    return text.replace(_TIMES, "*").replace(_NOT_A_LIST, "")


def _text_of(token: Token) -> str:
    parts = [child for child in token.children or [] if child.type != "image"]
    return _restored("".join("\n" if part.type.endswith("break") else part.content for part in parts))


def _is_all(token: Token, tag: str) -> bool:
    depth = 0
    for child in token.children or []:
        if child.tag == tag:
            depth += child.nesting
        elif child.content.strip() and not depth:
            return False
    return True


def _without_list_numbers(text: str) -> str:
    """A number belongs to a list if it starts or carries on a count. Any other, such as a year, is kept."""
    numbers = [int(found[2]) for found in _NUMBER.finditer(text)]
    following, last_listed = iter([*numbers[1:], None]), None

    def mark(found: re.Match[str]) -> str:
        nonlocal last_listed
        indent, number, stop = found[1], int(found[2]), found[3]
        starts_count = next(following) == number + 1 or number <= 1 or stop == ")"
        carries_on = last_listed is not None and 0 <= number - last_listed <= LARGEST_LIST_GAP
        if number <= LARGEST_LIST_NUMBER and (starts_count or carries_on):
            last_listed = number
            return f"{indent}-"
        return f"{indent}{_NOT_A_LIST}{found[2]}{stop}"

    # Twice, for a year that follows a list's number.
    listed = _NUMBER.sub(mark, text)
    return _NUMBER.sub(rf"\1{_NOT_A_LIST}\2\3", listed)
