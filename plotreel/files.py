"""Reading users' files, and writing ours so that no one sees them half done."""

import io
import lzma
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import unquote, urlsplit

import chardet

from .errors import BadInput

MAX_TEXT_BYTES = 64 * 2**20


def local_path(uri: str) -> Path:
    """The file that a request names, by file: URI or absolute path."""
    path = Path(unquote(urlsplit(uri).path) if uri.startswith("file:") else uri)
    if not path.is_absolute() or "\0" in str(path):
        raise BadInput(f"{uri!r} is neither a file: URI nor an absolute path.", "URI")
    return path


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in any common encoding, with Unix line ends."""
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"{path} is over the limit of {limit >> 20} MB.", "LIMIT")
    encoding = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=limit)["encoding"]
    if encoding is None:
        raise BadInput(f"{path} is not a text file. Save it as plain text in UTF-8.", "NOT_TEXT")
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`, which takes its place if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".plotreel-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")


def write_keeping(target: Path, text: str) -> None:
    """For files that people edit. One that would be replaced is kept, as NAME.1.bak, NAME.2.bak and so on."""
    if target.exists() and (old := target.read_bytes()) != text.encode():
        backups = (target.with_name(f"{target.name}.{number}.bak") for number in count(1))
        next(backup for backup in backups if not backup.exists()).write_bytes(old)
    write_text(target, text)
