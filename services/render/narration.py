"""The narrator's lines, as WAV files, with the time of each word."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plotreel.errors import Refused
from plotreel.models.voices import no_voice, voice_file, voice_for
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.text.spoken import as_spoken
from plotreel.v1.render_pb2 import SpokenLine
from plotreel.v1.timeline_pb2 import RenderSettings

from .workspace import Workspace

PEAK = 0.885
_WAV_HEADER_BYTES = 44


class Recording(NamedTuple):
    path: Path
    spoken: SpokenLine

    @property
    def seconds(self) -> float:
        return self.spoken.seconds


def _record(text: str, said: list[str], voice: str, path: Path) -> None:
    """The word times go in a chunk after the sound, which players pass over. So the cache holds both or neither."""
    from plotreel.models.voice import speak, write_wav

    samples, rate, word_times = speak(said, voice)
    peak = np.abs(samples).max(initial=1e-3)
    loud = np.flatnonzero(np.abs(samples) > peak / 100)
    first, last = (max(0, int(loud[0]) - rate // 50), int(loud[-1]) + rate // 20) if len(loud) else (0, 0)
    samples = samples[first:last]
    spoken = SpokenLine(seconds=len(samples) / rate)
    for word, times in zip(text.split(), word_times, strict=True):
        start, end = np.clip(np.array(times) - first / rate, 0, spoken.seconds)
        spoken.words.add(text=word, start_seconds=round(start, 3), end_seconds=round(end, 3))
    write_wav(path, samples / peak * PEAK, rate)
    times_chunk = spoken.SerializeToString()
    with path.open("r+b") as file:
        file.seek(0, 2)
        file.write(b"word" + len(times_chunk).to_bytes(4, "little") + times_chunk + bytes(len(times_chunk) % 2))
        riff_size = file.tell() - 8
        file.seek(4)
        file.write(riff_size.to_bytes(4, "little"))


def _read(path: Path) -> Recording:
    with path.open("rb") as file:
        sound_bytes = int.from_bytes(file.read(_WAV_HEADER_BYTES)[-4:], "little")
        file.seek(sound_bytes + len(b"word"), 1)
        return Recording(path, SpokenLine.FromString(file.read(int.from_bytes(file.read(4), "little"))))


def _is_latin(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum("LATIN" in unicodedata.name(letter, "") for letter in letters) >= len(letters)


def require_voice(look: RenderSettings) -> None:
    if not look.voice:
        raise no_voice(look.language)
    try:
        voice_file(look.voice)
    except Refused as error:
        if look.voice != voice_for(look.language) or look.voice == settings().voice:
            raise
        raise no_voice(look.language, f", since {look.voice} could not be downloaded") from error


def narrate(
    texts: list[str], voice: str, pronunciations: Mapping[str, str], workspace: Workspace
) -> list[Recording | None]:
    """Nothing for a text with nothing to say."""
    recordings: dict[str, Recording] = {}
    worded = [text for text in dict.fromkeys(texts) if any(map(str.isalnum, text))]
    is_english = Path(voice).name.startswith("en_")
    wanted = [text for text in worded if not is_english or _is_latin(text)]
    if len(wanted) < len(worded):
        tasks.notify(
            f"Lines in other scripts are shown but not narrated, since {voice} reads English. Choose a --voice."
        )

    def one(text: str) -> None:
        tasks.report("Recording the narration", len(recordings), len(wanted))
        said = as_spoken(text.split(), is_english, pronunciations)
        name = cache.name_for((text, said, voice), [], ".wav")
        recording = _read(workspace.cached(name, lambda path: _record(text, said, voice, path)))
        if recording.seconds:
            recordings[text] = recording

    tasks.parallel(one, wanted)
    return [recordings.get(text) for text in texts]
