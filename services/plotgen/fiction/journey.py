"""The cast of a story for footage that shows no one twice: an unseen narrator, and the sights on the way."""

import random
import re

from plotreel.text.words import share_held
from plotreel.v1.plotgen_pb2 import Brief

from ..chat.lines import grammar_of, phrase_in
from ..chat.question import Chat, Instruction, Question
from .cast import SIGHTS, Cast, Part, name_for

INSTRUCTION = Instruction(
    "Name the main place or landmark in a picture, in two to four words. If it has none, say: nothing",
    [
        ("a man is standing next to a red tram on a wet street, holding a bag", "a red tram"),
        ("a small toy on a wooden surface", "nothing"),
        ("many people are walking over a bridge with lamps", "a crowded bridge"),
        ("an aerial view of hills with some trees and snow", "the snowy hills"),
        ("a goat is looking over a fence", "a curious goat"),
    ],
)
MAX_TOKENS, FEWEST_SIGHTS = 10, 4
_GRAMMAR = grammar_of('"nothing" | ("a" | "an" | "the") (" " [a-z-]+){1,4}')
# Of "a red car driving" and "a busy road with vehicles", the first three words.
_NAMED = re.compile(
    r"(?P<sight>(?:an?|the) (?:[a-z-]+ ){0,2}?(?P<noun>[a-z-]{3,}))(?: (?:with|in|on|at|of|(?!building)\w+ing)\b.*)?"
)
_PEOPLE = ("man", "woman", "person", "people")


def journey_for(chat: Chat, brief: Brief, rng: random.Random) -> Cast | None:
    """Nothing, if the user's own words need a cast, or there are too few sights."""
    if not brief.journey or brief.characters or brief.events or brief.start:
        return None
    sights: list[Part] = []
    for phrase in brief.material:
        sight = _sight_in(chat, phrase)
        if sight and sight not in sights:
            sights.append(sight)
        if len(sights) == len(SIGHTS):
            break
    if len(sights) < FEWEST_SIGHTS:
        return None
    name = name_for("", rng)
    return Cast(Part("I", "I"), Part(name, name), [], sights=sights)


def _sight_in(chat: Chat, phrase: str) -> Part | None:
    answer = chat.answer(Question(INSTRUCTION, phrase, MAX_TOKENS, grammar=_GRAMMAR))
    named = _NAMED.fullmatch(phrase_in(answer))
    if not named or share_held(named["noun"], phrase) < 1 or named["noun"] in _PEOPLE:
        return None
    return Part.of(named["sight"])
