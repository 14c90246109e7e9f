"""Rewriting a line towards its picture, by setting it in the place that is shown.

The writer gives only the place. Left to rewrite the line, it recites the picture and spoils the story.
"""

import re
from collections.abc import Sequence

from plotreel.runtime import tasks
from plotreel.text.words import share_held
from plotreel.v1.plotgen_pb2 import Mismatch

from ..chat.lines import grammar_of, phrase_in
from ..chat.question import Chat, Instruction, Question

INSTRUCTION = Instruction(
    "Say where a picture is, in the words of a story. If it shows no place that someone could be in, say: nowhere",
    [
        ("a red tram passes on a wet street", "in the wet street"),
        ("a small toy on a wooden surface", "nowhere"),
        ("a man and a girl are sitting on the steps of a house", "on the steps"),
        ("a screen shows a smiling woman", "nowhere"),
        ("a boat on a calm lake with mountains", "by the lake"),
    ],
)
MAX_TOKENS = 8
_PREPOSITIONS = "in on at by under beside among outside".split()
_ANY_PREPOSITION = " | ".join(f'"{preposition}"' for preposition in _PREPOSITIONS)
_GRAMMAR = grammar_of(f'"nowhere" | ({_ANY_PREPOSITION}) " the" (" " [a-z]+){{1,2}}')
_PLACE = re.compile(rf"(?:{'|'.join(_PREPOSITIONS)}) the (\w+(?: \w+)?)")
_HAS_A_PLACE = re.compile(
    r"(?i)\b(?:in|into|on|at|by|to|towards|from|under|through|over|reached|left|searched) (?:the|a|his|her|my) "
    r"(?!morning|evening|end|\w+ (?:night|day))"
    r"|\b(?:home|there|here|outside|inside|everywhere)\b"
)
# Such as "That night," or "So".
_OPENING = re.compile(
    r"(?:(?:So|But|And|Then|Soon|Now)\b,? ?)?(?:(?:[\w']+ ){0,3}(?:night|morning|day|evening|last), )?"
)
_PLAIN_START = re.compile(r"(?:The|An?|He|She|It|They|We|My|His|Her|Their|When|Nobody|Everyone|Neither)\b")


def revise(chat: Chat, mismatches: Sequence[Mismatch]) -> list[str]:
    sentences = []
    for done, mismatch in enumerate(mismatches):
        tasks.report("Rewriting lines towards their pictures", done, len(mismatches))
        sentences.append(_revised(chat, mismatch.sentence, mismatch.shown))
    return sentences


def _revised(chat: Chat, sentence: str, shown: str) -> str:
    if _HAS_A_PLACE.search(sentence):
        return ""
    answer = chat.answer(Question(INSTRUCTION, shown, MAX_TOKENS, grammar=_GRAMMAR))
    place = _PLACE.fullmatch(phrase_in(answer))
    return set_in(sentence, place[0]) if place and share_held(place[1], shown) == 1 else ""


def set_in(sentence: str, place: str) -> str:
    opening = found[0] if (found := _OPENING.match(sentence)) else ""
    rest = sentence.removeprefix(opening)
    if opening.strip():
        return f"{opening.rstrip(', ')}, {place}, {rest}"
    if _PLAIN_START.match(rest):
        return f"{place.capitalize()}, {rest[0].lower()}{rest[1:]}"
    # Any other first word is a name, or starts a clause that a place cannot come before.
    is_name = re.match(
        r"(?:I|[A-Z][a-z]+(?<!ing)(?<!ed)(?<!ly)) (?:\w+ed|was|had|kept|said|knew|found|saw|sat)\b", rest
    )
    return f"{place.capitalize()}, {rest}" if is_name else ""
