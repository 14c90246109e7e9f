"""Finding which of the sound files near a video were recorded with it, and at what offset."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plotreel.errors import BadInput
from plotreel.media.onsets import RATE as MUSIC_RATE
from plotreel.media.onsets import has_pulse
from plotreel.media.probing import Media
from plotreel.media.signals import Signal, as_recorded, blocks, samples, track_of
from plotreel.media.timecode import Timecode, start_of
from plotreel.models.encoder import Floats
from plotreel.storage.places import Place, place, stamp
from plotreel.text.dates import iso_date
from plotreel.timeline.sources import probed

from .scan import folded

RATE, HOP, BLOCK_HOPS = 8000, 40, 60_000
HOPS_A_SECOND = RATE // HOP
# What recorders write. A file of another kind must have the video's name.
RECORDED_SUFFIXES = (".wav", ".aif", ".aiff", ".flac")
# Among more files than this, only names and timecode are followed.
MOST_COMPARED = 200
SHORTEST_SECONDS, MUSIC_SECONDS = 3.0, 60
# In standard deviations, and as a multiple of the best match at any other offset.
SURE, UNRIVALLED = 8.0, 1.4
ROUGH_HOPS, ROUGHLY_UNRIVALLED = 5, 1.15
# The share of the shorter of the two that they must have in common.
LEAST_OVERLAP = 0.5
# With no other sign, a namesake's length must be within this share of the video's.
SAME_LENGTH = 0.1
_SOUND_FOLDER = re.compile(r"(?i)audio|sound|wav|recorder|mic")


class Recordings(NamedTuple):
    # Their waveforms match the video's.
    in_sync: list[Signal]
    # Only their timecodes or names do.
    likely: list[Signal]


@lru_cache(2 * MOST_COMPARED)
def _rises(stamped: tuple[str, int, int]) -> Floats:
    """How much louder it gets from moment to moment, which two microphones in one room agree on."""
    [signal] = as_recorded(media := probed(place(stamped[0])))
    channels, powers = media.tracks[signal.track].channels, [np.zeros(2, np.float32)]
    # Rumble and wind differ from one microphone to another.
    for block in blocks(track_of(signal, RATE).filter("highpass", 200), media, channels, BLOCK_HOPS * HOP):
        powers.append(np.square(block[: len(block) // HOP * HOP]).reshape(-1, HOP * channels).mean(1))
    power = np.concatenate(powers)
    levels = np.log(power + power.mean() / 100 + 1e-12)
    rises: Floats = np.maximum(0, levels[2:] - levels[:-2])
    # Less the local mean, or any two sounds would match where both are busy.
    rises -= np.convolve(rises, np.ones(HOPS_A_SECOND // 4) / (HOPS_A_SECOND // 4))[HOPS_A_SECOND // 8 :][: len(rises)]
    return rises


def _overlaps(offset: float, video: Media, sound: Media) -> bool:
    shared = min(offset + video.duration, sound.duration) - max(offset, 0)
    return shared >= LEAST_OVERLAP * min(video.duration, sound.duration)


def _best_lag(own: Floats, other: Floats, hops: int) -> tuple[int, float, float]:
    """With that many hops taken as one: the lag, its likeness in standard deviations, and that over its rival's."""
    own, other = (rises[: len(rises) // hops * hops].reshape(-1, hops).sum(1) for rises in (own, other))
    size = 1 << (len(own) + len(other)).bit_length()
    lags = np.arange(-len(own) + 1, len(other))
    likeness = np.fft.irfft(np.fft.rfft(other, size) * np.fft.rfft(own, size).conj(), size)[lags]
    best = int(np.argmax(likeness))
    rival = likeness[hops * np.abs(lags - lags[best]) > HOPS_A_SECOND // 4].max(initial=1e-6)
    return hops * int(lags[best]), float(likeness[best] / (likeness.std() + 1e-6)), float(likeness[best] / rival)


def _offset_by_waveform(video: Media, sound: Media) -> float | None:
    if not video.has_sound or min(video.duration, sound.duration) < SHORTEST_SECONDS:
        return None
    own, other = _rises(stamp(video.path)), _rises(stamp(sound.path))
    # Most pairs have nothing in common, which a rough look shows.
    if min(len(own), len(other)) < HOPS_A_SECOND or _best_lag(own, other, ROUGH_HOPS)[2] < ROUGHLY_UNRIVALLED:
        return None
    lag, deviations, lead = _best_lag(own, other, 1)
    offset = lag / HOPS_A_SECOND
    return offset if deviations > SURE and lead > UNRIVALLED and _overlaps(offset, video, sound) else None


def _offset_by_timecode(video: Media, sound: Media) -> float | None:
    """Timecode comes round again each day. A camera's date may be in another zone than a recorder's."""
    offset = float(start_of(video) - start_of(sound))
    dates = [iso_date(video.tags.get("creation_time", ""))[:10], iso_date(sound.tags.get("date", ""))[:10]]
    is_another_day = all(dates) and np.ptp(np.array(dates, "datetime64[D]").astype(int)) > 1
    # Files that were not shot by the clock start on the hour.
    is_set = Timecode.of(video).clock_seconds % 3600 and start_of(sound)
    is_timed = is_set and not is_another_day
    return round(offset, 4) if is_timed and _overlaps(offset, video, sound) else None


def _is_named_after(file: Place, video: Place) -> bool:
    """Such as take3.wav or take3_Tr1.wav."""
    return bool(re.fullmatch(rf"{re.escape(folded(video.stem))}(?:[ _.-]+[a-z]\w*)?", folded(file.stem)))


def _is_same_take(video: Media, sound: Media) -> bool:
    """Of namesakes. Another day's folder has its own take 1."""
    is_with_it = sound.path.parent == video.path.parent or _SOUND_FOLDER.search(sound.path.parent.name)
    return bool(is_with_it) and abs(sound.duration - video.duration) <= 1 + SAME_LENGTH * video.duration


def _is_music(sound: Media) -> bool:
    return has_pulse(samples(as_recorded(sound), MUSIC_RATE, 0, MUSIC_SECONDS))


def recordings_of(video: Media, files: Sequence[Place]) -> Recordings:
    found = Recordings([], [])
    for file in files:
        is_namesake = _is_named_after(file, video.path)
        if not (is_namesake or file.suffix.lower() in RECORDED_SUFFIXES):
            continue
        with suppress(BadInput, OSError):
            sound = probed(file)
            if not sound.has_sound:
                continue
            offset = _offset_by_timecode(video, sound)
            is_linked = is_namesake or offset is not None
            exact = _offset_by_waveform(video, sound) if is_linked or len(files) <= MOST_COMPARED else None
            # An edited video matches the music that was laid under it.
            if exact is not None and (is_linked or not _is_music(sound)):
                found.in_sync.append(Signal(sound, offset=exact))
            elif offset is not None:
                found.likely.append(Signal(sound, offset=offset))
            elif is_namesake and _is_same_take(video, sound):
                found.likely.append(Signal(sound))
    return found
