"""Reading users' files, and writing ours so that no one sees them half done."""

import errno
import io
import lzma
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import chardet

from .errors import BadInput
from .s3 import Object
from .storage import Place

MAX_TEXT_BYTES = 64 * 2**20
SPARE_BYTES = 200 * 2**20


def read_text(path: Place, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in any common encoding, with Unix line ends."""
    with path.open("rb") as stored, lzma.open(stored) if path.suffix == ".xz" else stored as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"{path} is over the limit of {limit >> 20} MB.", "LIMIT")
    encoding = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=limit)["encoding"]
    if encoding is None:
        raise BadInput(f"{path} is not a text file. Save it as plain text in UTF-8.", "NOT_TEXT")
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()


def require_space(folder: Path) -> None:
    """Stops short of a full disk, on which a database would fail in the middle of a write."""
    if shutil.disk_usage(folder).free < SPARE_BYTES:
        raise OSError(errno.ENOSPC, "The disk is full", str(folder))


def _draft_prefix(target: Place) -> str:
    return f".plotreel-{zlib.crc32(target.name.encode(errors='replace')):08x}-"


@contextmanager
def atomic(target: Place, replace: bool = True) -> Iterator[Path]:
    """A hidden local path, which takes the place of `target` if the block succeeds and leaves a file there.

    Without `replace`, a target that exists by then raises FileExistsError.
    """
    folder = target.parent if isinstance(target, Path) else Path(tempfile.gettempdir())
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{_draft_prefix(target)}{secrets.token_hex(6)}{target.suffix}"
    try:
        yield draft
        if draft.exists() and isinstance(target, Path):
            draft.replace(target) if replace else target.hardlink_to(draft)
        elif draft.exists() and isinstance(target, Object):
            target.put(draft, replace)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def remove_drafts(target: Place) -> None:
    """Those that a killed process left of this file."""
    for draft in target.parent.glob(f"{_draft_prefix(target)}*") if isinstance(target, Path) else []:
        draft.unlink(missing_ok=True)


def copy(source: Place, target: Place) -> None:
    with source.open("rb") as file, atomic(target) as draft, draft.open("wb") as written:
        shutil.copyfileobj(file, written, 2**23)


def write_text(target: Place, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")


def write_keeping(target: Place, text: str) -> None:
    """For files that people edit. One that would be replaced is kept, as NAME.1.bak, NAME.2.bak and so on."""
    if target.exists() and target.read_bytes() != text.encode():
        backups = (target.with_name(f"{target.name}.{number}.bak") for number in count(1))
        copy(target, next(backup for backup in backups if not backup.exists()))
    write_text(target, text)
