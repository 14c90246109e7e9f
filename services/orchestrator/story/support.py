"""Finding what supports a line of a factual film, and turning down a line that nothing does."""

import re
from collections.abc import Sequence
from itertools import pairwise

from plotreel.text.dates import spoken_date
from plotreel.text.words import share_held, stems_of
from plotreel.v1.common_pb2 import Evidence

MOST_SOURCES = 3
# In a source, a title and a name stand at most this many words apart, and a month and its day this many.
NAME_REACH, NUMBER_REACH = 8, 2
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_FIGURES = {word: str(value) for value, word in enumerate(_COUNTING)} | {
    word: str(10 * tens) for tens, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)
}
_AMOUNT = re.compile(r"(?:hundred|thousand|[mb]illion|trillion|dozen|third|fourth|fifth|tenth)s?|half|twice")
_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+")
# These count nothing.
_NOT_A_NUMBER = re.compile(r"(?i)\b(?:one of|no one|(?:this|that|the|each) one|one another)\b")


def all_told(evidence: Evidence) -> str:
    return " ".join([evidence.title, evidence.text, spoken_date(evidence.date)])


def _plainly(word: str) -> str:
    return _FIGURES.get(word.casefold(), word.casefold().replace(",", ""))


def _words(text: str) -> list[str]:
    return [_plainly(word) for word in _WORD.findall(text)]


def facts_in(line: str, starts_with_name: bool) -> list[tuple[str, ...]]:
    """Its names and numbers, and each two of them that stand together, as in "Reid Wiseman" or "April 10"."""
    line = _NOT_A_NUMBER.sub(" ", line)
    found = []
    for word in _WORD.finditer(line):
        is_name = not word[0].islower() and (starts_with_name or word.start() > 0)
        if is_name or _plainly(word[0])[0].isdigit() or _AMOUNT.fullmatch(word[0].casefold()):
            found.append(word)
    pairs = [(a[0], b[0]) for a, b in pairwise(found) if line[a.end() : b.start()] in (" ", "-")]
    return [tuple(map(_plainly, fact)) for fact in [*((word[0],) for word in found), *pairs]]


def _holds(evidence: Evidence, fact: tuple[str, ...]) -> bool:
    words = _words(all_told(evidence))
    reach = NUMBER_REACH if any(word[0].isdigit() for word in fact) else NAME_REACH
    nearby = (words[max(0, at - reach) : at + reach + 1] for at, w in enumerate(words) if w == fact[0])
    return any(fact[-1] in around for around in nearby)


def sources_of(line: str, evidence: Sequence[Evidence], starts_with_name: bool, least_held: float) -> list[Evidence]:
    """The few pieces that between them hold most of it. None, if a name, a number or too much else is left over."""
    stems, facts = stems_of(line), facts_in(line, starts_with_name)
    sources: list[Evidence] = []

    def gain(piece: Evidence) -> int:
        return len(stems & stems_of(all_told(piece))) + sum(_holds(piece, fact) for fact in facts)

    while len(sources) < MOST_SOURCES and evidence:
        best = max(evidence, key=gain)
        # One word in common is chance.
        if gain(best) < 2 and not any(_holds(best, fact) for fact in facts):
            break
        sources.append(best)
        stems, facts = stems - stems_of(all_told(best)), [fact for fact in facts if not _holds(best, fact)]
    return [] if facts or share_held(line, " ".join(map(all_told, sources))) < least_held else sources
