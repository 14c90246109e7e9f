"""Saying who is in a sentence in a way that footage can match.

A real person keeps their name. An invented one becomes "a man", "a woman" or their role, so that no
namesake is found (thesis 2.2.5 and 3.3). A pronoun becomes whoever it stands for.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .names import name_lists, name_spans

_ROLES = {
    "man": "boy brother father gentleman grandfather groom husband king man monk prince son uncle waiter "
    "cowboy fisherman policeman businessman",
    "woman": "actress aunt bride daughter girl grandmother lady mother nun princess queen sister waitress wife woman",
    "person": "actor agent artist astronaut athlete baby baker captain chef child climber cook dancer detective diver "
    "doctor driver engineer explorer farmer firefighter governor guard hunter inspector journalist judge lawyer "
    "mayor mechanic musician nurse officer painter photographer pilot player president professor reporter rider "
    "runner sailor scientist secretary senator sergeant sheriff singer soldier spy stranger student teacher thief "
    "traveller traveler worker writer bear bird cat dog horse puppy rabbit robot squirrel wolf",
}
GENDER_OF_ROLE = {role: gender for gender, roles in _ROLES.items() for role in roles.split()}
_TITLES = {"mr": "man", "sir": "man", "mrs": "woman", "ms": "woman", "miss": "woman", "dr": "person"}
_ROLE = "|".join(GENDER_OF_ROLE)
_SUBJECT = re.compile(rf"(?i)(?:^|, )((?:an?|the|my|our)(?: [\w-]+(?<!s)){{0,2}}? ({_ROLE}))\b(?!['’])")
_BEFORE_NAME = re.compile(
    rf"(?i)(?:\b(an?|the|his|her|their|my|our) ((?:\w+(?<!s) )?))?\b(?:({_ROLE}),?|({'|'.join(_TITLES)})\.?) $"
)
_NAMED = re.compile(r",? (?:named|called) $")
_APPOSITION = re.compile(r", (an?(?: [a-z-]+){1,3}),")
_PRONOUN = re.compile(r"(?i)\b(?:(he|him|^his)|(she|^her|her(?=[.!?,]| (?:to|in|on|at|with|an?|the)\b)))\b")


# Asked about each new name, with the title or role that stands before it.
type IsReal = Callable[[str, str], bool]


@dataclass
class Character:
    # What a search calls them.
    label: str
    gender: str
    names: frozenset[str] = frozenset()
    real: bool = False


class Recast(NamedTuple):
    text: str
    real_names: list[str]


def real_names(sentence: str, is_real: IsReal) -> list[str]:
    """For a sentence that is not in English. Where nouns have capitals, many a word is tagged as a name."""
    names = [sentence[start:end] for start, end in name_spans(sentence)]
    return [name for name in names if _is_surely_name(name) and is_real(name, "")]


def _is_surely_name(name: str) -> bool:
    lists = name_lists()
    return " " in name or name.casefold() in lists.given or name.casefold() in lists.surnames


def recast(sentence: str, context: Sequence[str], is_real: IsReal, all_invented: bool = False) -> Recast:
    """Unless `all_invented`, a rare word such as Sushi is left as it is, since it may be no name."""
    cast: list[Character] = []
    # The story is only read if the sentence could point back to it.
    for earlier in context if name_spans(sentence) or _PRONOUN.search(sentence) else []:
        _read(earlier, cast, is_real, all_invented)
    text, present = _read(sentence, cast, is_real, all_invented)
    return Recast(text, [character.label for character in present if character.real])


def _read(sentence: str, cast: list[Character], is_real: IsReal, all_invented: bool) -> tuple[str, list[Character]]:
    """Rewrites one sentence, and moves the people in it to the front of `cast`."""
    spans = name_spans(sentence)
    mentions: list[tuple[int, int, str | None, Character]] = []
    for start, end in spans:
        name = sentence[start:end]
        is_introduced = _BEFORE_NAME.search(sentence, max(0, start - 60), start) or _NAMED.search(sentence, 0, start)
        is_known = any(name.casefold() in who.names for who in cast)
        if all_invented or is_introduced or is_known or _is_surely_name(name) or is_real(name, ""):
            mentions.append(_named(sentence, start, end, cast, is_real))
    if subject := _SUBJECT.search(sentence):
        taken = any(start <= subject.end() + 2 and subject.start() < end for start, end, _, _ in mentions)
        if not taken:
            label = subject[1][0].lower() + subject[1][1:]
            mentions.append((*subject.span(1), None, Character(label, GENDER_OF_ROLE[subject[2].lower()])))
    for pronoun in _PRONOUN.finditer(sentence):
        gender = "man" if pronoun[1] else "woman"
        if any(start < pronoun.start() and who.gender in (gender, "person") for start, _, _, who in mentions):
            continue
        if who := next((who for who in cast if who.gender in (gender, "person")), None):
            who.gender = gender
            who.label = f"a {gender}" if who.label == "a person" else who.label
            owns = pronoun.start() == 0 and pronoun[0].lower() in ("his", "her")
            mentions.append((*pronoun.span(), f"{who.label}'s" if owns else who.label, who))
    mentions.sort(key=lambda mention: mention[0])
    text, at = "", 0
    for start, end, replacement, _ in mentions:
        if replacement is not None and start >= at:
            text, at = text + sentence[at:start] + replacement, end
    present = [who for *_, who in mentions]
    cast[:] = present + [who for who in cast if who not in present]
    return text + sentence[at:], present


def _named(
    sentence: str, start: int, end: int, cast: list[Character], is_real: IsReal
) -> tuple[int, int, str | None, Character]:
    name = sentence[start:end]
    words = name.casefold().split()
    lead = _BEFORE_NAME.search(sentence, max(0, start - 60), start)
    role, title = ((lead[3] or "").lower(), (lead[4] or "").lower()) if lead else ("", "")
    named = _NAMED.search(sentence, 0, start)
    if named and (owner := re.search(rf"(?i)\b({_ROLE})$", sentence[: named.start()])):
        role = owner[1].lower()
    apposition = None if role else _APPOSITION.match(sentence, end)
    who = next((who for who in cast if who.names >= set(words)), None)
    if who is None:
        genders = _TITLES.get(title), GENDER_OF_ROLE.get(role), name_lists().given.get(words[0])
        gender = next((gender for gender in genders if gender in ("man", "woman")), "person")
        real = not named and is_real(name, role or title)
        noun = role or gender
        label = apposition[1] if apposition else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
        who = Character(name if real else label, gender, frozenset(words), real)
        cast.append(who)
    if who.real:
        return start, end, who.label, who
    if named:
        return named.start(), end, "", who
    if lead and lead[1] and role:
        return lead.end(3), end, "", who
    if apposition and apposition[1] == who.label:
        end = apposition.end()
    return lead.start() if lead else start, end, who.label, who
