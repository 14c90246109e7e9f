"""One writer to a library at a time."""

from contextlib import AbstractContextManager

from plotreel.rpc import access
from plotreel.runtime.locks import named_lock


def sole_writer(library: str, shard: bool = False) -> AbstractContextManager[None]:
    """The shards of a run count as one writer."""
    library = library or "default"
    access.require_library(library, write=True)
    return named_lock(f"plotreel.{library}", "Waiting for another run on this library", shared=shard)
