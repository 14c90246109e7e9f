"""Fountain screenplays: dialogue is spoken, and scene headings and action are directions."""

import io
import re
from collections.abc import Iterable
from typing import Any

from screenplain import types
from screenplain.parsers.fountain import parse

from .conventions import read_note, read_words
from .elements import Element, Kind
from .lines import Passage

_LABEL = re.compile(r"(?im)^\W*(?:narrator|v\.?o\.?)\W{0,2}: ")
_SCENE_HEADING = re.compile(r"(?m)^(?:INT|EXT|EST|I/E)[./ ]")
_CHARACTER = re.compile(r"\n\n[ \t]*[A-Z][A-Z .'’\d-]*(?:\([^()\n]*\) ?)*\n[ \t]*\S")


def is_fountain(text: str) -> bool:
    """Labels such as VO: belong to other scripts, whose plain paragraphs are spoken."""
    if _LABEL.search(text):
        return False
    return bool(_SCENE_HEADING.search(text) and _CHARACTER.search(text))


def _plain(lines: Iterable[Any]) -> str:
    return " ".join(" ".join(map(str, lines)).split())


def _place(heading: str) -> str:
    """EXT. HARBOUR - DAWN becomes harbour, dawn."""
    named = re.sub(r"^(?:(?:INT|EXT|EST|I/E)[./ ]+)+", "", heading)
    parts = [part for part in re.split(r"\s+[-–—]+\s+", named) if part not in ("DAY", "CONTINUOUS", "LATER")]
    return ", ".join(parts).lower()


def read_fountain(text: str) -> tuple[str, list[Passage]]:
    """Its title too. Action that no dialogue follows is a shot with no words."""
    screenplay = parse(io.StringIO(text.lstrip("\n")))
    passages: list[Passage] = []
    # The picture that the next dialogue goes under, and the place that has yet to be shown.
    seen: list[Element] = []
    place = ""

    def close(heard: list[Element]) -> None:
        nonlocal seen
        passages.append(Passage(seen + heard, is_shot=True))
        seen = []

    for paragraph in screenplay:
        if isinstance(paragraph, types.Dialog | types.DualDialog):
            if place:
                seen, place = [*seen, Element(Kind.DIRECTION, place)], ""
            close(_dialogue(paragraph))
        elif isinstance(paragraph, types.Slug):
            close([])
            place = _place(str(paragraph.line))
        elif isinstance(paragraph, types.Section):
            close([])
            close([Element(Kind.SECTION, str(paragraph.text))])
        elif isinstance(paragraph, types.Action) and paragraph.centered:
            close([])
            close([Element(Kind.CARD, _plain(paragraph.lines))])
        elif isinstance(paragraph, types.Action | types.Transition):
            for note in read_note(_plain(paragraph.lines)):
                if note.kind != Kind.DIRECTION:
                    seen.append(note)
                elif isinstance(paragraph, types.Action):
                    if any(element.kind == Kind.DIRECTION for element in seen):
                        close([])
                    seen.append(note._replace(text=f"{place}: {note.text}" if place else note.text))
                    place = ""
    close([])
    return _plain(screenplay.get_rich_attribute("Title")), passages


def _dialogue(paragraph: Any) -> list[Element]:
    speeches = [paragraph.left, paragraph.right] if isinstance(paragraph, types.DualDialog) else [paragraph]
    elements = []
    for is_aside, line in (block for speech in speeches for block in speech.blocks):
        if is_aside:
            elements += [note for note in read_note(str(line).strip("() ")) if note.kind == Kind.PAUSE]
        else:
            elements += read_words(f"{line} ")
    return elements
