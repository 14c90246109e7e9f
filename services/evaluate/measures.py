"""Small measures that the tables share."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from plotreel.client import Client
from plotreel.v1.retrieval_pb2 import CompareRequest

# Rows, by the title of their table.
Tables = dict[str, list[dict[str, Any]]]


def tokens(text: str) -> list[str]:
    """Words and punctuation marks."""
    return re.findall(r"\w+(?:['’]\w+)*|[^\w\s]", text.casefold())


def mean(values: Iterable[float], digits: int = 3) -> float | None:
    listed = list(values)
    return round(sum(listed) / len(listed), digits) if listed else None


def distinct(texts: Sequence[str], n: int) -> float:
    """Distinct n-grams over all the texts, divided by their tokens."""
    split = [tokens(text) for text in texts]
    grams = {tuple(words[at : at + n]) for words in split for at in range(len(words) - n + 1)}
    return round(len(grams) / max(1, sum(map(len, split))), 2)


def similarities(client: Client, pairs: Sequence[tuple[str, str]], library: str, embedder: str = "") -> list[float]:
    unique = list(dict.fromkeys(pairs))
    request = CompareRequest(
        firsts=[a for a, _ in unique], seconds=[b for _, b in unique], library=library, embedder=embedder
    )
    found = dict(zip(unique, client.stubs.retrieval.Compare(request).comparisons, strict=True))
    return [found[pair].similarity for pair in pairs]
