"""The cache of encoded scenes, narration and previews. It is in the storage, so replicas share it."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from plotreel import __version__
from plotreel.runtime.settings import settings

from .places import Place, stored

# In the name of an entry made from more sources than a name can hold.
_MANY = "many"


def folder() -> Place:
    return stored("renders")


def _digest(value: object, length: int) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]


def name_for(recipe: object, sources: Iterable[Place], suffix: str) -> str:
    """It also says which footage the entry holds, for `purge`."""
    tags = sorted({_digest(str(source.resolve()), 12) for source in sources})
    return "-".join([_digest((__version__, recipe), 32), *(tags if len(tags) < 10 else [_MANY])]) + suffix


def _entries() -> list[Place]:
    with suppress(FileNotFoundError):
        return [entry for entry in folder().iterdir() if entry.suffix]
    return []


def purge(sources: Iterable[Place]) -> None:
    """Deletes whatever shows or sounds any of these."""
    tags = {_MANY, *(_digest(str(source.resolve()), 12) for source in sources)}
    for entry in _entries():
        if tags.intersection(entry.stem.split("-")):
            entry.unlink(missing_ok=True)


def clear() -> None:
    for entry in _entries():
        entry.unlink(missing_ok=True)


def evict() -> None:
    room, stats = settings().render_cache_gb * 1e9, {}
    for entry in _entries():
        with suppress(FileNotFoundError):
            stats[entry] = entry.stat()
    for entry in sorted(stats, key=lambda entry: -stats[entry].st_mtime_ns):
        room = room - stats[entry].st_size
        if room < 0:
            entry.unlink(missing_ok=True)
