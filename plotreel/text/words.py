"""Comparing English texts by the words that carry their meaning."""

import re
from functools import lru_cache

from qdrant_edge import Bm25, Bm25Config

# For its stemmer and its list of stop words.
_BM25 = Bm25(Bm25Config())
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|nobody|nothing)\b|n['’]t\b")


@lru_cache(4096)
def stems_of(text: str) -> frozenset[int]:
    return frozenset(_BM25.embed_query(text.replace("’", "'")).indices)


def share_held(text: str, by: str) -> float:
    """The share of one text's words that another holds, in any form."""
    stems = stems_of(text)
    return len(stems & stems_of(by)) / len(stems) if stems else 1.0


def is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))
