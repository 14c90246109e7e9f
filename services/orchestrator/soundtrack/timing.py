"""How long each scene's sound lasts, and when each of its words is heard."""

import time
import unicodedata
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from plotreel.errors import Refused
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.text.language import language_name
from plotreel.timeline.clips import shows_speaker
from plotreel.timeline.timing import LEAD_SECONDS, spoken_text
from plotreel.timeline.words import words_of_sound
from plotreel.v1.render_pb2 import NarrateRequest, SpokenLine
from plotreel.v1.timeline_pb2 import Scene, Timeline

# The pause after a line, and the least that it may shrink to if that saves a second shot.
TAIL_SECONDS, TIGHT_TAIL_SECONDS = 0.45, 0.1
# A sound bite of some length is heard this long before its picture, if it follows the narrator.
SOUND_LEADS_SECONDS, LONG_BITE_SECONDS = 0.4, 3.0
READ_CHARACTERS_A_SECOND = 15
WORDLESS_SECONDS = 3.0
# Few enough for a steady progress bar.
LINES_A_CALL = 16
# A call that is this quick found its lines recorded, so the next can take more.
QUICK_SECONDS, RECORDED_LINES_A_CALL = 0.2, 256


class Passage(NamedTuple):
    """The sound of one scene."""

    spoken: SpokenLine
    # The scene must last this long, and had best last that long.
    least_seconds: float
    wanted_seconds: float
    # When its words or its sound start, from the start of the scene.
    lead_seconds: float = LEAD_SECONDS
    # It must last just that long, as a piece of a voice-over or a bar of a montage must.
    is_exact: bool = False


def lay_soundtrack(timeline: Timeline, peers: Stubs) -> list[Passage]:
    texts = [spoken_text(scene) for scene in timeline.scenes]
    if timeline.settings.audio == "original" or not any(texts):
        lines = [SpokenLine() for _ in texts]
    else:
        lines = _narrated(texts, timeline, peers)
    passages: list[Passage] = []
    for at, (scene, line) in enumerate(zip(timeline.scenes, lines, strict=True)):
        may_lead = at > 0 and bool(lines[at - 1].seconds) and not (timeline.scenes[at - 1].fade_out or scene.fade_in)
        passage = _recorded_passage(scene, may_lead) if scene.HasField("sound") else _passage(scene, line)
        if passage.lead_seconds < 0 and may_lead:
            # The narrator has finished, and drawn breath, by then.
            before = passages.pop()
            seconds = before.wanted_seconds - passage.lead_seconds
            passages.append(before._replace(least_seconds=seconds - TIGHT_TAIL_SECONDS, wanted_seconds=seconds))
        passages.append(passage)
    return passages


def _narrated(texts: list[str], timeline: Timeline, peers: Stubs) -> list[SpokenLine]:
    """A film can be planned and edited with no voice at hand. It is rendering that stops for one."""
    look = timeline.settings
    try:
        if look.voice:
            return _recorded(texts, timeline, peers)
    except Refused as error:
        if error.reason != "MODEL_UNAVAILABLE":
            raise
    tasks.notify(f"No voice for {language_name(look.language or 'en')} is at hand, so the times are estimates.")
    return list(map(estimated, texts))


def _recorded(texts: list[str], timeline: Timeline, peers: Stubs) -> list[SpokenLine]:
    lines: list[SpokenLine] = []
    count = LINES_A_CALL
    while (first := len(lines)) < len(texts):
        tasks.report("Recording the narration", first, len(texts))
        asked = NarrateRequest(
            texts=texts[first : first + count],
            voice=timeline.settings.voice,
            pronunciations=timeline.pronunciations,
        )
        began = time.monotonic()
        narrated = peers.render.Narrate(asked)
        count = RECORDED_LINES_A_CALL if time.monotonic() - began < QUICK_SECONDS else LINES_A_CALL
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


def _recorded_passage(scene: Scene, may_lead: bool) -> Passage:
    start = scene.sound.start_seconds
    spoken = SpokenLine(seconds=scene.sound.end_seconds - start)
    for word in words_of_sound(scene):
        spoken.words.add(text=word.text, start_seconds=word.start_seconds - start, end_seconds=word.end_seconds - start)
    if not scene.quote:
        seconds = spoken.seconds + scene.pause_seconds
        return Passage(spoken, seconds, seconds, 0, is_exact=True)
    lead = -SOUND_LEADS_SECONDS if may_lead and spoken.seconds >= LONG_BITE_SECONDS else LEAD_SECONDS
    if shows_speaker(scene) and scene.clip.trimmed:
        lead = start - scene.clip.start_seconds
    elif scene.sound.shot_end_seconds:
        # Its picture cannot start before its file does.
        lead = min(lead, start)
    ends = lead + spoken.seconds + scene.pause_seconds
    return Passage(spoken, ends, ends + TAIL_SECONDS, lead)


def _passage(scene: Scene, spoken: SpokenLine) -> Passage:
    if scene.beat_seconds:
        seconds = max(scene.beat_seconds, spoken.seconds and LEAD_SECONDS + spoken.seconds + TIGHT_TAIL_SECONDS)
        return Passage(spoken, seconds, seconds, is_exact=True)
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
    return passage.lead_seconds + float(np.interp(share * places[-1], places, times))
