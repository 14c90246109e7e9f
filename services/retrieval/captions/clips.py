"""Merging spoken words into sentence clips (thesis 2.2.1)."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from plotreel.text.sentences import split_sentences

from .words import Word


class SubtitleClip(NamedTuple):
    start: float
    end: float
    text: str

    @classmethod
    def stored_as(cls, payload: Mapping[str, Any]) -> SubtitleClip:
        return cls(payload["start"], payload["end"], payload["text"])


LONGEST_SECONDS = 25.0
LONGEST_WORDS = 60
# Speech with no punctuation is cut into pieces of about a sentence.
UNPUNCTUATED_SECONDS = 10.0
# A silence this long ends a sentence, whatever the punctuation says.
SILENCE_SECONDS = 4.0
# "Yes." alone is neither a shot nor something to search for, so it joins a neighbour.
SHORTEST_SECONDS = 2.5
JOINING_GAP_SECONDS = 1.5


def sentence_clips(words: list[Word]) -> list[SubtitleClip]:
    clips: list[SubtitleClip] = []
    for sentence in _sentences(words):
        run_on = sentence[-1].end - sentence[0].start > LONGEST_SECONDS or len(sentence) > LONGEST_WORDS
        for piece in _pieces(sentence) if run_on else [sentence]:
            clip = SubtitleClip(piece[0].start, piece[-1].end, " ".join(word.text for word in piece))
            if clips and _joins(clips[-1], clip):
                clips[-1] = SubtitleClip(clips[-1].start, clip.end, f"{clips[-1].text} {clip.text}")
            elif clip.end > clip.start and any(map(str.isalnum, clip.text)):
                clips.append(clip)
    return [SubtitleClip(round(clip.start, 3), round(clip.end, 3), clip.text) for clip in clips]


def _joins(before: SubtitleClip, clip: SubtitleClip) -> bool:
    short = before.end - before.start < SHORTEST_SECONDS or clip.end == clip.start
    return short and clip.start - before.end < JOINING_GAP_SECONDS and clip.end - before.start <= LONGEST_SECONDS


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    ends, letters = set(), 0
    for sentence in split_sentences(" ".join(word.text for word in words)):
        letters += len(sentence) - sentence.count(" ")
        ends.add(letters)
    first = letters = 0
    for after, word in enumerate(words, 1):
        letters += len(word.text)
        if after == len(words) or letters in ends or words[after].start - word.end > SILENCE_SECONDS:
            yield words[first:after]
            first = after


def _pieces(words: list[Word]) -> Iterator[list[Word]]:
    """Cuts at the longest pause in the second half of each stretch."""
    pauses = [after.start - word.start - 0.06 * len(word.text) for word, after in pairwise(words)]
    first = 0
    for at, word in enumerate(words):
        while at > first and (word.end - words[first].start > UNPUNCTUATED_SECONDS or at - first >= LONGEST_WORDS):
            cut = 1 + max(range((first + at) // 2, at), key=pauses.__getitem__)
            yield words[first:cut]
            first = cut
    yield words[first:]
