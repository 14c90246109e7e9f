"""Decoding a source's sound, from whichever files, tracks and channels hold it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from plotreel.runtime import tasks

from . import decoding
from .decoding import Stream
from .probing import Media

RUN_UP_SECONDS = 0.5


class Signal(NamedTuple):
    media: Media
    track: int = 0
    # From 1. With 0, it is the whole track as it was recorded.
    channel: int = 0
    # The time in its file at which the source starts.
    offset: float = 0.0
    decibels: float = 0.0
    # The spans of the source in which it is silent.
    muted: tuple[tuple[float, float], ...] = ()

    @property
    def span(self) -> tuple[float, float]:
        """When its file starts and ends, by the source's clock."""
        return -self.offset, self.media.duration - self.offset

    def unmuted(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        for first, last in sorted(self.muted):
            if start < min(first, end):
                yield start, min(first, end)
            start = max(start, last)
        if start < end:
            yield start, end


def as_recorded(media: Media, track: int = 0) -> list[Signal]:
    """That track, or the first that can be decoded in its place, if there is one."""
    usable = [number for number, own in enumerate(media.tracks) if own.channels]
    return [Signal(media, track if track in usable else usable[0])] if usable else []


def track_of(signal: Signal, rate: int, start: float = 0.0) -> Stream:
    """All its track's channels from `start`, on the picture's clock, with silence in the gaps."""
    media, start = signal.media, start + signal.offset
    stream = decoding.source_from(media, start, RUN_UP_SECONDS)[f"a:{signal.track}"]
    stream = stream.filter("asetpts", f"PTS-({media.origin + start:.6f})/TB").filter("atrim", start=0)
    return stream.filter("aresample", rate, first_pts=0, min_hard_comp=0.01, **{"async": 1})


def _part(signals: Sequence[Signal], rate: int, start: float) -> Stream:
    """Those of one track."""
    stream = track_of(signals[0], rate, start)
    for first, last in signals[0].muted:
        stream = stream.filter("volume", 0, enable=f"between(t,{first - start:.3f},{last - start:.3f})")
    if signals[0].channel:
        gains = "+".join(f"{10 ** (signal.decibels / 20):.5f}*c{signal.channel - 1}" for signal in signals)
        return stream.filter("pan", args=f"mono|c0={gains}")
    return stream.filter("volume", f"{signals[0].decibels:.2f}dB") if signals[0].decibels else stream


def mixed(signals: Sequence[Signal], rate: int, start: float = 0.0) -> Stream:
    by_track = defaultdict(list)
    for signal in signals:
        by_track[signal.media.path, signal.track].append(signal)
    parts = [_part(own, rate, start) for own in by_track.values()]
    if len(parts) == 1:
        return parts[0]
    stereo = [part.filter("aformat", sample_fmts="flt", channel_layouts="stereo") for part in parts]
    return ffmpeg.filter(stereo, "amix", inputs=len(parts), normalize=0)


def samples(signals: Sequence[Signal], rate: int, start: float, seconds: float) -> NDArray[np.float32]:
    """In mono."""
    output = mixed(signals, rate, start).filter("atrim", duration=seconds).output("pipe:", format="f32le", ac=1)
    deadline = decoding.deadline_for(start + seconds)
    return np.frombuffer(decoding.run(output, deadline, signals[0].media.path), np.float32)


def blocks(sound: Stream, media: Media, channels: int, length: int) -> Iterator[NDArray[np.float32]]:
    """Up to `length` samples at a time, with a column for each channel. The sound lasts no longer than `media`."""
    output = sound.output("pipe:", format="f32le", ac=channels)
    with decoding.piped(output, decoding.deadline_for(media.duration), about=media.path) as pipe:
        while data := pipe.read(length * channels * 4):
            tasks.check()
            yield np.nan_to_num(np.frombuffer(data, np.float32)).reshape(-1, channels)
