"""One render's folder, and its use of the cache."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.storage.files import copy, require_space
from plotreel.storage.s3 import Object

ABANDONED_SECONDS = 2 * 24 * 3600


def _fetched(kept: Object, target: Path) -> bool:
    with suppress(FileNotFoundError):
        copy(kept, target)
        return True
    return False


class Workspace:
    """What it takes from the cache is linked or copied into it, so no eviction can pull it away."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.added = folder, False

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def link(self, name: str) -> Path | None:
        """That entry, if the cache is on this disk and holds it."""
        mine, kept = self.folder / name, cache.folder() / name
        if not isinstance(kept, Path):
            return None
        with suppress(FileNotFoundError):
            os.utime(kept)
            with suppress(FileExistsError):
                mine.hardlink_to(kept)
            return mine
        return None

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """`name` is from cache.name_for."""
        mine, kept = self.folder / name, cache.folder() / name
        if self.link(name):
            return mine
        draft = self.scratch() / name
        if not (isinstance(kept, Object) and _fetched(kept, draft)):
            make(draft)
            self.added = True
            with suppress(FileExistsError):
                if isinstance(kept, Path):
                    kept.hardlink_to(draft)
                else:
                    kept.put(draft)
        with suppress(FileExistsError):
            mine.hardlink_to(draft)
        shutil.rmtree(draft.parent)
        return mine


@contextmanager
def open_workspace(evict: bool = True) -> Iterator[Workspace]:
    # Links need the cache's own file system. Its folder is private, since it holds segments of the user's footage.
    kept = cache.folder()
    workspaces = kept if isinstance(kept, Path) else settings().home / "renders"
    workspaces.mkdir(mode=0o700, parents=True, exist_ok=True)
    require_space(workspaces)
    with tempfile.TemporaryDirectory(dir=workspaces) as folder:
        try:
            workspace = Workspace(Path(folder))
            yield workspace
        finally:
            if evict and workspace.added:
                cache.evict()
                _sweep(workspaces)


def _sweep(workspaces: Path) -> None:
    """Removes the workspaces of processes that were killed."""
    for folder in workspaces.glob("tmp*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
