"""From caption files to sentence clips."""

import math

from .clips import SubtitleClip, sentence_clips
from .formats import parse
from .words import spoken_words

__all__ = ["SubtitleClip", "parse", "read_clips", "sentence_clips", "spoken_words"]


def read_clips(captions: str, duration: float = math.inf) -> list[SubtitleClip]:
    return sentence_clips(spoken_words(parse(captions), duration))
