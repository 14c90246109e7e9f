"""Moving cuts into the pauses between words. Caption times are only near them."""

from collections.abc import Sequence

import numpy as np

from plotreel.media.signals import Signal, samples
from plotreel.timeline.sources import media_of, signals_of
from plotreel.v1.timeline_pb2 import Clip

RATE = 8000
STEP_SECONDS = 0.02
# How far a cut may move away from the speech, and how far into it.
OUTWARD_SECONDS, INWARD_SECONDS = 0.6, 0.2


def between_words(clip: Clip, start: float, end: float) -> tuple[float, float]:
    signals = signals_of(clip)
    if not signals or end - start < 4 * INWARD_SECONDS:
        return start, end
    first = _quietest(signals, max(0, start - OUTWARD_SECONDS), start + INWARD_SECONDS, start - 0.1)
    latest = min(end + OUTWARD_SECONDS, media_of(clip).duration)
    return first, _quietest(signals, end - INWARD_SECONDS, latest, end + 0.1)


def _quietest(signals: Sequence[Signal], earliest: float, latest: float, ideal: float) -> float:
    sound = samples(signals, RATE, earliest, max(latest - earliest, STEP_SECONDS))
    step = int(RATE * STEP_SECONDS)
    if len(sound) < 5 * step:
        return min(max(ideal, earliest), latest)
    power = np.square(sound[: len(sound) // step * step]).reshape(-1, step).mean(1)
    # Over a tenth of a second, so that the stop inside a word does not pass for a pause.
    smooth = np.convolve(np.pad(power, 2, "edge"), np.ones(5) / 5, "valid")
    times = earliest + (np.arange(len(power)) + 0.5) * STEP_SECONDS
    decibels = 10 * np.log10(smooth + 1e-4 * power.max() + 1e-12)
    return float(times[np.argmin(decibels + 10 * np.abs(times - ideal))])
