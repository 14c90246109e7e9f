"""Finding what supports a line of a factual film, and turning down a line that nothing does."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from plotreel.text.dates import spoken_date
from plotreel.text.words import share_held, stems_of
from plotreel.v1.common_pb2 import Evidence

MOST_SOURCES = 3
# A passage that shares fewer words than this with a line, besides names and numbers, is about something else.
FEWEST_SHARED = 2
# In a source, the parts of a name or a date stand at most this many words apart, and a title and a name this many.
NAME_REACH, TITLE_REACH = 2, 8
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_FIGURES = {word: str(value) for value, word in enumerate(_COUNTING)} | {
    word: str(10 * tens) for tens, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)
}
_AMOUNT = re.compile(
    r"(?:hundred|thousand|[mb]illion|trillion|dozen)s?|half|twice"
    r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)th"
)
_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+")
# These count nothing.
_NOT_A_NUMBER = re.compile(r"(?i)\b(?:one of|no one|(?:this|that|the|each) one|one another|(?<!the )first)\b")
_DAY = re.compile(r"([A-Z][a-z]+) \d\d?\b")


class Fact(NamedTuple):
    """A name or a number, or two that stand together, as in "Reid Wiseman" or "April 10"."""

    words: tuple[str, ...]
    reach: int = 0


def all_told(evidence: Evidence) -> str:
    return ". ".join(filter(None, [evidence.title, spoken_date(evidence.date), evidence.text]))


def _plainly(word: str) -> str:
    return _FIGURES.get(word.casefold(), word.casefold().replace(",", ""))


def _is_number(word: str) -> bool:
    return _plainly(word)[0].isdigit() or bool(_AMOUNT.fullmatch(word.casefold()))


def facts_in(line: str, rare: Collection[str]) -> list[Fact]:
    """`rare` are its words, in lower case, that could be names even without a capital."""
    line = _NOT_A_NUMBER.sub(lambda found: "_" * len(found[0]), line)
    found = [
        word
        for word in _WORD.finditer(line)
        if _is_number(word[0]) or (not word[0].islower() and (word.start() > 0 or word[0].casefold() in rare))
    ]
    pairs = [(a[0], b[0]) for a, b in pairwise(found) if line[a.end() : b.start()] in (" ", "-")]
    days = [day for month, day in pairs if _DAY.fullmatch(f"{month} {day}")]
    # As in "Commander Wiseman". A source may have a title in lower case, and after the name.
    titled = [pair for pair in pairs if not any(map(_is_number, pair)) and pair[0].casefold() not in rare]
    covered = {*days, *(title for title, _ in titled)}
    alone = [Fact((word[0],)) for word in found if word[0] not in covered]
    return alone + [Fact(pair, TITLE_REACH if pair in titled else NAME_REACH) for pair in pairs]


def _holds(evidence: Evidence, fact: Fact) -> bool:
    date = spoken_date(evidence.date)
    # The day of its date is no count of anything.
    told = [evidence.title, evidence.text, date if len(fact.words) > 1 else _DAY.sub(r"\1", date)]
    return any(_is_in(text, fact) for text in told)


def _is_in(text: str, fact: Fact) -> bool:
    written = _WORD.findall(text)
    words = [_plainly(word) for word in written]
    last = fact.words[-1]
    for at, word in enumerate(words):
        # Where a text has capitals, "may" is not May.
        is_same = word == _plainly(last) and (_is_number(last) or text.islower() or not written[at].islower())
        if is_same and _plainly(fact.words[0]) in words[max(0, at - fact.reach) : at + fact.reach + 1]:
            return True
    return False


def sources_of(line: str, evidence: Sequence[Evidence], rare: Collection[str], least_held: float) -> list[Evidence]:
    """The few pieces that between them hold most of it. None, if a name, a number or too much else is left over."""
    facts = facts_in(line, rare)
    stems = stems_of(line)
    plain = stems - stems_of(" ".join(word for fact in facts for word in fact.words))
    related = [piece for piece in evidence if len(plain & stems_of(all_told(piece))) >= min(FEWEST_SHARED, len(plain))]
    sources: list[Evidence] = []

    def gain(piece: Evidence) -> int:
        return len(stems & stems_of(all_told(piece))) + sum(_holds(piece, fact) for fact in facts)

    while len(sources) < MOST_SOURCES and any(map(gain, related)):
        best = max(related, key=gain)
        sources.append(best)
        stems, facts = stems - stems_of(all_told(best)), [fact for fact in facts if not _holds(best, fact)]
    return [] if facts or share_held(line, " ".join(map(all_told, sources))) < least_held else sources
