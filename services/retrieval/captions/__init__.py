"""From caption files to sentence clips."""

import math

from plotreel.errors import BadInput
from plotreel.text.telemetry import has_position, is_telemetry

from .clips import SubtitleClip, sentence_clips
from .formats import parse
from .words import plain, spoken_words

__all__ = ["NotSpeech", "SubtitleClip", "parse", "read_clips", "sentence_clips", "spoken_words"]


class NotSpeech(BadInput):
    pass


def read_clips(captions: str, duration: float = math.inf) -> list[SubtitleClip]:
    cues = parse(captions)
    if is_telemetry([plain(" ".join(cue.lines)) for cue in cues]):
        raise NotSpeech("it holds a camera's telemetry, not speech.")
    for cue in cues:
        cue.lines = [line for line in cue.lines if not has_position(plain(line))]
    return sentence_clips(spoken_words(cues, duration))
