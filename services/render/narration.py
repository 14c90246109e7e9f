"""The narrator's lines, as WAV files."""

import unicodedata
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plotreel import cache, tasks

from .workbench import Workbench

# The pause after a cut before a line starts, and the pause that a line would like after it.
LEAD_SECONDS, TAIL_SECONDS = 0.25, 0.45
PEAK = 0.885


class Line(NamedTuple):
    path: Path
    seconds: float


def _record(text: str, voice: str, path: Path) -> None:
    from plotreel.models.voice import speak, write_wav

    samples, rate = speak(text, voice)
    peak = np.abs(samples).max(initial=1e-3)
    loud = np.flatnonzero(np.abs(samples) > peak / 100)
    samples = samples[max(0, loud[0] - rate // 50) : loud[-1] + rate // 20] if len(loud) else samples[:0]
    write_wav(path, samples / peak * PEAK, rate)


def _is_latin(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum("LATIN" in unicodedata.name(letter, "") for letter in letters) >= len(letters)


def narrate(texts: list[str], voice: str, bench: Workbench) -> list[Line | None]:
    """Nothing for a text with nothing to say."""
    lines: dict[str, Line] = {}
    worded = [text for text in dict.fromkeys(texts) if any(map(str.isalnum, text))]
    wanted = [text for text in worded if not Path(voice).name.startswith("en_") or _is_latin(text)]
    if len(wanted) < len(worded):
        tasks.notify(
            f"Lines in other scripts are shown but not narrated, since {voice} reads English. Choose a --voice."
        )

    def one(text: str) -> None:
        tasks.report("Recording the narration", len(lines), len(wanted))
        path = bench.cached(cache.name_for((text, voice), [], ".wav"), lambda path: _record(text, voice, path))
        with wave.open(str(path)) as file:
            if file.getnframes():
                lines[text] = Line(path, file.getnframes() / file.getframerate())

    tasks.parallel(one, wanted)
    return [lines.get(text) for text in texts]
