"""Reading a user's script: plain text or Markdown, as people type it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from plotreel.errors import BadInput, within
from plotreel.text.sentences import split_sentences

MAX_CHARACTERS = 500_000
MAX_SENTENCES = 1000
MAX_SENTENCE_CHARACTERS = 2000
# Editors wrap paragraphs at 60 columns or more. A shorter line was ended on purpose.
WRAPPED_CHARACTERS = 60

# Indentation, backslashes and angle brackets in a script mean just themselves.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "escape", "entity", "reference"])
_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w -]*:.*\n(?:[ -].*\n)*?)+---\n")
_OTHER_FORMATS = {
    "rich text": re.compile(r"\A\s*\{\\rtf"),
    "a caption file": re.compile(r"^[ \t]*[\d:]{4,9}[.,]\d+ ?--> ?\d", re.MULTILINE),
}
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
_BULLET = re.compile(r"^[ \t]*(?:[-*+] \[[ xX]\]|[•◦▪–—])[ \t]+", re.MULTILINE)
# Markdown takes any of these for a list's number, even inside a list or a quote.
_NUMBER = re.compile(r"^((?:[ \t]*[-*+>][ \t])*[ \t]*)(\d{1,9})([.)])(?=\s)", re.MULTILINE)
LARGEST_LIST_NUMBER, LARGEST_LIST_GAP = 999, 10
# Under any line but a short first one, dashes are a rule and do not make that line a heading.
_TITLE = re.compile(r"\A\s*([^\n.!?]{1,60})\n(?:===+|---+)[ \t]*\n")
_RULE = re.compile(r"^[ \t]*(?:-{2,}|={2,})[ \t]*$", re.MULTILINE)
# Stands in for the * of 2*3, which Markdown would take for emphasis.
_TIMES = "\ue000"
# Goes before a number that is part of its sentence.
_NOT_A_LIST = "\ue001"


class Script(NamedTuple):
    title: str
    sentences: list[str]


def read_script(text: str) -> Script:
    """Headings are not scenes, and the first one is the title."""
    within("A script's length in characters", len(text), 0, MAX_CHARACTERS)
    for kind, sign in _OTHER_FORMATS.items():
        if sign.search(text):
            raise BadInput(f"The script is {kind}. Save its sentences as plain text or Markdown.", "BAD_SCRIPT")
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", "\n".join(text.lstrip("\ufeff").splitlines()) + "\n"))
    text = _TITLE.sub(r"# \1\n", text) if len(_RULE.findall(text)) == 1 or "===" in text else text
    text = _RULE.sub("", _without_list_numbers(_BULLET.sub("- ", text)))
    tokens = _MARKDOWN.parse(re.sub(r"(?<=\w)\*(?=\w)", _TIMES, text))
    if any(token.type == "table_open" for token in tokens):
        raise BadInput("The script holds a table. Keep only its sentences, one for each scene.", "BAD_SCRIPT")
    headings, sentences = [], []
    for opening, token in zip([None, *tokens], tokens, strict=False):
        parts = [child for child in token.children or [] if child.type != "image"]
        block = "".join("\n" if part.type.endswith("break") else part.content for part in parts)
        block = (token.content if token.type == "fence" else block).replace(_TIMES, "*").replace(_NOT_A_LIST, "")
        if opening and opening.type == "heading_open":
            headings.append(block)
        else:
            lines = _unwrapped(block)
            sentences += [s for line in lines for s in split_sentences(line) if any(map(str.isalnum, s))]
    if not sentences:
        raise BadInput("The script has no sentences. Write one sentence for each scene.", "EMPTY_SCRIPT")
    within("The number of sentences in a script", len(sentences), 1, MAX_SENTENCES)
    within("A sentence's length in characters", max(map(len, sentences)), 1, MAX_SENTENCE_CHARACTERS)
    return Script(" ".join(headings[0].split()) if headings else "", sentences)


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


def _unwrapped(block: str) -> Iterator[str]:
    """Joins the lines of a wrapped paragraph, and keeps apart the lines of a shot list with no full stops."""
    punctuated = bool(re.search(r"[.!?:;…]\W*$", block))
    held = previous = ""
    for line in filter(None, map(str.strip, block.split("\n"))):
        runs_on = len(previous) >= WRAPPED_CHARACTERS or line[0].islower() or re.search(r"\b(Dr|Mrs?|Ms)\.$", previous)
        if held and not (previous.endswith(",") or (punctuated and runs_on)):
            yield held
            held = ""
        held, previous = f"{held} {line}", line
    yield held
