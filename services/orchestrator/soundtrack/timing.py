"""How long each scene's sound lasts, and when each of its words is heard."""

import unicodedata
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from plotreel.errors import Refused
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.text.language import language_name
from plotreel.timeline.timing import LEAD_SECONDS, spoken_text
from plotreel.v1.render_pb2 import NarrateRequest, SpokenLine
from plotreel.v1.timeline_pb2 import RenderSettings, Scene, Timeline

# The pause after a line, and the least that it may shrink to if that saves a second shot.
TAIL_SECONDS, TIGHT_TAIL_SECONDS = 0.45, 0.1
READ_CHARACTERS_A_SECOND = 15
WORDLESS_SECONDS = 3.0
# Few enough for a steady progress bar.
LINES_A_CALL = 16


class Passage(NamedTuple):
    """The sound of one scene."""

    spoken: SpokenLine
    # The scene must last this long, and had best last that long.
    least_seconds: float
    wanted_seconds: float


def lay_soundtrack(timeline: Timeline, peers: Stubs) -> list[Passage]:
    texts = [spoken_text(scene) for scene in timeline.scenes]
    if timeline.settings.audio == "original":
        lines = [SpokenLine() for _ in texts]
    else:
        lines = _narrated(texts, timeline.settings, peers)
    return [_passage(scene, line) for scene, line in zip(timeline.scenes, lines, strict=True)]


def _narrated(texts: list[str], look: RenderSettings, peers: Stubs) -> list[SpokenLine]:
    """A film can be planned and edited with no voice at hand. It is rendering that stops for one."""
    try:
        if look.voice:
            return _recorded(texts, look.voice, peers)
    except Refused as error:
        if error.reason != "MODEL_UNAVAILABLE":
            raise
    tasks.notify(f"No voice for {language_name(look.language or 'en')} is at hand, so the times are estimates.")
    return list(map(estimated, texts))


def _recorded(texts: list[str], voice: str, peers: Stubs) -> list[SpokenLine]:
    lines: list[SpokenLine] = []
    for first in range(0, len(texts), LINES_A_CALL):
        tasks.report("Recording the narration", first, len(texts))
        narrated = peers.render.Narrate(NarrateRequest(texts=texts[first : first + LINES_A_CALL], voice=voice))
        lines += narrated.lines
        for notice in narrated.notices:
            tasks.notify(notice)
    return lines


def estimated(text: str) -> SpokenLine:
    line = SpokenLine()
    for word in text.split():
        # A Chinese or Japanese character is a syllable.
        letters = sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in word) + 1
        end = line.seconds + letters / READ_CHARACTERS_A_SECOND
        line.words.add(text=word, start_seconds=line.seconds, end_seconds=end)
        line.seconds = end
    return line


def _passage(scene: Scene, spoken: SpokenLine) -> Passage:
    if not spoken.seconds:
        to_read = 1 + len(scene.text + scene.super_text) / READ_CHARACTERS_A_SECOND
        return Passage(spoken, 0, (to_read if scene.text else max(to_read, WORDLESS_SECONDS)) + scene.pause_seconds)
    ends = LEAD_SECONDS + spoken.seconds + scene.pause_seconds
    return Passage(spoken, ends + TIGHT_TAIL_SECONDS, ends + TAIL_SECONDS)


def time_of(passage: Passage, share: float) -> float:
    """When the word is heard that starts this far through the line's letters, from the start of the scene."""
    words = passage.spoken.words
    if not words:
        return share * passage.wanted_seconds
    places = [0, *accumulate(len(word.text) for word in words)]
    times = [*(word.start_seconds for word in words), passage.spoken.seconds]
    return LEAD_SECONDS + float(np.interp(share * places[-1], places, times))
