"""Everything that is heard in a film: when, from where, and how loud against the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plotreel.media.signals import Signal, as_recorded
from plotreel.storage.places import place
from plotreel.timeline.sources import naming, probed, signals_of

from .layout import Layout
from .segments import Segment

ORIGINAL, NARRATION, VOICE_OVER, BITES, MUSIC = "Original sound", "Narration", "Voice-over", "Bites", "Music"
# The most that a part is raised by to even it out, in dB. Room tone is not made to roar.
MOST_GAIN, MOST_SPEECH_GAIN = 15.0, 40.0
MUSIC_UNDER, MUSIC_DUCKS, ORIGINAL_UNDER, ORIGINAL_DUCKS = -6.0, -11.0, -3.0, -11.0
DUCK_SECONDS = 0.3
# Long enough to leave no click at a cut, and too short to hear.
EDGE_SECONDS = 0.012
MUSIC_IN_SECONDS, MUSIC_OUT_SECONDS, MUSIC_SEAM_SECONDS = 0.8, 2.5, 1.0

type Spans = Sequence[tuple[float, float]]


class Envelope(NamedTuple):
    """Gains at times in the film, with straight lines between them."""

    times: Sequence[float] = (0.0,)
    gains: Sequence[float] = (1.0,)

    def by(self, other: Envelope) -> Envelope:
        times = sorted({*self.times, *other.times})
        return Envelope(times, (np.interp(times, *self) * np.interp(times, *other)).tolist())

    def during(self, start: float, end: float) -> Envelope:
        times = [start, *(time for time in self.times if start < time < end), end]
        return Envelope(times, np.interp(times, *self).tolist())


class Part(NamedTuple):
    role: str
    signals: list[Signal]
    # Its start in the film, its length, and its start in its source, in seconds.
    at: float
    seconds: float
    first: float = 0
    # In dB, once it has been evened out.
    level: float = 0
    most_gain: float = MOST_GAIN
    envelope: Envelope = Envelope()
    # It fades in and out over this long.
    edge: float = EDGE_SECONDS
    scene: int = 0


def fade(start: float, end: float, rise: float, fall: float) -> Envelope:
    peak = start + (end - start) * rise / (rise + fall)
    height = min(1, (end - start) / (rise + fall))
    return Envelope([start, min(start + rise, peak), max(end - fall, peak), end], [0, height, height, 0])


def _ducking(spans: Spans, decibels: float) -> Envelope:
    """It dips under speech, and stays down through pauses too short to rise in."""
    corners: list[float] = []
    for start, end in sorted(spans):
        if corners and start - corners[-2] < 4 * DUCK_SECONDS:
            last = max(end, corners[-2])
            corners[-2:] = last, last + 2 * DUCK_SECONDS
        else:
            corners += [start - DUCK_SECONDS, start, end, end + 2 * DUCK_SECONDS]
    low = 10 ** (decibels / 20)
    return Envelope(corners, [1, low, low, 1] * (len(corners) // 4)) if corners else Envelope()


def own_sound(segment: Segment, layout: Layout) -> Part | None:
    """That of its source, unless it has none, or that is its scene's sound bite."""
    with naming(segment.scene):
        signals = signals_of(segment.clip) if segment.clip and not segment.is_speaker else []
    at, seconds, first = map(layout.seconds, (segment.at, segment.frames, segment.first))
    return Part(ORIGINAL, signals, at, seconds, first, scene=segment.scene) if signals else None


def _voices(layout: Layout) -> list[Part]:
    look = layout.look
    parts = [
        Part(NARRATION, as_recorded(line.media), start, line.seconds, level=look.narration_level)
        for start, line in layout.narration
        if line.seconds
    ]
    for sound in layout.sounds:
        role, level = (BITES, look.original_level) if sound.is_bite else (VOICE_OVER, look.narration_level)
        with naming(sound.scene):
            part = Part(role, signals_of(sound.clip), sound.at, sound.end - sound.at, sound.clip.start_seconds)
        parts.append(part._replace(level=level, most_gain=MOST_SPEECH_GAIN, scene=sound.scene))
    return parts


def _music(layout: Layout, speech: Spans) -> list[Part]:
    """Once for each time that it plays."""
    media, seconds = probed(place(layout.look.music)), layout.seconds(layout.frames)
    length = min(media.duration, seconds + 2 * MUSIC_SEAM_SECONDS)
    seam = min(MUSIC_SEAM_SECONDS, length / 4)
    envelope = _ducking(speech, MUSIC_DUCKS).by(fade(0, seconds, MUSIC_IN_SECONDS, MUSIC_OUT_SECONDS))
    part = Part(MUSIC, as_recorded(media), 0, length, level=layout.look.music_level + MUSIC_UNDER, edge=seam)
    starts = np.arange(0, seconds, length - seam).tolist()
    return [part._replace(at=start, envelope=envelope.during(start, start + length)) for start in starts]


def parts_of(layout: Layout) -> list[Part]:
    look, parts = layout.look, _voices(layout)
    speech = [(part.at, part.at + part.seconds) for part in parts]
    ducking, level = _ducking(speech, ORIGINAL_DUCKS), look.original_level + (ORIGINAL_UNDER if speech else 0)
    for segment in layout.segments if look.audio != "narration" else []:
        if part := own_sound(segment, layout):
            parts.append(part._replace(level=level, envelope=ducking.during(part.at, part.at + part.seconds)))
            if segment.clip and segment.clip.text:
                speech.append((part.at, part.at + part.seconds))
    return parts + (_music(layout, speech) if look.music else [])
