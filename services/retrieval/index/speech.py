"""Transcribing speech that has no captions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from plotreel.errors import BadInput
from plotreel.media.onsets import has_pulse
from plotreel.media.probing import Media
from plotreel.media.signals import Signal, blocks, mixed, samples
from plotreel.models.device import ctranslate2_options
from plotreel.models.encoder import Floats
from plotreel.models.hub import converted
from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings
from plotreel.text.sentences import is_ended

from ..captions.formats import Cue
from ..captions.words import Word

RATE = 16_000
BLOCK_SECONDS, LANGUAGE_SECONDS = 600, 90
_VOICE = VadOptions(threshold=0.6, min_speech_duration_ms=400, min_silence_duration_ms=1000, speech_pad_ms=300)
# Several microphones were put up for people to speak into, and one of them may say only a word.
_ANY_VOICE = VadOptions(threshold=0.35, min_speech_duration_ms=100, min_silence_duration_ms=1000, speech_pad_ms=500)
# Whisper invents lines over noise and music, and is unsure of them.
LEAST_LOG_PROBABILITY = -1.0
MOST_COMPRESSION = 2.4
TRAILING_SECONDS = 0.6


@load_once
def _whisper() -> WhisperModel:
    folder = converted(settings().transcriber, "int8")
    return WhisperModel(str(folder), cpu_threads=settings().threads, **ctranslate2_options("int8"))


def _has_sound(sound: Floats) -> bool:
    return bool(np.abs(sound).max(initial=0) >= 1e-3)


def _voiced_spans(sound: Floats, voice: VadOptions) -> list[tuple[float, float]]:
    found = get_speech_timestamps(sound, voice) if _has_sound(sound) else []
    return [(span["start"] / RATE, span["end"] / RATE) for span in found]


def _start_of(segment: Any, spans: Sequence[tuple[float, float]]) -> float:
    """Whisper hears the spans joined, and starts a line where the last one ended, which may be long before."""
    for (_, end), (following, _) in pairwise(spans):
        if segment.start <= end <= segment.start + TRAILING_SECONDS and following < segment.end:
            return following
    return float(segment.start)


def _segments(sound: Floats, **options: Any) -> Iterator[Any]:
    segments, _ = _whisper().transcribe(sound, beam_size=1, temperature=0, condition_on_previous_text=False, **options)
    for segment in segments:
        tasks.check()
        if segment.compression_ratio <= MOST_COMPRESSION:
            yield segment


def transcribe(signals: Sequence[Signal], media: Media) -> list[Cue]:
    """All of a sound file is listened to, unless it is music. The detector of voices misses much that is on a radio."""
    cues, whole = [], mixed(signals, RATE).filter("atrim", duration=media.duration)
    voice = _ANY_VOICE if len(signals) > 1 else _VOICE
    for number, block in enumerate(blocks(whole, media, 1, BLOCK_SECONDS * RATE)):
        start, sound = number * BLOCK_SECONDS, block[:, 0]
        spans = _voiced_spans(sound, voice) if media.has_picture else []
        if not (spans if media.has_picture else _has_sound(sound) and not has_pulse(sound)):
            continue
        # With `multilingual`, each window's language is detected anyway. Naming one saves encoding it twice.
        options = {"language": "en", "multilingual": True, "vad_filter": media.has_picture, "vad_parameters": voice}
        for segment in _segments(sound, **options):
            if segment.avg_logprob >= LEAST_LOG_PROBABILITY:
                cues.append(Cue(start + _start_of(segment, spans), start + segment.end, [segment.text]))
    return cues


def language_heard(signals: Sequence[Signal]) -> str:
    opening = samples(signals, RATE, 0, LANGUAGE_SECONDS)
    return str(_whisper().detect_language(opening, language_detection_segments=3)[0]) if _has_sound(opening) else "en"


def transcribe_words(signals: Sequence[Signal], language: str) -> list[Word]:
    """A recording that is all speech."""
    media = signals[0].media
    sound, words = samples(signals, RATE, 0, media.duration), list[Word]()
    if not _has_sound(sound):
        return words
    if language not in _whisper().supported_languages:
        raise BadInput(f"{settings().transcriber} cannot transcribe the language {language}.", "SETTING")
    for segment in _segments(sound, language=language, word_timestamps=True):
        tasks.report("Listening to the voice-over", segment.end, media.duration)
        for word in segment.words:
            runs_on = word is not segment.words[0] and not word.word.startswith(" ")
            if words and runs_on and not is_ended(words[-1].text):
                # Such as the ",250" of "$1,250".
                words[-1] = Word(words[-1].start, word.end, words[-1].text + word.word)
            elif word.word.strip():
                words.append(Word(word.start, word.end, word.word.strip()))
    return words
