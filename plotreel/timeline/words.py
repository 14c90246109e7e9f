"""Which words of a recording are heard in a film."""

from itertools import accumulate, pairwise

import numpy as np

from plotreel.v1.timeline_pb2 import Clip, Scene, TimedWord


def words_in(clip: Clip) -> list[TimedWord]:
    """Those that it holds most of."""
    return [w for w in clip.words if clip.start_seconds <= (w.start_seconds + w.end_seconds) / 2 <= clip.end_seconds]


def paced(text: str, start: float, end: float) -> list[TimedWord]:
    """Its words, spread by their letters over that time."""
    texts = text.split()
    places = [0, *accumulate(map(len, texts))]
    times = np.interp(places, [0, places[-1]], [start, end]).tolist()
    return [TimedWord(text=t, start_seconds=a, end_seconds=b) for t, (a, b) in zip(texts, pairwise(times), strict=True)]


def words_of_sound(scene: Scene) -> list[TimedWord]:
    """As the user has spelt them, if they have reworded the scene."""
    words, sound = words_in(scene.sound), scene.sound
    if not words:
        return paced(scene.text, sound.start_seconds, sound.end_seconds) if not sound.words else []
    if scene.text == sound.text:
        return words
    if len(scene.text.split()) != len(words):
        return paced(scene.text, words[0].start_seconds, words[-1].end_seconds)
    return [
        TimedWord(text=text, start_seconds=word.start_seconds, end_seconds=word.end_seconds)
        for text, word in zip(scene.text.split(), words, strict=True)
    ]
