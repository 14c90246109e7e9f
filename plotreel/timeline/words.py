"""Which words of a recording are heard in a film."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np

from plotreel.v1.timeline_pb2 import Clip, Scene, TimedWord


def words_between(words: Iterable[TimedWord], start: float, end: float) -> list[TimedWord]:
    """Those that lie mostly in that time."""
    return [word for word in words if start <= (word.start_seconds + word.end_seconds) / 2 <= end]


def words_in(clip: Clip) -> list[TimedWord]:
    return words_between(clip.words, clip.start_seconds, clip.end_seconds)


def paced(text: str, start: float, end: float) -> list[TimedWord]:
    """Its words, spread by their letters over that time."""
    texts = text.split()
    places = [0, *accumulate(map(len, texts))]
    times = np.interp(places, [0, places[-1]], [start, end]).tolist()
    return [TimedWord(text=t, start_seconds=a, end_seconds=b) for t, (a, b) in zip(texts, pairwise(times), strict=True)]


def words_of_sound(scene: Scene) -> list[TimedWord]:
    """As the user has spelt them, if they have reworded the scene."""
    sound = scene.sound
    if scene.text == sound.text and sound.words:
        return words_in(sound)
    # The text is of all of it, before any trim.
    start, end = sound.speech_start_seconds, sound.speech_end_seconds
    whole = words_between(sound.words, start, end) if end else words_in(sound)
    start, end = (whole[0].start_seconds, whole[-1].end_seconds) if whole else (sound.start_seconds, sound.end_seconds)
    words = paced(scene.text, start, end)
    if len(words) == len(whole):
        for word, heard in zip(words, whole, strict=True):
            word.start_seconds, word.end_seconds = heard.start_seconds, heard.end_seconds
    return words_between(words, sound.start_seconds, sound.end_seconds)
