"""The files that a timeline's clips name."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from plotreel.errors import BadInput, Denied, Refused
from plotreel.media.probing import CAPTION_SUFFIXES, Media, probe
from plotreel.rpc import access
from plotreel.storage.places import Place, place, stamp
from plotreel.storage.s3 import Object
from plotreel.v1.timeline_pb2 import Clip


@lru_cache(4096)
def _probe(stamped: tuple[str, int, int]) -> Media:
    return probe(place(stamped[0]))


@lru_cache(4096)
def _looked_up(file: Object, moment: int) -> Object:
    with suppress(FileNotFoundError):
        return Object(file.uri, file.stat())
    return file


def located(clip: Clip) -> Place:
    if not clip.path.startswith(("/", "s3://")):
        raise BadInput(f"its clip needs an absolute path, not {clip.path!r}.")
    path = access.readable(clip.path)
    if isinstance(path, Object):
        # A film asks about each source many times.
        path = _looked_up(path, int(time.monotonic()) // 5)
    return path


def media_of(clip: Clip) -> Media:
    path = located(clip)
    if not path.is_file():
        raise BadInput(
            f"{path} is not there. Plug in its drive, index its new place, or correct the path.", "NO_SOURCE"
        )
    if is_offline(clip):
        raise BadInput(f"{path} is a caption file with no video. Put the video beside it and plan again.", "OFFLINE")
    return _probe(stamp(path))


def is_offline(clip: Clip) -> bool:
    return Path(clip.path).suffix.lower() in CAPTION_SUFFIXES


@contextmanager
def naming(scene: int) -> Iterator[None]:
    """Says in an error which scene it is about. 0 is a title card."""
    try:
        yield
    except (BadInput, Denied, Refused) as error:
        raise type(error)(f"{f'Scene {scene}' if scene else 'Titles'}: {error}", error.reason) from error
