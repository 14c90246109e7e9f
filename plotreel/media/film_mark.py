"""How plotreel knows its own films: the comment tag holds a digest of the film's streams, and one of its SRT.

Other tools keep the tag when they grade or trim a film, so the tag alone proves nothing.
"""

import hashlib
import mmap
import re
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

import av

from plotreel.errors import PlotreelError
from plotreel.storage.places import Place, place, stamp
from plotreel.timeline.files import load_timeline

from .probing import open_container

MARK = "Made with plotreel"
# In the name of an excerpt, before its digest.
EXCERPT_MARK = "_plotreel-"
_DIGITS = 24
_UNSEALED = "0" * _DIGITS
_COMMENT = re.compile(rf"{MARK}(?: \(streams (\w+), captions (\w+)\))?")


class Maker(Enum):
    PLOTREEL = auto()
    # It has the tag and no digest, so it may have been changed since.
    PERHAPS_PLOTREEL = auto()
    USER = auto()


def _text_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def _streams_digest(container: av.container.InputContainer) -> str:
    # Times count too, since a player can trim a film without touching its packets.
    digest = hashlib.sha256(str(container.duration).encode())
    for packet in container.demux():
        digest.update(f"{packet.stream_index} {packet.pts}".encode())
        digest.update(memoryview(packet) if packet.size else b"")
    return digest.hexdigest()[:_DIGITS]


def comment_for(subtitles: str) -> str:
    """With room for the digest that `seal` fills in."""
    return f"{MARK} (streams {_UNSEALED}, captions {_text_digest(subtitles.encode())})"


def seal(film: Path) -> None:
    with open_container(film) as container:
        digest, comment = _streams_digest(container), container.metadata["comment"]
    with film.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        at = data.find(comment.encode()) + comment.index(_UNSEALED)
        data[at : at + _DIGITS] = digest.encode()


@lru_cache(1024)
def _read(stamped: tuple[str, int, int]) -> tuple[Maker, str]:
    """Who made it, and the digest of the SRT that went with it."""
    with suppress(av.FFmpegError), open_container(place(stamped[0])) as container:
        if tag := _COMMENT.fullmatch(container.metadata.get("comment", "")):
            if not tag[1]:
                return Maker.PERHAPS_PLOTREEL, ""
            if tag[1] == _streams_digest(container):
                return Maker.PLOTREEL, tag[2]
    return Maker.USER, ""


def maker_of(video: Place) -> Maker:
    return _read(stamp(video))[0] if video.is_file() else Maker.USER


def is_film(video: Place) -> bool:
    """Whether it is one of plotreel's, and so is not footage."""
    return maker_of(video) is not Maker.USER


def is_film_subtitles(path: Place) -> bool:
    """Whether this is the SRT of a film, going by the film or the timeline beside it."""
    if path.suffix != ".srt":
        return False
    film = path.with_suffix(".mp4")
    if film.exists():
        return is_film(film)
    with suppress(PlotreelError, OSError):
        return load_timeline(path.with_suffix(".json")).HasField("settings")
    return False


def are_as_rendered(subtitles: Place, film: Place) -> bool:
    return film.is_file() and _read(stamp(film))[1] == _text_digest(subtitles.read_bytes())


def is_exported(file: Place) -> bool:
    """A narrator's line, which is named by a digest, or an excerpt of footage that an export wrote."""
    return bool(re.fullmatch(rf"[0-9a-f]{{32}}\.wav|.*{EXCERPT_MARK}[0-9a-f]{{8}}\.\w+", file.name))
