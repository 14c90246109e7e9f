"""Where notes start in a sound, and whether they keep time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plotreel.models.encoder import Floats, standardised
from plotreel.runtime import tasks

RATE, WINDOW, HOP = 16_000, 1024, 160
FRAMES_A_SECOND = RATE // HOP
# The spectrum has a band for each semitone, from the A at 55 Hz.
LOWEST_HZ, BANDS = 55, 84
STRETCH_FRAMES = 10 * FRAMES_A_SECOND
# The onsets of speech are about half this like themselves a moment later, and those of music about twice.
PULSE = 0.25


def spectrum_of(samples: Floats) -> Floats:
    """A row for each frame, and a column for each band."""
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    centres = LOWEST_HZ * 2 ** (np.arange(BANDS) / 12)
    widths = np.maximum(centres * (2 ** (1 / 12) - 1), hertz[1])
    bands = np.maximum(0, 1 - np.abs(hertz[:, None] - centres) / widths).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::HOP]
    taper, blocks = np.hanning(WINDOW).astype(np.float32), []
    for first in range(0, len(frames), STRETCH_FRAMES):
        tasks.check()
        blocks.append(np.abs(np.fft.rfft(frames[first : first + STRETCH_FRAMES] * taper)) @ bands)
    spectrum: Floats = np.concatenate(blocks)
    return spectrum / (spectrum.mean() + 1e-9)


def onsets_in(spectrum: Floats) -> Floats:
    """How much louder those bands get in each frame."""
    levels = np.log1p(spectrum)
    return standardised(np.maximum(0, levels - np.pad(levels, ((2, 0), (0, 0)), "edge")[:-2]).sum(1))


def repeats_of(onsets: Floats) -> Floats:
    """How like themselves they are after each number of frames, up to eight seconds' worth at least."""
    repeats = np.fft.irfft(np.abs(np.fft.rfft(onsets, 2 * len(onsets) + 8 * FRAMES_A_SECOND)) ** 2)
    shares: Floats = repeats / (repeats[0] + 1e-9)
    return shares


def has_pulse(samples: Floats) -> bool:
    """As a song has, and someone speaking has not."""
    onsets, width = onsets_in(spectrum_of(samples)), FRAMES_A_SECOND // 2
    if len(onsets) < STRETCH_FRAMES:
        return False
    sharp = onsets - np.convolve(onsets, np.ones(width) / width, "same")
    stretches = sliding_window_view(sharp.astype(np.float32), STRETCH_FRAMES)[:: STRETCH_FRAMES // 2]
    pulses = [repeats_of(stretch)[FRAMES_A_SECOND // 4 : 3 * FRAMES_A_SECOND].max() for stretch in stretches]
    return bool(np.median(pulses) > PULSE)
