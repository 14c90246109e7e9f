"""The parts of a line, or of a direction, that could each have a shot."""

import re
from typing import NamedTuple

from .lines import THEN

_AND = r"and|or|then|und|oder|et|ou|y"
_PUNCTUATION = rf"(?:[,;:] | [-–] |[—，、；])\s*(?:(?:{_AND}) )*"
# "Black and white" is one thing, and "a cat and a dog" is two.
_BEFORE_ARTICLE = rf" (?:{_AND}|while) (?=(?:an?|the|his|her|their|our|eine?n?|d(?:er|ie|as)|une?|una|les?|la|el) )"
_BREAK = re.compile(f"{_PUNCTUATION}|{_BEFORE_ARTICLE}")
_END_OF_LIST = re.compile(rf" (?:{_AND}) ")
# A clause that opens so only sets the place or time for the next.
_SETTING = re.compile(r"(?i)\W*(?:in|on|at|by|for|behind|above|below|beyond|after|before|from|near|one|im|am|en|dans) ")
_SHOT_SIZES = {
    r"[EX]?(?:WS|LS)|GV": "wide shot of",
    r"[EXM]?CU|CLOSE ON": "close-up of",
    r"MS|POV|OTS|INT\./EXT\.|(?:INT|EXT|I/E)\.?": "",
}


class Clause(NamedTuple):
    text: str
    # How far through the line's letters it starts.
    share: float


def clauses_of(line: str) -> list[Clause]:
    breaks = [found.span() for found in _BREAK.finditer(line)]
    if breaks and "," in line[slice(*breaks[-1])]:
        # As in "bread, milk and eggs".
        breaks += [found.span() for found in _END_OF_LIST.finditer(line, breaks[-1][1])][:1]
    if breaks and _SETTING.match(line) and len(line[: breaks[0][0]].split()) <= 4:
        del breaks[0]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(line)]
    letters = len("".join(line.split()))
    return [
        Clause(line[start:end].strip(" .!?"), len("".join(line[:start].split())) / letters)
        for start, end in zip(starts, ends, strict=True)
        if any(map(str.isalpha, line[start:end]))
    ]


def shots_of(direction: str) -> list[str]:
    """In words that a picture model knows."""
    shots = []
    for part in direction.split(THEN):
        for size, words in _SHOT_SIZES.items():
            part = re.sub(rf"^\s*(?:{size})[\s:–-]+(?:(?:of|on) )?", f"{words} ", part)
        shots.append(part.strip())
    return list(filter(None, shots))
