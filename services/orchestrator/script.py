"""Reading a user's script: plain text or Markdown, as people type it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from plotreel.errors import BadInput, within
from plotreel.sentences import split_sentences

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
_BULLET = re.compile(r"^[ \t]*(?:[-*+] \[[ xX]\]|[•◦▪–—]|\d{1,3}[.)])[ \t]+", re.MULTILINE)
# Under any line but a short first one, dashes are a rule and do not make that line a heading.
_TITLE = re.compile(r"\A\s*([^\n.!?]{1,60})\n(?:===+|---+)[ \t]*\n")
_RULE = re.compile(r"^[ \t]*(?:-{2,}|={2,})[ \t]*$", re.MULTILINE)
# Stands in for the * of 2*3, which Markdown would take for emphasis.
_TIMES = "\ue000"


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
    tokens = _MARKDOWN.parse(re.sub(r"(?<=\w)\*(?=\w)", _TIMES, _RULE.sub("", _BULLET.sub("- ", text))))
    if any(token.type == "table_open" for token in tokens):
        raise BadInput("The script holds a table. Keep only its sentences, one for each scene.", "BAD_SCRIPT")
    headings, sentences = [], []
    for opening, token in zip([None, *tokens], tokens, strict=False):
        parts = [child for child in token.children or [] if child.type != "image"]
        block = "".join("\n" if part.type.endswith("break") else part.content for part in parts).replace(_TIMES, "*")
        if opening and opening.type == "heading_open":
            headings.append(block)
        else:
            lines = _unwrapped(token.content.replace(_TIMES, "*") if token.type == "fence" else block)
            sentences += [s for line in lines for s in split_sentences(line) if any(map(str.isalnum, s))]
    if not sentences:
        raise BadInput("The script has no sentences. Write one sentence for each scene.", "EMPTY_SCRIPT")
    within("The number of sentences in a script", len(sentences), 1, MAX_SENTENCES)
    within("A sentence's length in characters", max(map(len, sentences)), 1, MAX_SENTENCE_CHARACTERS)
    return Script(" ".join(headings[0].split()) if headings else "", sentences)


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
