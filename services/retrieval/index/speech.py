"""Transcribing speech that has no captions."""

from collections.abc import Iterator

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.models.device import ctranslate2_device
from plotreel.models.encoder import Floats
from plotreel.models.hub import converted
from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings

from ..captions.formats import Cue

RATE = 16_000
BLOCK_SECONDS = 600
_VOICE = VadOptions(threshold=0.6, min_speech_duration_ms=400, min_silence_duration_ms=1000, speech_pad_ms=300)
# Whisper invents lines over noise and music, and is unsure of them.
LEAST_LOG_PROBABILITY = -1.0
MOST_COMPRESSION = 2.4


@load_once
def _whisper() -> WhisperModel:
    folder = converted(settings().transcriber, "int8")
    return WhisperModel(str(folder), ctranslate2_device(), compute_type="int8", cpu_threads=settings().threads)


def _blocks(media: Media, track: int) -> Iterator[tuple[float, Floats]]:
    output = decoding.sound(media, track, RATE).output("pipe:", format="f32le", ac=1)
    with decoding.piped(output, decoding.deadline_for(media.duration), about=media.path) as pipe:
        start = 0.0
        while data := pipe.read(BLOCK_SECONDS * RATE * 4):
            tasks.check()
            yield start, np.frombuffer(data, np.float32)
            start += BLOCK_SECONDS


def _voiced_seconds(sound: Floats) -> float:
    if np.abs(sound).max() < 1e-3:
        return 0.0
    return float(sum(span["end"] - span["start"] for span in get_speech_timestamps(sound, _VOICE)) / RATE)


def speech_track(media: Media) -> int:
    """The audio track with the most speech: a camera often records the microphone on its second."""
    if media.audio_tracks < 2:
        return 0
    return max(range(media.audio_tracks), key=lambda track: sum(_voiced_seconds(s) for _, s in _blocks(media, track)))


def transcribe(media: Media, track: int) -> list[Cue]:
    cues = []
    for start, sound in _blocks(media, track):
        if not _voiced_seconds(sound):
            continue
        segments, _ = _whisper().transcribe(
            sound,
            # With `multilingual`, each window's language is detected anyway. Naming one saves encoding it twice.
            language="en",
            multilingual=True,
            beam_size=1,
            temperature=0,
            vad_filter=True,
            vad_parameters=_VOICE,
            condition_on_previous_text=False,
        )
        for segment in segments:
            tasks.check()
            if segment.avg_logprob >= LEAST_LOG_PROBABILITY and segment.compression_ratio <= MOST_COMPRESSION:
                cues.append(Cue(start + segment.start, start + segment.end, [segment.text]))
    return cues
