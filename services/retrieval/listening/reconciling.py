"""Setting written words against a transcript. Where they differ, either may be wrong, so the sound decides."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from plotreel.text.sentences import is_ended
from plotreel.text.spoken import as_spoken
from plotreel.text.words import is_negative

from ..captions.words import Word
from ..search.names import new_names
from .hearing import Hearing, spread

# The written words stand unless they cost this much more than the transcript's, for each of their letters.
BENEFIT_OF_DOUBT = 1.5
# Otherwise they must cost this much less.
CLEAR_MARGIN = 2.0
# Of 100. A name is seldom said as it is spelt.
SAME_NAME, SAME_WORDS = 45, 75
# Short words that are spelt alike are other words.
FEWEST_LETTERS = 6
# Written words may have this many letters fewer than those that they replace, or a third.
SPARE_LETTERS = 3
MOST_WORDS_WEIGHED, WORDS_BESIDE, SLACK_SECONDS = 60, 2, 0.4


class Said(NamedTuple):
    word: Word
    # Its place among the written words, if it is one of them.
    written_at: int | None


class _Run(NamedTuple):
    written: range
    heard: range
    agrees: bool


def letters_of(texts: Sequence[str], english: bool) -> list[str]:
    """Each word as it sounds, so that "$5" is like "five dollars"."""
    return ["".join(filter(str.isalnum, said.casefold())) for said in as_spoken(texts, english)]


def _runs(written: Sequence[str], heard: Sequence[str]) -> list[_Run]:
    """One word that agrees amid differences is chance, and counts as part of them."""
    steps, runs = Indel.opcodes(written, heard), list[_Run]()
    for at, step in enumerate(steps):
        is_alone = step.src_end - step.src_start == 1 and 0 < at < len(steps) - 1
        run = _Run(range(step.src_start, step.src_end), range(step.dest_start, step.dest_end), step.tag == "equal")
        if runs and not runs[-1].agrees and (is_alone or not run.agrees):
            last = runs.pop()
            run = _Run(range(last.written.start, step.src_end), range(last.heard.start, step.dest_end), False)
        runs.append(run)
    return runs


def reconcile(
    written: Sequence[str], heard: Sequence[Word], hearing: Hearing | None, part: slice = slice(None)
) -> list[Said]:
    """What is said in that part of the transcript. With no `hearing`, only the spelling can be weighed."""
    first = part.start or 0
    english = bool(hearing and hearing.english)
    said: list[Said] = []
    for run in _runs(letters_of(written, english), letters_of([word.text for word in heard[part]], english)):
        own = slice(first + run.heard.start, first + run.heard.stop)
        if run.agrees:
            said += [
                Said(word._replace(text=written[at]), at) for word, at in zip(heard[own], run.written, strict=True)
            ]
            continue
        for reading in _readings(written, run.written):
            texts = [written[at] for at in reading]
            if _was_said(texts, heard, own, hearing):
                said += map(Said, spread(texts, *_time_of(heard, own)), reading, strict=True)
                break
        else:
            said += [Said(word, None) for word in heard[own]]
    for at, (before, this) in enumerate(pairwise(said), 1):
        # The transcript may run on where the script has a full stop.
        if this.written_at is None and before.written_at is not None and is_ended(before.word.text):
            said[at] = Said(this.word._replace(text=this.word.text[0].upper() + this.word.text[1:]), None)
    return said


def _readings(written: Sequence[str], run: range) -> list[Sequence[int]]:
    """All of it, and then its two ends together and apart, in case a sentence between them was skipped."""
    stops = [at + 1 for at in run[:-1] if is_ended(written[at])]
    if not stops:
        return [run]
    head, tail = range(run.start, stops[0]), range(stops[-1], run.stop)
    return [run, [*head, *tail], head, tail]


def _time_of(heard: Sequence[Word], part: slice) -> tuple[float, float]:
    if words := heard[part]:
        return words[0].start, words[-1].end
    around = heard[max(0, part.start - 1) : part.start + 1]
    return (around[0].end if part.start else around[0].start), max(around[0].end, around[-1].start)


def _is_name(word: str) -> bool:
    """In lower case, only a rare word or a given name is taken for one. "Monday" and "She" are not."""
    return word[0].isupper() and bool(new_names("-", word.lower()))


def _was_said(texts: Sequence[str], heard: Sequence[Word], part: slice, hearing: Hearing | None) -> bool:
    theirs, english = [word.text for word in heard[part]], bool(hearing and hearing.english)
    if not heard or max(len(texts), len(theirs)) > MOST_WORDS_WEIGHED:
        return False
    letters, their_letters = "".join(letters_of(texts, english)), "".join(letters_of(theirs, english))
    likeness = fuzz.ratio(letters, their_letters)
    if letters == their_letters or (english and likeness >= SAME_NAME and texts and all(map(_is_name, texts))):
        return True
    if not (hearing and english):
        return likeness >= SAME_WORDS and len(letters) >= FEWEST_LETTERS
    before, after = heard[max(0, part.start - WORDS_BESIDE) : part.start], heard[part.stop :][:WORDS_BESIDE]
    around = [*before, *heard[part], *after]
    start, end = around[0].start - SLACK_SECONDS, around[-1].end + SLACK_SECONDS
    is_too_short = len(their_letters) > len(letters) + max(SPARE_LETTERS, len(letters) / 3)
    if is_too_short or len(theirs) > 2 * len(texts) + 1 or not (texts or (before and after)):
        # Fewer words would cost less only for being squeezed in anywhere.
        return False
    own, their = (
        hearing.cost_of([*(word.text for word in before), *middle, *(word.text for word in after)], start, end)
        for middle in (texts, theirs)
    )
    # A short word fits into almost any gap, and "not" changes everything.
    is_doubtful = bool(theirs and texts) and is_negative(" ".join(texts)) == is_negative(" ".join(theirs))
    return own < their + (BENEFIT_OF_DOUBT * len(letters) if is_doubtful else -CLEAR_MARGIN)
