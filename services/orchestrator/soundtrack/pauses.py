"""Moving cuts into the pauses between words. Caption times are only near them."""

import numpy as np

from plotreel.media import decoding
from plotreel.media.probing import Media

RATE = 8000
STEP_SECONDS = 0.02
# How far a cut may move away from the speech, and how far into it.
OUTWARD_SECONDS, INWARD_SECONDS = 0.6, 0.2


def between_words(media: Media, track: int, start: float, end: float) -> tuple[float, float]:
    if not media.audio_tracks or end - start < 4 * INWARD_SECONDS:
        return start, end
    first = _quietest(media, track, max(0, start - OUTWARD_SECONDS), start + INWARD_SECONDS, start - 0.1)
    return first, _quietest(media, track, end - INWARD_SECONDS, min(end + OUTWARD_SECONDS, media.duration), end + 0.1)


def _quietest(media: Media, track: int, earliest: float, latest: float, ideal: float) -> float:
    samples = decoding.samples(media, track, RATE, earliest, max(latest - earliest, STEP_SECONDS))
    step = int(RATE * STEP_SECONDS)
    if len(samples) < 5 * step:
        return min(max(ideal, earliest), latest)
    power = np.square(samples[: len(samples) // step * step]).reshape(-1, step).mean(1)
    # Over a tenth of a second, so that the stop inside a word does not pass for a pause.
    smooth = np.convolve(np.pad(power, 2, "edge"), np.ones(5) / 5, "valid")
    times = earliest + (np.arange(len(power)) + 0.5) * STEP_SECONDS
    decibels = 10 * np.log10(smooth + 1e-4 * power.max() + 1e-12)
    return float(times[np.argmin(decibels + 10 * np.abs(times - ideal))])
