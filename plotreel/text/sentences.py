"""Splitting prose into sentences, for scripts, plots and captions alike."""

import re
import unicodedata

import sentencex

LONGEST_QUOTATION = 300
_QUOTES = [("“", "”"), ("„", "“"), ("«", "»")]
_TITLE = re.compile(
    r"\b(?:Dra?|Sra?|Srta|Dña|Dott|Sig|Mme|Mlle|Prof|Profa|Hr|Fr|Ing|Lic|MM?|av|apr|approx|tbsp|tsp)\.$"
)
_ORDINAL = re.compile(
    r"(?i)\b(?:am|im|vom|zum|zur|beim|de[mnrs]|das|die|\w?einem|\w?einen|ihre[mn]|bis|seit|ab) \d{1,3}\.$"
)
_ENDED = re.compile(r"[.!?…。！？؟][\"'”’)\]]*$")


def split_sentences(text: str, language: str = "en") -> list[str]:
    text = " ".join(text.split())
    sentences: list[str] = []
    start = at = 0
    for piece in filter(None, map(str.strip, sentencex.segment(language, text))):
        at = text.index(piece, at)
        if sentences and _runs_on(sentences[-1], piece, text[at : at + LONGEST_QUOTATION], language):
            sentences.pop()
        else:
            start = at
        at += len(piece)
        sentences.append(text[start:at])
    return sentences


def _runs_on(sentence: str, piece: str, rest: str, language: str) -> bool:
    """Where the splitter is wrong: in and after quoted speech, and after a title, an ordinal or a time."""
    if len(sentence) < LONGEST_QUOTATION and _is_in_quotation(sentence, rest):
        return True
    if re.search(r"[!?,…][\"”“»«’']$", sentence) and re.match(r",|[^\W\d_]", piece) and not piece[0].isupper():
        return piece[0] == "," or piece[0].islower()
    if (piece.startswith("-") and piece[1:2].isalpha()) or (sentence.endswith("J.-C.") and piece[0].islower()):
        return True
    if sentence.endswith(("a.m.", "p.m.")) and re.match(r"(?:[A-Z]{1,3}T|UTC)\b", piece):
        return True
    is_ordinal = _ORDINAL.search(sentence) and piece[0].isalpha() and language != "en"
    return bool(is_ordinal or _TITLE.search(sentence))


def _is_in_quotation(sentence: str, rest: str) -> bool:
    if len(re.findall(r'(?<!\d)"', sentence)) % 2 and sentence.count('"') % 2:
        return bool(re.match(r'[^"]*\S"', rest))
    return any(sentence.rfind(opening) > sentence.rfind(close) and close in rest for opening, close in _QUOTES)


def is_ended(sentence: str) -> bool:
    return bool(_ENDED.search(sentence))


def plain(text: str) -> str:
    """On one line, with no control characters."""
    composed = unicodedata.normalize("NFC", text)
    spaced = "".join(" " if unicodedata.category(character) == "Cc" else character for character in composed)
    return " ".join(spaced.split())
