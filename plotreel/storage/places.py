"""Where files are: on this machine, or in S3. Code that reads or writes them takes either."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from plotreel.errors import BadInput
from plotreel.runtime.settings import settings

from .s3 import Object

type Place = Path | Object


def place(uri: str) -> Place:
    """For what plotreel stored itself. What a request names goes through `access` instead."""
    if uri.startswith("s3://"):
        return Object(uri)
    path = Path(unquote(urlsplit(uri).path) if uri.startswith("file:") else uri)
    if not path.is_absolute() or "\0" in str(path):
        raise BadInput(f"{uri!r} must be an absolute path, a file: URI or an s3:// URI.", "URI")
    return path


def stored(*names: str) -> Place:
    """A place in the storage that all replicas share."""
    return place(settings().storage or str(settings().home)).joinpath(*names)


def files_under(folder: Place) -> list[Place]:
    if isinstance(folder, Object):
        return list(folder.descendants())
    return [path for path in folder.rglob("*") if path.is_file()]


def stamp(file: Place) -> tuple[str, int, int]:
    """Stands for a file's content."""
    stat = file.stat()
    return str(file), stat.st_size, stat.st_mtime_ns


def below(file: Place, folder: Place) -> tuple[str, ...] | None:
    """The rest of a file's path, if it is in the folder once links and .. are followed."""
    path, top = file.resolve().parts, folder.resolve().parts
    return path[len(top) :] if type(file) is type(folder) and path[: len(top)] == top else None


def remove_folder(folder: Place) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    for file in files_under(folder):
        file.unlink(missing_ok=True)
