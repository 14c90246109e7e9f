"""The files that a timeline's clips name."""

import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache

from plotreel.errors import BadInput, Denied, Refused, within
from plotreel.media.probing import CAPTION_SUFFIXES, Media, probe
from plotreel.media.signals import Signal, as_recorded
from plotreel.rpc import access
from plotreel.storage.digests import digest_of
from plotreel.storage.places import Place, place, stamp
from plotreel.storage.s3 import Object
from plotreel.v1.timeline_pb2 import Clip, Microphone

from .clips import WHOLE

MAX_MICROPHONES = 64
SHORTEST_GAP_SECONDS = 0.3


@lru_cache(4096)
def _probe(stamped: tuple[str, int, int]) -> Media:
    return probe(place(stamped[0]))


def probed(path: Place) -> Media:
    return _probe(stamp(path))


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
    return probed(path)


def signals_of(clip: Clip) -> list[Signal]:
    """Where its sound is. There are none if it has no sound that can be decoded."""
    media = media_of(clip)
    if not clip.microphones or clip.microphones[0].track != clip.audio_track:
        return as_recorded(media, clip.audio_track)
    within("The number of microphones", len(clip.microphones), 1, MAX_MICROPHONES)
    signals = [_signal_of(microphone, clip) for microphone in clip.microphones]
    if all(microphone.path for microphone in clip.microphones):
        # The camera's own sound stands in wherever no recorder was running.
        for own in as_recorded(media):
            own = own._replace(muted=tuple(signal.span for signal in signals))
            if any(end - start > SHORTEST_GAP_SECONDS for start, end in own.unmuted(0, media.duration)):
                signals.append(own)
    return signals


def _signal_of(microphone: Microphone, clip: Clip) -> Signal:
    media = media_of(Clip(path=beside(clip.path, microphone.path)) if microphone.path else clip)
    if not (0 <= microphone.track < len(media.tracks) and media.tracks[microphone.track].channels):
        raise BadInput(f"{media.path} has no audio track {microphone.track} that can be played. Index it again.")
    within("a microphone's channel", microphone.channel, 0, media.tracks[microphone.track].channels)
    within("a microphone's decibels", microphone.decibels, -60, 60)
    within("a microphone's offset_seconds", microphone.offset_seconds, -WHOLE, WHOLE)
    return Signal(media, microphone.track, microphone.channel, microphone.offset_seconds, microphone.decibels)


def microphones_for(signals: Sequence[Signal], source: Place) -> list[Microphone]:
    """None, for one whole track of the source itself."""
    microphones = [
        Microphone(track=s.track, channel=s.channel, offset_seconds=s.offset, decibels=s.decibels) for s in signals
    ]
    for microphone, signal in zip(microphones, signals, strict=True):
        if signal.media.path != source:
            # So that it is found when the two are moved together.
            microphone.path = relative(str(signal.media.path), str(source))
            microphone.digest = digest_of([signal.media.path])
    is_plain = len(microphones) == 1 and not (microphones[0].path or microphones[0].channel)
    return [] if is_plain else microphones


def relative(path: str, source: str) -> str:
    """From a source's folder."""
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{source}"))


def beside(source: str, path: str) -> str:
    """A path that is given from a source's folder."""
    scheme = "s3:/" if source.startswith("s3://") else ""
    return scheme + posixpath.normpath(posixpath.join(posixpath.dirname(source.removeprefix(scheme)), path))


def is_offline(clip: Clip) -> bool:
    return clip.path.lower().endswith(CAPTION_SUFFIXES)


@contextmanager
def naming(scene: int) -> Iterator[None]:
    """Says in an error which scene it is about. 0 is a title card."""
    try:
        yield
    except (BadInput, Denied, Refused) as error:
        raise type(error)(f"{f'Scene {scene}' if scene else 'Titles'}: {error}", error.reason) from error
