"""Drawing a story's people, places and prop from its footage, and from what the user asked for."""

import random
import re
from dataclasses import dataclass, field

from faker.providers.person.en_US import Provider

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
SIGHTS = tuple("abcdef")
# Words that tell nothing of a character, or are not one character.
_ANYONE = re.compile(r"(?:an? (?:\S+ )*(?:man|woman|person|people|couple|family|group|crowd|figure|character))?")
_GENDERED = re.compile(
    r"\b(?:(?P<female>\w*woman|girl|lady|(?:grand)?mother|queen|princess|sister|wife|daughter|bride|hen)"
    r"|\w*man|boy|(?:grand)?father|king|prince|brother|husband|son)\b"
)
# As in "Mara, a thief, ran".
_OPENER = re.compile(r"(\w+)(?<!ly), an? [^,]+,")
_CALLED = re.compile(r"\b(?:named|called) ([^,]+)")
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
        if name := _name_in(described):
            return cls(described + "," * ("," in described), name)
        noun = _ARTICLE.sub("", described).partition(",")[0]
        return cls(described, f"the {noun[:1].lower()}{noun[1:]}")


def _name_in(described: str) -> str:
    """Words with capitals that stand alone at its start, or after "named", or a first name."""
    called = _CALLED.search(described)
    words = (called[1] if called else described.partition(",")[0]).split()
    if not words or _ARTICLE.match(f"{words[0]} "):
        return _first_name_in(described.partition(",")[2])
    if words[1:2] == ["the"]:
        return words[0]
    return _first_name_in(words[0]) if any(word.islower() for word in words) else " ".join(words)


def _first_name_in(text: str) -> str:
    return next((word for word in re.findall(r"\w+", text) if word in Provider.first_names), "")


@dataclass
class Cast:
    hero: Part
    other: Part
    # The user's characters, of whom the first two are the hero and the other.
    asked_for: list[Part]
    # By their names in the outlines.
    props: dict[str, Part] = field(default_factory=dict)
    # For a journey.
    sights: list[Part] = field(default_factory=list)

    def part(self, name: str, episode: int) -> Part:
        if name in SIGHTS:
            return self.sights[(episode * len(SIGHTS) + SIGHTS.index(name)) % len(self.sights)]
        return {"intro": self.hero, "hero": self.hero, "other": self.other, **self.props}[name]


def _asked_for(brief: Brief) -> list[Part]:
    return [Part.of(character.strip(" .")) for character in brief.characters if character.strip(" .")]


def cast_for(chat: Chat, brief: Brief, rng: random.Random) -> Cast:
    answer = chat.answer(Question(INSTRUCTION, _asking(brief), MAX_TOKENS, rng.getrandbits(31), 0.3, grammar=_GRAMMAR))
    hero, doing, other, place, far, thing = (_AFTER_NOUN.sub("", labelled(answer, part).lower()) for part in PARTS)
    own, is_anyone = _asked_for(brief), other == hero or _ANYONE.fullmatch(other)
    props = {
        "place": Part.of(place or "the village"),
        "far": Part.of(far if far and far != place else "the hills"),
        "thing": Part.of(thing or "a ring"),
        "doing": Part(doing or "working", doing or "working"),
    }
    opener = _first_name_in(brief.start) or (found[1] if (found := _OPENER.match(brief.start)) else "")
    # A carpenter is a man if the footage shows one first.
    name = opener or name_for(f"{hero} {' '.join(brief.material)}", rng)
    hero_part = Part(name, name) if opener else _introduced(name, hero)
    other_part = _introduced(name_for(other, rng), other) if is_anyone else Part.of(other)
    return Cast(own[0] if own else hero_part, own[1] if own[1:] else other_part, own, props)


def _asking(brief: Brief) -> str:
    phrases = [phrase.rstrip(".") for phrase in brief.material[:MOST_PHRASES]]
    given = {
        "Footage": "; ".join(phrases) or f"whatever suits a {brief.genre} film",
        "Hero": next(iter(brief.characters), ""),
        "It opens": brief.start,
        "It includes": "; ".join(brief.events)[:500],
    }
    return "\n".join(f"{label}: {text}" for label, text in given.items() if text)


def name_for(described: str, rng: random.Random) -> str:
    """By the first word that tells a gender. The model would call every hero Tom or Lily."""
    names = Provider.first_names
    if gendered := _GENDERED.search(described):
        names = Provider.first_names_female if gendered["female"] else Provider.first_names_male
    return rng.choice(list(names))


def _introduced(name: str, described: str) -> Part:
    return Part(name if _ANYONE.fullmatch(described) else f"{name}, {described},", name)
