"""Splitting prose into sentences, for scripts, plots and captions alike."""

import re

import sentencex

_ENDED = re.compile(r"[.!?…。！？؟][\"'”’)\]]*$")


def split_sentences(text: str) -> list[str]:
    pieces = (piece.strip() for piece in sentencex.segment("en", " ".join(text.split())))
    return [piece for piece in pieces if piece]


def is_ended(sentence: str) -> bool:
    return bool(_ENDED.search(sentence))
