"""Drawing a story's people, places and prop from its footage, and from what the user asked for."""

import random
import re
from dataclasses import dataclass

from faker.providers.person.en_US import Provider

from plotreel.text.words import share_held
from plotreel.v1.plotgen_pb2 import Brief

from ..chat.lines import grammar_of, labelled
from ..chat.question import Chat, Instruction, Question

PARTS = ("Hero", "Skill", "Other", "Place", "Second place", "Thing")
INSTRUCTION = Instruction(
    "Cast a film from its footage. The hero and the other are each one person or animal. Invent only what is missing.",
    [
        (
            "Footage: a goat and two hens jump over a fence; a hen by a basket; a goat on a green hill",
            "Hero: a goat\nSkill: jumping\nOther: a hen\nPlace: the farm\nSecond place: the hills\nThing: a basket",
        ),
        (
            "Footage: a person is sawing wood; a hand holds a hammer; a girl in a blue coat on a street",
            "Hero: a carpenter\nSkill: making chairs\nOther: a girl\nPlace: the workshop\nSecond place: the town\n"
            "Thing: a hammer",
        ),
    ],
)
_GRAMMAR = grammar_of(
    '"Hero: " one "\\nSkill: " [a-z]{2,12} "ing" more? "\\nOther: " one '
    '"\\nPlace: the" more "\\nSecond place: the" more "\\nThing: " one\n'
    'one ::= "a" "n"? more\nmore ::= (" " [a-z-]{1,16}){1,5}'
)
MOST_PHRASES, MAX_TOKENS = 12, 80
# Unless this share of the footage shows the hero, the hero tells the story, and so need not be seen.
SEEN_ENOUGH = 0.3
NARRATOR = "I"
# Words that tell nothing of a character, or are not one character.
_ANYONE = re.compile(r"(?:an? (?:\S+ )*(?:man|woman|person|people|couple|family|group|crowd|figure|character))?")
_WOMAN = re.compile(r"\b(?:woman|girl|lady|mother|grandmother|queen|princess|sister|wife|daughter|bride|female|hen)\b")
_MAN = re.compile(r"(?:\b(?:boy|father|grandfather|king|prince|brother|husband|son|male)|man)\b")
_NAME = re.compile(r"(?:^(?!(?:An?|The|My|Our|Two|His|Her)\b)|named |called |, )([A-Z][\w.'’-]*(?: [A-Z][\w'’-]*)*)")
# "A man carrying a bag and his son" is "a man".
_AFTER_NOUN = re.compile(r"(?<=\w\w\w)(?: (?:and|or|with|in|on|at|near|by|from|who|that|named)\b| \w+ing an?\b|[,(]).*")
_ARTICLE = re.compile(r"(?i)^(?:an?|the|my|our) ")


@dataclass(frozen=True)
class Part:
    """How something is spoken of at first, and after that."""

    first: str
    later: str

    @classmethod
    def of(cls, described: str) -> Part:
        """From such words as "a fox", or "Mara, a retired thief"."""
        if name := _NAME.search(described):
            return cls(described + "," * ("," in described), name[1])
        return cls(described, "the " + _ARTICLE.sub("", described).partition(",")[0])


@dataclass
class Cast:
    hero: Part
    other: Part
    place: Part
    far: Part
    thing: Part
    doing: Part
    # The user's characters, of whom the first two are the hero and the other.
    asked_for: list[Part]
    # Who the hero is, if the hero tells the story.
    narrator: str = ""


def cast_for(chat: Chat, brief: Brief, rng: random.Random) -> Cast:
    asked = Question(INSTRUCTION, _asking(brief), MAX_TOKENS, rng.getrandbits(31), 0.3, grammar=_GRAMMAR)
    answer = chat.answer(asked)
    hero, doing, other, place, far, thing = (_AFTER_NOUN.sub("", labelled(answer, part).lower()) for part in PARTS)
    own = [Part.of(character.strip(" .")) for character in brief.characters if character.strip(" .")]
    opener = _NAME.search(brief.start)
    seen = sum(share_held(hero.split()[-1], phrase) for phrase in brief.material) if hero else 0
    is_first_person = seen < SEEN_ENOUGH * len(brief.material) and not (own or brief.start)
    if own:
        hero_part = own[0]
    elif opener:
        hero_part = Part.of(opener[1])
    elif is_first_person:
        hero_part = Part(NARRATOR, NARRATOR)
    else:
        hero_part = _introduced(_name_for(hero, rng), hero)
    is_anyone = other == hero or _ANYONE.fullmatch(other)
    other_part = _introduced(_name_for(other, rng), other) if is_anyone else Part.of(other)
    return Cast(
        hero=hero_part,
        other=own[1] if own[1:] else other_part,
        place=Part.of(place or "the village"),
        far=Part.of(far if far and far != place else "the hills"),
        thing=Part.of(thing or "a ring"),
        doing=Part(doing or "working", doing or "working"),
        asked_for=own,
        narrator=(hero or "a traveller") if is_first_person else "",
    )


def _asking(brief: Brief) -> str:
    phrases = [phrase.rstrip(".") for phrase in brief.material[:MOST_PHRASES]]
    given = {
        "Footage": "; ".join(phrases) or f"whatever suits a {brief.genre} film",
        "Hero": next(iter(brief.characters), ""),
        "It opens": brief.start,
        "It includes": "; ".join(brief.events)[:500],
    }
    return "\n".join(f"{label}: {text}" for label, text in given.items() if text)


def _name_for(described: str, rng: random.Random) -> str:
    """The model would call every hero Tom or Lily."""
    names = Provider.first_names_female if _WOMAN.search(described) else Provider.first_names
    if _MAN.search(described) and not _WOMAN.search(described):
        names = Provider.first_names_male
    return rng.choice(list(names))


def _introduced(name: str, described: str) -> Part:
    return Part(name if _ANYONE.fullmatch(described) else f"{name}, {described},", name)
