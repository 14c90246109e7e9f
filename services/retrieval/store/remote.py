"""A Qdrant server, through qdrant-client."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from plotreel.errors import Refused, Unavailable
from plotreel.models.encoder import Floats

from .base import DENSE, EVERYWHERE, SPARSE, Point, Where, Words, filter_of, from_record, vectors_of

PAGE = 500
# A server in strict mode filters only by fields that have an index.
INDEXES = {
    "source": models.PayloadSchemaType.INTEGER,
    "start": models.PayloadSchemaType.FLOAT,
    "end": models.PayloadSchemaType.FLOAT,
}


class RemoteStore:
    def __init__(self, client: QdrantClient) -> None:
        self._client = client
        self._indexed: set[str] = set()

    @contextmanager
    def _qdrant(self) -> Iterator[QdrantClient]:
        try:
            yield self._client
        except ResponseHandlingException as error:
            message = "The Qdrant server does not answer. Start it, or correct PLOTREEL_QDRANT_URL."
            raise Unavailable(message, "QDRANT_DOWN") from error
        except ResourceExhaustedResponse as error:
            raise Unavailable("The Qdrant server said 429. Try again.", "QDRANT_DOWN") from error
        except UnexpectedResponse as error:
            if (error.status_code or 0) >= 500 or error.status_code in (408, 429):
                raise Unavailable(f"The Qdrant server said {error.status_code}. Try again.", "QDRANT_DOWN") from error
            answer = f"{error.status_code} {error.content[:200].decode(errors='replace')}"
            raise Refused(f"The Qdrant server said {answer}. Check its URL and API key.", "QDRANT") from error

    def _index(self, collection: str) -> None:
        with self._qdrant() as qdrant:
            for name in INDEXES.keys() - qdrant.get_collection(collection).payload_schema.keys():
                qdrant.create_payload_index(collection, name, INDEXES[name])
        self._indexed.add(collection)

    def _filter(self, collection: str, where: Where) -> Any:
        if where.span and collection not in self._indexed:
            # An earlier release made its collections without some.
            self._index(collection)
        return filter_of(where, models, models.Range)

    def collections(self) -> list[str]:
        with self._qdrant() as qdrant:
            return [collection.name for collection in qdrant.get_collections().collections]

    def create(self, collection: str, size: int) -> None:
        dense = models.VectorParams(size=size, distance=models.Distance.DOT, datatype=models.Datatype.FLOAT16)
        sparse = models.SparseVectorParams(modifier=models.Modifier.IDF)
        with self._qdrant() as qdrant:
            if not qdrant.collection_exists(collection):
                try:
                    # Each shard counts how rare a word is for itself, so with more their scores would not compare.
                    qdrant.create_collection(collection, {DENSE: dense}, {SPARSE: sparse}, shard_number=1)
                except UnexpectedResponse:
                    # Another shard of the run may have been first.
                    if not qdrant.collection_exists(collection):
                        raise
                self._index(collection)

    def drop(self, collection: str) -> None:
        with self._qdrant() as qdrant:
            qdrant.delete_collection(collection)

    def upsert(self, collection: str, points: Sequence[Point]) -> None:
        structs = [
            models.PointStruct(id=p.id, vector=vectors_of(p, models.SparseVector), payload=p.payload) for p in points
        ]
        with self._qdrant() as qdrant:
            for first in range(0, len(structs), PAGE):
                qdrant.upsert(collection, structs[first : first + PAGE])

    def set_payload(self, collection: str, point: int, payload: dict[str, Any]) -> None:
        with self._qdrant() as qdrant:
            qdrant.set_payload(collection, payload, [point])

    def delete(self, collection: str, where: Where) -> None:
        with self._qdrant() as qdrant:
            qdrant.delete(collection, self._filter(collection, where) or models.Filter())

    def get(self, collection: str, ids: Sequence[int]) -> list[Point]:
        with self._qdrant() as qdrant:
            return [from_record(record) for record in qdrant.retrieve(collection, ids, with_vectors=True)]

    def scroll(self, collection: str, where: Where = EVERYWHERE) -> Iterator[Point]:
        offset = None
        while True:
            with self._qdrant() as qdrant:
                records, offset = qdrant.scroll(collection, self._filter(collection, where), PAGE, offset=offset)
            yield from map(from_record, records)
            if offset is None:
                return

    def nearest(
        self, collection: str, query: Floats | Words, limit: int, where: Where = EVERYWHERE
    ) -> list[tuple[int, float]]:
        sparse = isinstance(query, dict)
        vector = (
            models.SparseVector(indices=list(query), values=list(query.values())) if isinstance(query, dict) else query
        )
        with self._qdrant() as qdrant:
            found = qdrant.query_points(
                collection,
                vector,
                SPARSE if sparse else DENSE,
                query_filter=self._filter(collection, where),
                limit=limit,
                with_payload=False,
            )
        return [(int(hit.id), hit.score) for hit in found.points]

    def count(self, collection: str) -> int:
        with self._qdrant() as qdrant:
            return qdrant.count(collection).count

    def compact(self, collection: str) -> None:
        """The server's optimizer does this."""

    def flush(self) -> None:
        """The server has made each write durable before it answers."""
