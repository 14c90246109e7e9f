"""Splitting prose into sentences, for scripts, plots and captions alike."""

import re
import unicodedata

import sentencex

_ENDED = re.compile(r"[.!?…。！？؟][\"'”’)\]]*$")


def split_sentences(text: str) -> list[str]:
    pieces = (piece.strip() for piece in sentencex.segment("en", " ".join(text.split())))
    return [piece for piece in pieces if piece]


def is_ended(sentence: str) -> bool:
    return bool(_ENDED.search(sentence))


def plain(text: str) -> str:
    """On one line, with no control characters."""
    composed = unicodedata.normalize("NFC", text)
    spaced = "".join(" " if unicodedata.category(character) == "Cc" else character for character in composed)
    return " ".join(spaced.split())
