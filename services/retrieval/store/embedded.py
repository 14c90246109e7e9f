"""Qdrant inside this process: one Edge shard for each collection.

It never calls optimize(), which holds the GIL for seconds and would freeze every service. Searches
therefore scan, which is exact and takes about 5 ms for 100,000 points.
"""

import json
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

import qdrant_edge as edge
from filelock import FileLock, Timeout

from plotreel.errors import NotFound, Refused
from plotreel.models.encoder import Floats
from plotreel.runtime.logs import log
from plotreel.storage.files import SPARE_BYTES, atomic, require_space, write_text

from .base import DENSE, EVERYWHERE, SPARSE, Point, Where, Words, filter_of, from_record, vectors_of

PAGE = 1000
# Compacting copies a collection. A large one waits until this share of it has been deleted.
QUICK_TO_COPY, WASTED_SHARE = 10_000, 0.1
# Deleting may use the space that other writes leave spare, since that is how space is won back.
# Opening a shard can take 40 MB.
SPARE_BYTES_TO_DELETE = 48 * 2**20
# In a shard's folder: how many points were deleted since it was made.
_DELETED = "deleted.txt"
# Starts the name of a shard that its compacted copy is about to replace.
_REPLACED = ".replaced-"


def _filter(where: Where) -> Any:
    return filter_of(where, edge, edge.RangeFloat)


def _edge_points(points: Sequence[Point]) -> edge.UpdateOperation:
    return edge.UpdateOperation.upsert_points(
        [edge.Point(point.id, vectors_of(point, edge.SparseVector), point.payload) for point in points]
    )


@contextmanager
def _new_shard(folder: Path, size: int) -> Iterator[edge.EdgeShard]:
    dense = edge.EdgeVectorParams(size, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Float16)
    config = edge.EdgeConfig({DENSE: dense}, {SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)})
    folder.mkdir()
    with closing(edge.EdgeShard.create(str(folder), config)) as shard:
        shard.update(edge.UpdateOperation.create_field_index("source", edge.PayloadSchemaType.Integer))
        yield shard
        shard.flush()


def _damaged(collection: str) -> Refused:
    library = collection.removeprefix("plotreel.").rpartition(".")[0]
    return Refused(
        f"The library {library} is damaged. Run `plotreel library remove {library}`, and index the footage again.",
        "LIBRARY_DAMAGED",
    )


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
        self._tidy_up()

    def _tidy_up(self) -> None:
        """After a process that was killed while it compacted or dropped a collection."""
        for left in self._folder.glob(".*/"):
            own = self._folder / left.name.removeprefix(_REPLACED)
            if own.exists():
                shutil.rmtree(left)
            else:
                left.rename(own)

    @contextmanager
    def _shard(self, collection: str) -> Iterator[edge.EdgeShard]:
        with self._lock:
            if collection not in self._shards:
                if not (self._folder / collection).is_dir():
                    raise NotFound("The library has been removed. Index the footage again.", "NO_LIBRARY")
                # Even opening a shard writes to files that it maps, and on a full disk that kills the process.
                require_space(self._folder, SPARE_BYTES_TO_DELETE)
                try:
                    self._shards[collection] = edge.EdgeShard.load(str(self._folder / collection))
                except BaseException as error:
                    # A panic in Rust is not an Exception.
                    log.exception(f"Cannot open {collection}")
                    raise _damaged(collection) from error
            yield self._shards[collection]

    def _update(self, collection: str, operation: edge.UpdateOperation) -> None:
        require_space(self._folder)
        with self._shard(collection) as shard:
            shard.update(operation)

    def collections(self) -> list[str]:
        return [path.name for path in self._folder.iterdir() if not path.name.startswith(".")]

    def create(self, collection: str, size: int) -> None:
        with self._lock:
            if collection not in self.collections():
                require_space(self._folder)
                with atomic(self._folder / collection) as draft, _new_shard(draft, size):
                    pass

    def drop(self, collection: str) -> None:
        with self._lock:
            if shard := self._shards.pop(collection, None):
                shard.close()
            if collection in self.collections():
                shutil.rmtree(self._folder / ".dropped", ignore_errors=True)
                shutil.rmtree((self._folder / collection).rename(self._folder / ".dropped"))

    def upsert(self, collection: str, points: Sequence[Point]) -> None:
        for first in range(0, len(points), PAGE):
            self._update(collection, _edge_points(points[first : first + PAGE]))

    def set_payload(self, collection: str, point: int, payload: dict[str, Any]) -> None:
        self._update(collection, edge.UpdateOperation.set_payload([point], payload))

    def delete(self, collection: str, where: Where) -> None:
        require_space(self._folder, SPARE_BYTES_TO_DELETE)
        with self._shard(collection) as shard:
            if doomed := shard.count(edge.CountRequest(exact=True, filter=_filter(where))):
                shard.update(edge.UpdateOperation.delete_points_by_filter(_filter(where) or edge.Filter()))
                write_text(self._folder / collection / _DELETED, str(self._deleted(collection) + doomed))

    def _deleted(self, collection: str) -> int:
        record = self._folder / collection / _DELETED
        return int(record.read_text()) if record.exists() else 0

    def compact(self, collection: str) -> None:
        folder, kept, deleted = self._folder / collection, self.count(collection), self._deleted(collection)
        if not deleted or (kept > QUICK_TO_COPY and deleted < WASTED_SHARE * kept):
            return
        used = sum(512 * file.stat().st_blocks for file in folder.rglob("*"))
        if shutil.disk_usage(folder).free < used * kept / (kept + deleted) + SPARE_BYTES:
            return
        size = json.loads((folder / "edge_config.json").read_bytes())["vectors"][DENSE]["size"]
        with tempfile.TemporaryDirectory(prefix=".", dir=self._folder) as private:
            compacted = Path(private, collection)
            with _new_shard(compacted, size) as shard:
                for page in batched(self._scroll(collection, EVERYWHERE, with_vectors=True), PAGE, strict=False):
                    shard.update(_edge_points(page))
            with self._lock:
                self._shards.pop(collection).close()
                replaced = folder.rename(self._folder / f"{_REPLACED}{collection}")
                compacted.rename(folder)
        shutil.rmtree(replaced)

    def get(self, collection: str, ids: Sequence[int]) -> list[Point]:
        with self._shard(collection) as shard:
            return [from_record(record) for record in shard.retrieve(list(ids), True, True)]

    def scroll(self, collection: str, where: Where = EVERYWHERE) -> Iterator[Point]:
        return self._scroll(collection, where, with_vectors=False)

    def _scroll(self, collection: str, where: Where, with_vectors: bool) -> Iterator[Point]:
        offset = None
        while True:
            with self._shard(collection) as shard:
                records, offset = shard.scroll(edge.ScrollRequest(offset, PAGE, _filter(where), True, with_vectors))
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
