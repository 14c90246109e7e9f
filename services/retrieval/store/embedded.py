"""Qdrant inside this process: one Edge shard for each collection.

It never calls optimize(), which holds the GIL for seconds and would freeze every service. Searches
therefore scan, which is exact and takes about 5 ms for 100,000 points.
"""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as edge
from filelock import FileLock, Timeout

from plotreel.errors import NotFound, Refused
from plotreel.files import atomic, require_space
from plotreel.models.encoder import Floats

from .base import DENSE, EVERYWHERE, SPARSE, Point, Where, Words, filter_of, from_record, vectors_of

PAGE = 1000


def _filter(where: Where) -> Any:
    return filter_of(where, edge, edge.RangeFloat)


class EmbeddedStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._shards: dict[str, edge.EdgeShard] = {}
        self._lock = threading.RLock()
        self._owner = FileLock(folder / ".lock", thread_local=False)
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            raise Refused(
                f"Another plotreel server has the libraries in {folder} open. Point PLOTREEL_SERVER at it, or stop it.",
                "INDEX_IN_USE",
            ) from None

    @contextmanager
    def _shard(self, collection: str) -> Iterator[edge.EdgeShard]:
        with self._lock:
            if collection not in self._shards:
                if not (self._folder / collection).is_dir():
                    raise NotFound("The library has been removed. Index the footage again.", "NO_LIBRARY")
                # Even opening a shard writes to files that it maps, and on a full disk that kills the process.
                require_space(self._folder)
                self._shards[collection] = edge.EdgeShard.load(str(self._folder / collection))
            yield self._shards[collection]

    def _update(self, collection: str, operation: edge.UpdateOperation) -> None:
        require_space(self._folder)
        with self._shard(collection) as shard:
            shard.update(operation)

    def collections(self) -> list[str]:
        return [path.name for path in self._folder.iterdir() if not path.name.startswith(".")]

    def create(self, collection: str, size: int) -> None:
        dense = edge.EdgeVectorParams(size, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Float16)
        config = edge.EdgeConfig({DENSE: dense}, {SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)})
        with self._lock:
            if collection not in self.collections():
                require_space(self._folder)
                with atomic(self._folder / collection) as draft:
                    draft.mkdir()
                    shard = edge.EdgeShard.create(str(draft), config)
                    shard.update(edge.UpdateOperation.create_field_index("source", edge.PayloadSchemaType.Integer))
                    shard.flush()
                    shard.close()

    def drop(self, collection: str) -> None:
        with self._lock:
            if shard := self._shards.pop(collection, None):
                shard.close()
            if collection in self.collections():
                shutil.rmtree(self._folder / ".dropped", ignore_errors=True)
                shutil.rmtree((self._folder / collection).rename(self._folder / ".dropped"))

    def upsert(self, collection: str, points: Sequence[Point]) -> None:
        for first in range(0, len(points), PAGE):
            page = [edge.Point(p.id, vectors_of(p, edge.SparseVector), p.payload) for p in points[first : first + PAGE]]
            self._update(collection, edge.UpdateOperation.upsert_points(page))

    def set_payload(self, collection: str, point: int, payload: dict[str, Any]) -> None:
        self._update(collection, edge.UpdateOperation.set_payload([point], payload))

    def delete(self, collection: str, where: Where) -> None:
        self._update(collection, edge.UpdateOperation.delete_points_by_filter(_filter(where) or edge.Filter()))

    def get(self, collection: str, ids: Sequence[int]) -> list[Point]:
        with self._shard(collection) as shard:
            return [from_record(record) for record in shard.retrieve(list(ids), True, True)]

    def scroll(self, collection: str, where: Where = EVERYWHERE) -> Iterator[Point]:
        offset = None
        while True:
            with self._shard(collection) as shard:
                records, offset = shard.scroll(edge.ScrollRequest(offset, PAGE, _filter(where), True, False))
            yield from map(from_record, records)
            if offset is None:
                return

    def nearest(
        self, collection: str, query: Floats | Words, limit: int, where: Where = EVERYWHERE
    ) -> list[tuple[int, float]]:
        if isinstance(query, dict):
            nearest = edge.Query.Nearest(edge.SparseVector(list(query), list(query.values())), using=SPARSE)
        else:
            nearest = edge.Query.Nearest(query.tolist(), using=DENSE)
        request = edge.QueryRequest(limit, query=nearest, filter=_filter(where), with_payload=False)
        with self._shard(collection) as shard:
            return [(int(hit.id), hit.score) for hit in shard.query(request)]

    def count(self, collection: str) -> int:
        with self._shard(collection) as shard:
            return shard.count(edge.CountRequest(exact=True))

    def flush(self) -> None:
        with self._lock:
            for shard in self._shards.values():
                shard.flush()
