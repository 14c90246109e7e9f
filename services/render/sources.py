"""The files that a timeline's clips name."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from plotreel.errors import BadInput, Refused
from plotreel.media import CAPTION_SUFFIXES, Media, probe
from plotreel.v1.timeline_pb2 import Clip

from .cache import stamp


@lru_cache(4096)
def _probe(stamped: tuple[str, int, int]) -> Media:
    return probe(Path(stamped[0]))


def media_of(clip: Clip) -> Media:
    path = Path(clip.path)
    if not path.is_absolute():
        raise BadInput(f"its clip needs an absolute path, not {clip.path!r}.")
    if not path.is_file():
        raise BadInput(f"{path} is not there. Plug in its drive, or correct the path.", "NO_SOURCE")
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
    except (BadInput, Refused) as error:
        raise type(error)(f"{f'Scene {scene}' if scene else 'Titles'}: {error}", error.reason) from error
