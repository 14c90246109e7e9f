"""Finding a piece of music's beats and bars, by Ellis's dynamic programming over its onsets."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from plotreel.media import signals
from plotreel.media.onsets import FRAMES_A_SECOND, RATE, onsets_in, repeats_of, spectrum_of
from plotreel.media.probing import probe_sound
from plotreel.models.encoder import Floats, standardised, unit
from plotreel.storage.places import place
from plotreel.v1.render_pb2 import MusicBeat

type Frames = NDArray[np.intp]

BASS_BANDS = 20
# Listeners tap near this many beats a minute, give or take this many octaves.
USUAL_TEMPO, TEMPO_SPREAD = 110, 0.8
# The cost of straying from the tempo.
TIGHTNESS = 400
BEATS_A_BAR = 4
LONGEST_SECONDS = 1800
# A phrase ends where the music is unlike itself this many beats either side.
PHRASE_BEATS = 8


def _period(onsets: Floats) -> int:
    """In frames. A true beat also repeats at two and four times its length."""
    repeats = repeats_of(onsets)
    periods = np.arange(FRAMES_A_SECOND // 4, FRAMES_A_SECOND + 1)
    support = sum(
        np.max([repeats[times * periods + off] for off in range(-(times // 2), times // 2 + 1)], 0)
        for times in (1, 2, 4)
    )
    octaves = np.log2(60 * FRAMES_A_SECOND / periods / USUAL_TEMPO)
    return int(periods[np.argmax(support * np.exp(-0.5 * (octaves / TEMPO_SPREAD) ** 2))])


def _tracked(onsets: Floats, period: int) -> Frames:
    steps = np.arange(period // 2, 2 * period)
    costs = TIGHTNESS * np.log(steps / period) ** 2
    totals, before = onsets.astype(float), np.full(len(onsets), -1)
    for frame in range(period // 2, len(onsets)):
        earlier = frame - steps[steps <= frame]
        gains = totals[earlier] - costs[: len(earlier)]
        best = np.argmax(gains)
        if gains[best] > 0:
            totals[frame] += gains[best]
            before[frame] = earlier[best]
    beats = [max(0, len(onsets) - period) + int(np.argmax(totals[-period:]))]
    while before[beats[-1]] >= 0:
        beats.append(int(before[beats[-1]]))
    return np.array(beats[::-1])


def _change(features: Floats, frames: Frames, reach: int) -> Floats:
    """How unlike the music is in the `reach` frames before each of these, and after."""
    sums = np.cumsum(features, 0, dtype=float)
    before = sums[frames] - sums[np.maximum(frames - reach, 0)]
    after = sums[np.minimum(frames + reach, len(sums) - 1)] - sums[frames]
    change: Floats = 1 - (unit(before) * unit(after)).sum(1)
    return change


def _weights(spectrum: Floats, frames: Frames, period: int) -> Floats:
    """A bar starts with a bass note and a change of chord."""
    chroma = spectrum.reshape(len(spectrum), -1, 12)[:, 1:5].sum(1)
    bass = sliding_window_view(np.pad(onsets_in(spectrum[:, :BASS_BANDS]), 3, "edge"), 7)[frames].max(1)
    return standardised(bass) + standardised(_change(chroma, frames, period))


@lru_cache(16)
def beats_of(stamped: tuple[str, int, int]) -> list[MusicBeat]:
    """Of a file, by its stamp."""
    samples = signals.samples(signals.as_recorded(probe_sound(place(stamped[0]))), RATE, 0, LONGEST_SECONDS)
    if len(samples) < 2 * RATE or not samples.any():
        return []
    spectrum = spectrum_of(samples)
    onsets = onsets_in(spectrum)
    period = _period(onsets)
    frames = _tracked(onsets, period)
    if len(frames) < 2 * BEATS_A_BAR:
        return []
    # Some music plays its loudest notes between the beats.
    halves = np.sort(np.concatenate([frames, (frames[:-1] + frames[1:]) // 2]))
    weights = _weights(spectrum, halves, period)
    first = int(np.argmax([weights[at :: 2 * BEATS_A_BAR].mean() for at in range(2 * BEATS_A_BAR)]))
    frames = halves[first % 2 :: 2]
    changes = _change(np.log1p(spectrum), frames, PHRASE_BEATS * period)
    return [
        MusicBeat(seconds=frame / FRAMES_A_SECOND, starts_bar=at % BEATS_A_BAR == first // 2, change=change)
        for at, (frame, change) in enumerate(zip(frames, changes, strict=True))
    ]
