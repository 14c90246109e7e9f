"""One render's folder, and its use of the cache."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plotreel import cache
from plotreel.files import copy, require_space
from plotreel.settings import settings

ABANDONED_SECONDS = 2 * 24 * 3600


class Workbench:
    """What it takes from the cache is linked or copied into it, so no eviction can pull it away."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.added = folder, False

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """`name` is from cache.name_for."""
        mine, kept, draft = self.folder / name, cache.folder() / name, self.scratch() / name
        try:
            if isinstance(kept, Path):
                os.utime(kept)
                draft.hardlink_to(kept)
            else:
                copy(kept, draft)
        except FileNotFoundError:
            make(draft)
            self.added = True
            with suppress(FileExistsError):
                kept.hardlink_to(draft) if isinstance(kept, Path) else kept.put(draft)
        with suppress(FileExistsError):
            mine.hardlink_to(draft)
        shutil.rmtree(draft.parent)
        return mine


@contextmanager
def workbench(evict: bool = True) -> Iterator[Workbench]:
    # Links need the cache's own file system. Its folder is private, since it holds pieces of the user's footage.
    benches = kept if isinstance(kept := cache.folder(), Path) else settings().home / "renders"
    benches.mkdir(mode=0o700, parents=True, exist_ok=True)
    require_space(benches)
    with tempfile.TemporaryDirectory(dir=benches) as folder:
        try:
            yield (bench := Workbench(Path(folder)))
        finally:
            if evict and bench.added:
                cache.evict()
                _sweep(benches)


def _sweep(benches: Path) -> None:
    """Removes the benches of processes that were killed."""
    for folder in benches.glob("tmp*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
