"""The narrator's lines, as WAV files, with the time of each word."""

import struct
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plotreel.errors import Refused
from plotreel.media.probing import Media, Track
from plotreel.models.voices import no_voice, voice_file, voice_for
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.text.spoken import as_spoken
from plotreel.v1.render_pb2 import SpokenLine
from plotreel.v1.timeline_pb2 import RenderSettings

from .workspace import Workspace

PEAK = 0.885
# The sample rate, and the length of the sound in bytes.
_WAV_HEADER = struct.Struct("<24xI12xI")


class Recording(NamedTuple):
    path: Path
    spoken: SpokenLine
    rate: int

    @property
    def media(self) -> Media:
        """As probing would find it, which for a long film's lines takes seconds."""
        return Media(self.path, 0, 0, self.seconds, format="wav", tracks=(Track(channels=1, rate=self.rate),))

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
        rate, sound_bytes = _WAV_HEADER.unpack(file.read(_WAV_HEADER.size))
        file.seek(sound_bytes + len(b"word"), 1)
        return Recording(path, SpokenLine.FromString(file.read(int.from_bytes(file.read(4), "little"))), rate)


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
    worded = [text for text in dict.fromkeys(texts) if any(map(str.isalnum, text))]
    is_english = Path(voice).name.startswith("en_")
    wanted = [text for text in worded if not is_english or _is_latin(text)]
    if len(wanted) < len(worded):
        tasks.notify(
            f"Lines in other scripts are shown but not narrated, since {voice} reads English. Choose a --voice."
        )

    said = {text: as_spoken(text.split(), is_english, pronunciations) for text in wanted}
    names = {text: cache.name_for((text, said[text], voice), [], ".wav") for text in wanted}
    # After an edit nearly all are recorded already, and need no thread.
    files = {text: file for text in wanted if (file := workspace.link(names[text]))}

    def one(text: str) -> None:
        tasks.report("Recording the narration", len(files), len(wanted))
        files[text] = workspace.cached(names[text], lambda path: _record(text, said[text], voice, path))

    tasks.parallel(one, [text for text in wanted if text not in files])
    recordings = {text: recording for text, file in files.items() if (recording := _read(file)).seconds}
    return [recordings.get(text) for text in texts]
