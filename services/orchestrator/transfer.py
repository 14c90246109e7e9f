"""Uploads and downloads."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from typing import cast

from plotreel.errors import BadInput, Denied, NotFound, Refused, within
from plotreel.media.probing import AUDIO_SUFFIXES, CAPTION_SUFFIXES, VIDEO_SUFFIXES, probe
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.files import atomic, require_space
from plotreel.storage.places import Place, below, place, stored

CHUNK_BYTES = 2**20


def upload_folder(library: str) -> Place:
    if not library:
        return access.own_folder() / "uploads"
    access.require_library(library, write=True)
    return stored("footage", library)


def _digest(file: Place) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(cast(BufferedReader, opened), "sha256").digest()


def _is_playable(file: Place) -> bool:
    with suppress(BadInput):
        return bool(probe(file))
    return False


def _delete_sidecars(source: Place) -> None:
    """Its captions and its .info.json, which would otherwise pass to the next file of its name."""

    def is_for(file: Place, other: Place) -> bool:
        return file.name.casefold().startswith(f"{other.stem.casefold()}.")

    neighbours: list[Place] = [*source.parent.iterdir()]
    timed = [file for file in neighbours if file.suffix.lower() in VIDEO_SUFFIXES | AUDIO_SUFFIXES]
    # Such as take1.b.mp4 beside take1.mp4.
    namesakes = [file for file in timed if file != source and is_for(file, source)]
    for file in neighbours if source in timed else []:
        is_sidecar = file.name.lower().endswith((*CAPTION_SUFFIXES, ".info.json")) and is_for(file, source)
        if is_sidecar and not any(is_for(file, other) for other in namesakes):
            file.unlink(missing_ok=True)


def receive(folder: Place, name: str, size: int, chunks: Iterable[bytes], replace: bool = False) -> Place:
    """Sending the same file again is safe. Another file of the same name is refused, unless it is to `replace` it."""
    parts = name.split("/")
    if len(name) > 500 or not all(part and part[0] != "." and part.isprintable() for part in parts):
        raise BadInput(f"{name[:100]!r} cannot name a file. Give a relative name, with no part that starts with a dot.")
    within("An upload's size in bytes", size, 0, int(settings().max_upload_gb * 1e9))
    target = access.checked(folder.joinpath(*parts), write=True)
    with atomic(target) as draft:
        with draft.open("wb") as file:
            for chunk in chunks:
                require_space(draft.parent)
                if file.write(chunk) and file.tell() > size:
                    break
        tasks.check()
        if draft.stat().st_size != size:
            raise BadInput(f"{name} did not come to the {size:,} bytes stated. Send it again.", "UPLOAD_SIZE")
        if target.exists() and _digest(target) == _digest(draft):
            # Keeping the old one keeps its time, so it is not indexed again.
            draft.unlink()
        elif target.exists():
            if not replace:
                raise Refused(
                    f"Another file named {name} is there already. Rename yours, or delete that.", "NAME_TAKEN"
                )
            if _is_playable(target):
                _delete_sidecars(target)
    return target


def send(uri: str, offset: int) -> Iterator[tuple[bytes, int]]:
    """At least one chunk, each with the file's size."""
    file = access.readable(uri)
    if not file.is_file():
        raise NotFound(f"There is no file {file}. Films are deleted when their jobs expire.", "NO_FILE")
    size = file.stat().st_size
    within("The offset", offset, 0, size)
    with file.open("rb") as opened:
        opened.seek(offset)
        for _ in range(offset, max(size, offset + 1), CHUNK_BYTES):
            yield opened.read(CHUNK_BYTES), size


def delete(uri: str, forget: Callable[[str], object]) -> None:
    """`forget` takes the file out of a library."""
    file = place(uri)
    in_footage = below(file, stored("footage"))
    if not (in_footage or below(file, access.own_folder())):
        raise Denied(f"{file} is neither an upload nor in your own folder, so it is left alone.", "OUTSIDE_ROOTS")
    access.checked(file, write=True)
    if in_footage and file.is_file():
        with suppress(NotFound):
            forget(in_footage[0])
        _delete_sidecars(file)
    file.unlink(missing_ok=True)
