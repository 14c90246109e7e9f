"""How a script asks for a name to be said."""

import re
from collections.abc import Iterable

from plotreel.errors import BadInput

from .elements import Element, Kind

# In brackets, after the word. "Pronounced dead" is no such note.
_ASIDE = re.compile(r"""(?i)(?:pron[.:]+|pronounced:|say:|pronounced(?= ["“']))\s*([^=]+)""")
_ENTRY = re.compile(r"(.+?)\s*(?:=|→|->| as | is )\s*(.+)")


def read_aside(aside: str, before: str) -> Element | None:
    """`before` is the text that it follows."""
    found = _ASIDE.fullmatch(aside.strip())
    if not (found and before.split()):
        return None
    return Element(Kind.PRONUNCIATION, f"{before.split()[-1]} = {found[1]}")


def _bare(text: str) -> str:
    return text.strip(" \"'“”‘’.,")


def pronunciations_in(elements: Iterable[Element]) -> dict[str, str]:
    """For each word. Capitals would be spelt out."""
    pronunciations: dict[str, str] = {}
    for entry in (part for e in elements if e.kind == Kind.PRONUNCIATION for part in e.text.split(";") if part.strip()):
        found = _ENTRY.fullmatch(entry.strip())
        words, sounds = (_bare(found[1]).split(), _bare(found[2]).lower().split()) if found else ([], [])
        if len(words) == 1 and sounds:
            sounds = [" ".join(sounds)]
        if not words or len(words) != len(sounds):
            raise BadInput(f'Write "{entry[:60]}" a word at a time, as in PRONOUNCE: Koch = Cook', "BAD_SCRIPT")
        pronunciations |= zip(words, sounds, strict=True)
    return pronunciations
