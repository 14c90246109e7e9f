"""Encoded pieces and spoken lines, kept so that a film that changed a little renders quickly."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plotreel import __version__
from plotreel.settings import settings

ABANDONED_SECONDS = 2 * 24 * 3600


def stamp(path: Path | str) -> tuple[str, int, int]:
    """Stands for a file's content in a recipe."""
    stat = Path(path).stat()
    return str(path), stat.st_size, stat.st_mtime_ns


def _name(recipe: object, suffix: str) -> str:
    return hashlib.sha256(repr((__version__, recipe)).encode()).hexdigest()[:32] + suffix


class Workbench:
    """One render's folder. What it takes from the cache is linked into it, so no eviction can pull it away."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def has(self, recipe: object, suffix: str) -> bool:
        return (self.folder.parent / _name(recipe, suffix)).exists()

    def cached(self, recipe: object, suffix: str, make: Callable[[Path], object]) -> Path:
        name = _name(recipe, suffix)
        mine, kept = self.folder / name, self.folder.parent / name
        try:
            os.utime(kept)
            os.link(kept, mine)
        except FileExistsError:
            pass
        except FileNotFoundError:
            make(draft := self.scratch() / name)
            for place in (mine, kept):
                with suppress(FileExistsError):
                    os.link(draft, place)
            shutil.rmtree(draft.parent)
        return mine


@contextmanager
def workbench() -> Iterator[Workbench]:
    # Under the home, not the shared cache folder: these are pieces of the user's footage.
    cache = settings().home / "renders"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            yield Workbench(Path(folder))
    finally:
        with suppress(FileNotFoundError):
            _evict(cache)


def _evict(cache: Path) -> None:
    room = settings().render_cache_gb * 1e9
    for entry in sorted(os.scandir(cache), key=lambda entry: -entry.stat().st_mtime):
        if entry.is_dir():
            if time.time() - entry.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(entry, ignore_errors=True)
        elif (room := room - entry.stat().st_size) < 0:
            Path(entry).unlink()
