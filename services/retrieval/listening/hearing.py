"""A stretch of a recording as the aligner hears it, and the times of given words in it."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from plotreel.media.signals import Signal, samples
from plotreel.models.encoder import Floats, encoder
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.text.spoken import as_spoken

from ..captions.words import Word
from .forced_alignment import Alignment, Columns, align

RATE, FRAME_SAMPLES = 16_000, 320
FRAME_SECONDS = FRAME_SAMPLES / RATE
# The model hears this many frames at a time, with this many more either side.
BLOCK_FRAMES, MARGIN_FRAMES = 500, 25
# For each frame of speech that the words leave out, and the most that one wrong frame can cost.
UNWRITTEN_COST, WORST_COST = 2.5, 10.0
# Words that cost more than this for each letter are not what is said.
UNHEARD_COST = 5.5
# Above this, one or two of a sentence's words are usually wrong.
CLEAR_COST, CLEAR_SLACK_SECONDS = 0.5, 0.1
# The model marks a word from a little after it starts, to a little before it ends.
EARLY_SECONDS, LATE_SECONDS = 0.05, 0.08
WORDS_AT_ONCE, WORDS_BESIDE = 40, 3


def spread(texts: Sequence[str], start: float, end: float) -> list[Word]:
    """At an even pace."""
    places = np.cumsum([0, *(len(text) + 1 for text in texts)])
    times = (start + (end - start) * places / max(1, places[-1])).tolist()
    return [Word(*span, text) for span, text in zip(pairwise(times), texts, strict=True)]


class Hearing:
    def __init__(self, signals: Sequence[Signal], start: float, end: float, english: bool = True) -> None:
        self.start, self.english = max(0.0, start), english
        self._model = encoder(settings().aligner, "letters")
        self._letters: dict[str, int] = {key.upper(): at for key, at in self._model.facts["letters"].items()}
        width, blank = self._model.facts["width"], self._model.facts["blank"]
        self._columns = Columns(blank, gap=width, anything=width + 1)
        sound = samples(signals, RATE, self.start, end - self.start)
        sound = sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        self._power = np.square(sound).mean(1)
        blocks = tasks.parallel(lambda first: self._hear(sound, first), range(0, len(sound), BLOCK_FRAMES))
        odds = np.concatenate([np.zeros((0, width), np.float32), *blocks])
        odds = np.maximum(odds - odds.max(1, keepdims=True), -WORST_COST)
        gap = np.maximum(odds[:, [blank, self._letters["|"]]].max(1), -UNWRITTEN_COST)
        self._odds: Floats = np.column_stack([odds, gap, np.zeros_like(gap)])

    def _hear(self, sound: Floats, first: int) -> Floats:
        tasks.check()
        lead = min(first, MARGIN_FRAMES)
        block = sound[first - lead : first + BLOCK_FRAMES + MARGIN_FRAMES].ravel()
        # It gives one frame fewer than it is given.
        odds = self._model.run({"sound": np.pad(block, (0, FRAME_SAMPLES))[None]})[0]
        kept: Floats = odds[lead : lead + BLOCK_FRAMES]
        return kept

    def _spelt(self, texts: Sequence[str]) -> list[list[int]]:
        said = (unicodedata.normalize("NFKD", text).upper() for text in as_spoken(texts, self.english))
        return [[self._letters[c] for c in text if c.isalpha() and c in self._letters] for text in said]

    def _frame(self, seconds: float) -> int:
        return max(0, round((seconds - self.start) / FRAME_SECONDS))

    def _aligned(self, spelt: Sequence[list[int]], start: float, end: float) -> Alignment | None:
        words = list(filter(None, spelt))
        return align(words, self._odds[self._frame(start) : self._frame(end)], self._columns) if words else None

    def cost_of(self, texts: Sequence[str], start: float, end: float) -> float:
        """How far those words are from what is said then."""
        alignment = self._aligned(self._spelt(texts), start, end)
        return alignment.cost if alignment else math.inf

    def is_clear(self, words: Sequence[Word]) -> bool:
        """Whether they are plainly what is said at their times."""
        texts = [word.text for word in words]
        cost = self.cost_of(texts, words[0].start - CLEAR_SLACK_SECONDS, words[-1].end + CLEAR_SLACK_SECONDS)
        return not self.english or cost <= CLEAR_COST * sum(map(len, self._spelt(texts)))

    def timed(self, words: Sequence[Word], slack: float) -> list[Word]:
        """Each is within `slack` seconds of its time already, which it keeps if it cannot be heard."""
        timed: list[Word] = []
        for first in range(0, len(words), WORDS_AT_ONCE):
            tasks.check()
            before = timed[-WORDS_BESIDE:]
            together = [*before, *words[first : first + WORDS_AT_ONCE + WORDS_BESIDE]]
            timed += self._timed(together, slack)[len(before) :][:WORDS_AT_ONCE]
        return self._widened(timed)

    def _timed(self, words: Sequence[Word], slack: float) -> list[Word]:
        spelt, start = self._spelt([word.text for word in words]), words[0].start - slack
        alignment = self._aligned(spelt, start, words[-1].end + slack)
        # The model has no letters for other alphabets.
        if not alignment or 2 * spelt.count([]) > len(spelt) or alignment.cost > UNHEARD_COST * sum(map(len, spelt)):
            return list(words)
        spans = iter((self.start + (self._frame(start) + np.array(alignment.frames)) * FRAME_SECONDS).tolist())
        timed, end = [], words[0].start
        for word, letters in zip(words, spelt, strict=True):
            start, end = next(spans) if letters else (end, end)
            timed.append(Word(start, end, word.text))
        return timed

    def _widened(self, words: list[Word]) -> list[Word]:
        """Words that run together meet where it is quietest."""
        starts = [max(0.0, word.start - EARLY_SECONDS) for word in words]
        ends = [word.end + LATE_SECONDS for word in words]
        for at, (word, following) in enumerate(pairwise(words)):
            if ends[at] > starts[at + 1]:
                meeting = self._quietest(min(word.end, following.start), following.start)
                ends[at] = starts[at + 1] = max(meeting, starts[at])
        return [
            Word(round(start, 3), round(max(start, end), 3), word.text)
            for start, end, word in zip(starts, ends, words, strict=True)
        ]

    def _quietest(self, start: float, end: float) -> float:
        power = self._power[self._frame(start) : self._frame(end)]
        return start + (float(np.argmin(power)) + 0.5) * FRAME_SECONDS if len(power) else start
