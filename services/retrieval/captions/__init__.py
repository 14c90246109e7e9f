"""From caption files to sentence clips."""

import math
import unicodedata

from plotreel.errors import BadInput
from plotreel.text.telemetry import has_position, is_telemetry

from .clips import SubtitleClip, sentence_clips
from .formats import parse
from .times import from_zero, mended, require_plausible_times
from .words import plain, spoken_words

__all__ = ["NotSpeech", "SubtitleClip", "parse", "read_clips", "sentence_clips", "spoken_words"]


class NotSpeech(BadInput):
    pass


def read_clips(captions: str, duration: float = math.inf, timecode: float = 0) -> list[SubtitleClip]:
    """`duration` and `timecode` are the video's, in seconds."""
    cues = parse(unicodedata.normalize("NFC", captions))
    if is_telemetry([plain(" ".join(cue.lines)) for cue in cues]):
        raise NotSpeech("it holds a camera's telemetry, not speech.")
    for cue in cues:
        cue.lines = [line for line in cue.lines if not has_position(plain(line))]
    require_plausible_times(cues)
    return sentence_clips(spoken_words(mended(from_zero(cues, duration, timecode), duration), duration))
