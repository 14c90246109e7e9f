"""What libraries need from Qdrant. Two thin adapters provide it, and all ranking is above them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from plotreel.models.encoder import Floats

# Term ids and their BM25 weights. Qdrant multiplies in each term's rarity when it searches.
Words = dict[int, float]

DENSE, SPARSE = "meaning", "words"


@dataclass
class Point:
    id: int
    payload: dict[str, Any]
    vector: Floats | None = None
    words: Words | None = None


class Where(NamedTuple):
    """Points of some sources, or of all; and perhaps only those that overlap a span."""

    sources: Sequence[int] | None = None
    span: tuple[float, float] | None = None


EVERYWHERE = Where()


class Store(Protocol):
    def collections(self) -> list[str]: ...

    def create(self, collection: str, size: int) -> None:
        """Does nothing if it exists."""

    def drop(self, collection: str) -> None: ...

    def upsert(self, collection: str, points: Sequence[Point]) -> None: ...

    def set_payload(self, collection: str, point: int, payload: dict[str, Any]) -> None: ...

    def delete(self, collection: str, where: Where) -> None: ...

    def get(self, collection: str, ids: Sequence[int]) -> list[Point]:
        """With their vectors. Ids that do not exist are left out."""

    def scroll(self, collection: str, where: Where = EVERYWHERE) -> Iterator[Point]:
        """In order of id, without vectors."""

    def nearest(
        self, collection: str, query: Floats | Words, limit: int, where: Where = EVERYWHERE
    ) -> list[tuple[int, float]]:
        """Ids and scores, best first. Ties come in any order."""

    def count(self, collection: str) -> int: ...

    def compact(self, collection: str) -> None:
        """Gives back the space of deleted points, if that is worth it. No one may be adding points meanwhile."""

    def flush(self) -> None: ...


def from_record(record: Any) -> Point:
    """Both of Qdrant's libraries give records of the same shape."""
    vectors = record.vector or {}
    dense, sparse = vectors.get(DENSE), vectors.get(SPARSE)
    return Point(
        record.id,
        record.payload,
        None if dense is None else np.array(dense, np.float32),
        None if sparse is None else dict(zip(sparse.indices, sparse.values, strict=True)),
    )


def vectors_of(point: Point, sparse_vector: Any) -> dict[str, Any]:
    vectors: dict[str, Any] = {} if point.vector is None else {DENSE: point.vector.tolist()}
    if point.words:
        vectors[SPARSE] = sparse_vector(indices=list(point.words), values=list(point.words.values()))
    return vectors


def filter_of(where: Where, qdrant: Any, float_range: Any) -> Any:
    must = []
    if where.sources is not None:
        # -1 is no source's id, and keeps an empty list from meaning "any".
        must.append(qdrant.FieldCondition(key="source", match=qdrant.MatchAny(any=[*where.sources, -1])))
    if where.span:
        must.append(qdrant.FieldCondition(key="end", range=float_range(gt=where.span[0])))
        must.append(qdrant.FieldCondition(key="start", range=float_range(lt=where.span[1])))
    return qdrant.Filter(must=must) if must else None
