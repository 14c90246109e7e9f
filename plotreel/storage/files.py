"""Writing files so that no one sees them half done, and nothing is lost with what they replace."""

import errno
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .places import Place
from .s3 import Object

SPARE_BYTES = 200 * 2**20


def require_space(folder: Path, spare: int = SPARE_BYTES) -> None:
    """Stops short of a full disk, on which a database would fail in the middle of a write."""
    if shutil.disk_usage(folder).free < spare:
        raise OSError(errno.ENOSPC, "The disk is full", str(folder))


def hidden_name(target: Place) -> str:
    """What the names of plotreel's working files beside a target start with."""
    return f".plotreel-{zlib.crc32(target.name.encode(errors='replace')):08x}"


def _inherit_access(draft: Path, original: Place) -> None:
    if not (isinstance(original, Path) and original.is_file()):
        return
    stat = original.stat()
    mode = stat.st_mode & 0o777
    with suppress(PermissionError):
        os.chown(draft, stat.st_uid, -1)
    try:
        os.chown(draft, -1, stat.st_gid)
    except PermissionError:
        # What the old group could do must not pass to another.
        mode &= ~0o070
    draft.chmod(mode)


@contextmanager
def atomic(target: Place, replace: bool = True, access_of: Place | None = None) -> Iterator[Path]:
    """A private local path, which takes the place of `target` if the block succeeds and leaves a file there.

    It gets the permissions of the file that it replaces, or of `access_of`.
    Without `replace`, a target that exists by then raises FileExistsError.
    """
    folder = target.parent if isinstance(target, Path) else Path(tempfile.gettempdir())
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{hidden_name(target)}-", dir=folder) as private:
        draft = Path(private, f"draft{target.suffix}")
        yield draft
        if not draft.exists():
            return
        if isinstance(target, Object):
            target.put(draft, replace)
        elif replace:
            _inherit_access(draft, access_of or target)
            draft.replace(target)
        else:
            target.hardlink_to(draft)


def remove_drafts(target: Place) -> None:
    """Those that a killed process left of this file."""
    if isinstance(target, Path):
        for draft in target.parent.glob(f"{hidden_name(target)}-*"):
            shutil.rmtree(draft, ignore_errors=True)


def copy(source: Place, target: Place, access_of: Place | None = None) -> None:
    with source.open("rb") as file, atomic(target, access_of=access_of) as draft, draft.open("wb") as written:
        shutil.copyfileobj(file, written, 2**23)


def write_text(target: Place, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")


def back_up(file: Place) -> Place:
    """Copies it to NAME.1.bak, NAME.2.bak and so on."""
    names = (file.with_name(f"{file.name}.{number}.bak") for number in count(1))
    backup = next(name for name in names if not name.exists())
    copy(file, backup, access_of=file)
    return backup


def write_keeping(target: Place, text: str) -> None:
    """For files that people edit. One that would be replaced is backed up."""
    if target.exists() and target.read_bytes() != text.encode():
        back_up(target)
    write_text(target, text)
