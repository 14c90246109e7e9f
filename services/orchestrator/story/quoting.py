"""Choosing which of a factual film's evidence is heard in its own voice."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from plotreel.text.sentences import split_sentences
from plotreel.text.words import stems_of
from plotreel.timeline.sources import is_offline
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.retrieval_pb2 import FindQuotesRequest
from plotreel.v1.timeline_pb2 import Clip

from ..cut.footage import Footage

# Of its words that carry meaning, and are not names. A roll call has none.
FEWEST_STEMS = 4
MOST_WORDS = 30
# At most one piece in so many is quoted, and so many sentences are listened to for each.
PIECES_A_QUOTE, TRIES_A_QUOTE = 3, 3
# Courtesies, and sentences that lean on the one before.
_OPENS_BADLY = re.compile(r"(?i)(?:hello|hi|hey|thanks?|welcome|good \w+,|okay|yeah|and|so|it|they|he|she)\b")


class Candidate(NamedTuple):
    merit: int
    # The place of its evidence.
    at: int
    sentence: str


def _stems_but_names(sentence: str) -> frozenset[int]:
    words = sentence.lower().split() if sentence.isupper() else sentence.split()
    return stems_of(" ".join(word for word in words if word.islower()))


def _stands_alone(sentence: str) -> bool:
    is_whole = sentence[0].isupper() and sentence.endswith((".", "!")) and not _OPENS_BADLY.match(sentence)
    return is_whole and len(_stems_but_names(sentence)) >= FEWEST_STEMS and len(sentence.split()) <= MOST_WORDS


def candidates_in(evidence: Sequence[Evidence]) -> list[Candidate]:
    """Those first that have most in common with the rest of the evidence."""
    candidates = []
    for at, piece in enumerate(evidence):
        if piece.end_seconds and not is_offline(Clip(path=piece.path)):
            rest = frozenset().union(*(stems_of(other.text) for other in evidence if other is not piece))
            sentences = filter(_stands_alone, split_sentences(piece.text))
            candidates += [Candidate(len(stems_of(sentence) & rest), at, sentence) for sentence in sentences]
    return sorted(candidates, key=lambda candidate: -candidate.merit)


def quotes_in(evidence: Sequence[Evidence], footage: Footage) -> dict[int, str]:
    """By the place of their evidence. Nobody has checked the transcript, so only what is clearly heard is quoted."""
    wanted, quotes = len(evidence) // PIECES_A_QUOTE, dict[int, str]()
    for _, at, sentence in candidates_in(evidence)[: TRIES_A_QUOTE * wanted]:
        if len(quotes) < wanted and at not in quotes:
            asked = FindQuotesRequest(library=footage.scope.library, folder_uri=footage.scope.folder_uri)
            asked.quotes.append(sentence)
            if footage.peers.retrieval.FindQuotes(asked).bites[0].clear:
                quotes[at] = sentence
    return dict(sorted(quotes.items()))
