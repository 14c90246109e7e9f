"""Choosing which of a factual film's evidence is heard in its own voice."""

from collections.abc import Sequence

from plotreel.text.sentences import split_sentences
from plotreel.text.words import stems_of
from plotreel.timeline.sources import is_offline
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.timeline_pb2 import Clip

FEWEST_WORDS, MOST_WORDS = 6, 28
# At most one piece in so many.
PIECES_A_QUOTE = 3


def quotes_in(evidence: Sequence[Evidence]) -> dict[int, str]:
    """By the place of their evidence: whole sentences that have most in common with the rest of it."""
    merits: dict[int, tuple[int, str]] = {}
    for at, piece in enumerate(evidence):
        if piece.end_seconds and not is_offline(Clip(path=piece.path)):
            rest = frozenset().union(*(stems_of(other.text) for other in evidence if other is not piece))
            whole = [s for s in split_sentences(piece.text) if s[0].isupper() and s.endswith((".", "!"))]
            quotable = [(len(stems_of(s) & rest), s) for s in whole if FEWEST_WORDS <= len(s.split()) <= MOST_WORDS]
            if quotable:
                merits[at] = max(quotable)
    best = sorted(merits, key=merits.__getitem__, reverse=True)[: len(evidence) // PIECES_A_QUOTE]
    return {at: merits[at][1] for at in sorted(best)}
