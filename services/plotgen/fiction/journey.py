"""The cast of a story for footage that shows no one twice: an unseen narrator, and the sights on the way."""

import random
import re

from plotreel.text.words import share_held
from plotreel.v1.plotgen_pb2 import Brief

from ..chat.lines import grammar_of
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
_SIGHT = re.compile(r"(?:an?|the) ((?:[a-z-]+ ){0,2}([a-z-]{3,}))")


def journey_for(chat: Chat, brief: Brief, rng: random.Random) -> Cast | None:
    """Nothing, if the user's own words need a cast, or there are too few sights."""
    if not brief.journey or brief.characters or brief.events or brief.start:
        return None
    sights: dict[str, Part] = {}
    for phrase in brief.material:
        sight = _SIGHT.fullmatch(
            chat.answer(Question(INSTRUCTION, phrase, MAX_TOKENS, grammar=_GRAMMAR)).strip(" .\n").lower()
        )
        # It must be in the picture, and no two may be the same kind of thing.
        if sight and share_held(sight[2], phrase) == 1:
            sights.setdefault(sight[2], Part(sight[0], f"the {sight[1]}"))
        if len(sights) == len(SIGHTS):
            break
    if len(sights) < FEWEST_SIGHTS:
        return None
    name = name_for("", rng)
    return Cast(Part("I", "I"), Part(name, name), [], sights=list(sights.values()))
