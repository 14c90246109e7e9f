"""From the words that are heard to captions: pages of two lines, or a few words at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from plotreel.text.sentences import plain
from plotreel.timeline.words import paced, words_between, words_in
from plotreel.v1.render_pb2 import SpokenWord
from plotreel.v1.timeline_pb2 import Clip, TimedWord

from .lettering import Lettering, TextLine

WORDS_AT_A_TIME = 4
# A few words stay up through a pause that is shorter than this.
LINGER_SECONDS = 0.5


class Utterance(NamedTuple):
    """Some words, and how long they are captioned for. All times are the film's."""

    start: float
    end: float
    words: list[TimedWord]


class Caption(NamedTuple):
    start: float
    end: float
    lines: list[str]


def moved(words: Iterable[TimedWord | SpokenWord], seconds: float) -> list[TimedWord]:
    return [
        TimedWord(text=w.text, start_seconds=w.start_seconds + seconds, end_seconds=w.end_seconds + seconds)
        for w in words
    ]


def said_in(clip: Clip) -> list[TimedWord]:
    """The words that a clip still holds, after whatever trimming."""
    if clip.words:
        return words_in(clip)
    span = (clip.speech_start_seconds, clip.speech_end_seconds) if clip.speech_end_seconds else None
    words = paced(clip.text, *(span or (clip.start_seconds, clip.end_seconds)))
    return words_between(words, clip.start_seconds, clip.end_seconds)


def _letters(text: str) -> int:
    return len("".join(text.split()))


def pages_of(utterance: Utterance, lettering: Lettering, drawn: bool) -> list[Caption]:
    """A page turns as the speaker reaches it."""
    start, end, words = utterance
    pages = lettering.pages(" ".join(word.text for word in words), drawn)
    letters_before = list(accumulate(_letters("".join(lines)) for lines in pages[:-1]))
    places = [0, *accumulate(_letters(word.text) for word in words)]
    times = [*(word.start_seconds for word in words), words[-1].end_seconds]
    turns = np.interp(letters_before, places, times).clip(start, end).tolist()
    return [Caption(*times) for times in zip([start, *turns], [*turns, end], pages, strict=False)]


def _phrases(words: Sequence[TimedWord], lettering: Lettering) -> Iterator[list[TimedWord]]:
    phrase: list[TimedWord] = []
    for word in words:
        if phrase:
            is_full = len(phrase) == WORDS_AT_A_TIME or not lettering.fits_as_words(
                " ".join(other.text for other in (*phrase, word))
            )
            is_over = phrase[-1].text[-1] in ".,;:!?" or word.start_seconds - phrase[-1].end_seconds > LINGER_SECONDS
            if is_full or is_over:
                yield phrase
                phrase = []
        phrase.append(word)
    yield phrase


def word_by_word(utterance: Utterance, lettering: Lettering) -> Iterator[TextLine]:
    words = [part for word in utterance.words for part in _drawable(word, lettering)]
    followers = iter([*(word.start_seconds for word in words[1:]), utterance.end])
    for phrase in _phrases(words, lettering):
        for at, word in enumerate(phrase):
            end = min(next(followers), word.end_seconds + LINGER_SECONDS)
            yield lettering.words([word.text for word in phrase], at, word.start_seconds, end)


def _drawable(word: TimedWord, lettering: Lettering) -> list[TimedWord]:
    """A script that is written without spaces has a whole sentence for a word."""
    return paced(
        " ".join(lettering.lines(plain(word.text), 1.2 * lettering.words_size)), word.start_seconds, word.end_seconds
    )
