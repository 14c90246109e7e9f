"""The parts that a script is made of."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    WORDS = auto()
    # A sound bite.
    QUOTE = auto()
    # How to say a word.
    PRONUNCIATION = auto()
    DIRECTION = auto()
    SUPER = auto()
    CARD = auto()
    SECTION = auto()
    PAUSE = auto()
    FADE_IN = auto()
    FADE_OUT = auto()
    # For a sound or a transition that plotreel does not make.
    CUE = auto()


class Element(NamedTuple):
    kind: Kind
    text: str = ""
    seconds: float = 0
    # Who says a quote.
    speaker: str = ""
