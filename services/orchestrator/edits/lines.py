"""Comparing two versions of a script: which line is which, which have moved, and how their words merge."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

# How alike two lines must be to count as one that was corrected: anywhere, and where it stands in the other's place.
ALIKE_ANYWHERE, ALIKE_IN_PLACE = 0.6, 0.4


def _trigrams(text: str) -> set[str]:
    letters = " ".join("".join(c if c.isalnum() else " " for c in text.casefold()).split())
    return {f" {letters} "[at : at + 3] for at in range(len(letters))}


def same_words(first: str, second: str) -> bool:
    return _trigrams(first) == _trigrams(second)


def _likeness(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))


def pair_lines(old: Sequence[Sequence[str]], new: Sequence[str]) -> dict[int, int]:
    """For each new line that has one, the place of its old line. An old line is given in each of its wordings."""
    pairs: dict[int, int] = {}
    # In order first, so that a refrain's repeats stay in their places.
    for block in SequenceMatcher(None, [forms[0] for forms in old], new, autojunk=False).get_matching_blocks():
        pairs |= {block.b + step: block.a + step for step in range(block.size)}
    old_left = {at: [_trigrams(form) for form in old[at]] for at in set(range(len(old))) - set(pairs.values())}
    new_left = {at: _trigrams(text) for at, text in enumerate(new) if at not in pairs}
    gaps = _gaps(pairs, len(old), len(new))
    candidates = []
    for new_at, trigrams in new_left.items():
        for old_at, forms in old_left.items():
            likeness = max(_likeness(trigrams, form) for form in forms)
            if likeness >= (ALIKE_IN_PLACE if old_at in gaps.get(new_at, ()) else ALIKE_ANYWHERE):
                candidates.append((-likeness, abs(new_at - old_at), new_at, old_at))
    for _, _, new_at, old_at in sorted(candidates):
        if new_at not in pairs and old_at in old_left:
            pairs[new_at] = old_at
            del old_left[old_at]
    return pairs


def _gaps(pairs: dict[int, int], old_count: int, new_count: int) -> dict[int, range]:
    """For a new line, the old ones between the same neighbours. A long run of changes has no such places."""
    gaps: dict[int, range] = {}
    for (new_before, old_before), (new_after, old_after) in pairwise(
        [(-1, -1), *pairs.items(), (new_count, old_count)]
    ):
        if pairs and old_after - old_before <= 4:
            gaps |= dict.fromkeys(range(new_before + 1, new_after), range(old_before + 1, old_after))
    return gaps


def moved[T: Hashable](before: Sequence[T], after: Sequence[T]) -> set[T]:
    """Of the items in both, the few that account for the change in order."""
    shared = set(before) & set(after)
    first, second = [item for item in before if item in shared], [item for item in after if item in shared]
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return shared - {item for block in blocks for item in first[block.a : block.a + block.size]}


class _Change(NamedTuple):
    start: int
    end: int
    words: list[str]

    def clashes_with(self, other: _Change) -> bool:
        return self.start == other.start or (self.start < other.end and other.start < self.end)


def _changes(base: list[str], changed: list[str]) -> list[_Change]:
    steps = SequenceMatcher(None, base, changed, autojunk=False).get_opcodes()
    return [_Change(start, end, changed[first:last]) for kind, start, end, first, last in steps if kind != "equal"]


def merge_words(base: str, edited: str, scripted: str) -> tuple[str, bool]:
    """Both changes to a line, and whether they clashed. Where they did, the script's is kept."""
    if scripted == base:
        return edited, False
    if edited in (base, scripted):
        return scripted, False
    words = base.split()
    winning = _changes(words, scripted.split())
    others = [change for change in _changes(words, edited.split()) if change not in winning]
    kept = [change for change in others if not any(map(change.clashes_with, winning))]
    for change in sorted([*winning, *kept], reverse=True):
        words[change.start : change.end] = change.words
    return " ".join(words), len(kept) < len(others)
