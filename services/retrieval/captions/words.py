"""From cues as they are displayed to words as they are spoken: each once, in order, with its time."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from plotreel.text.sentences import is_ended

from .formats import STAMP, Cue


class Word(NamedTuple):
    start: float
    end: float
    text: str


# YouTube's rolling captions repeat a finished line in a cue of 10 ms.
ECHO_SECONDS = 0.05
PAUSE_SECONDS = 0.5
# More than a screen holds.
MOST_LINES = 32
# A cue often stays up through a pause. Speech is taken to be no slower than this.
SLOWEST_SECONDS_A_LETTER = 0.2

_STAMPS = re.compile(f"{STAMP}[^{STAMP}]*{STAMP}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\ufeff]")
# A speaker's label is one or two words before a colon.
_SPEAKER = re.compile(
    r"(?:^|(?<=\s))>>+\s*(?:[A-Z][\w.'’-]*(?: [A-Z][\w'’-]*)?:\s)?|^[-–—]\s*(?!\d)|^[A-Z][A-Z.'’-]+(?: [A-Z'’-]+)?:\s"
)
_SOUND = re.compile(r"\[[^\[\]]{0,80}\]|^\([^()]{0,80}\)|\([^()]{0,80}\)$|\([A-Z ]+\)|[♪♫♬]")


def spoken_words(cues: list[Cue], duration: float = math.inf) -> list[Word]:
    """`duration` is the video's: what the captions say after it is dropped."""
    shown = []
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = [line for raw in cue.lines if plain(line := " ".join(_INVISIBLE.sub("", raw).split()))]
        if 0 <= cue.start < duration and math.isfinite(cue.end):
            shown.append(Cue(cue.start, max(cue.start, cue.end), lines))
    said = []
    for cue in _without_build_ups(_without_redraws(_without_rolling(shown))):
        speech = (_SOUND.sub(" ", _SPEAKER.sub(" ", line).strip()) for line in cue.lines)
        said.append(Cue(cue.start, cue.end, [_SOUND.sub(" ", " ".join(speech))]))
    words: list[Word] = []
    for cue, following in zip(said, [cue.start for cue in said[1:]] + [math.inf], strict=False):
        # Cues that overlap were on screen together, but spoken in turn.
        end = min(cue.end, following if following > cue.start else cue.end, duration)
        start = max(cue.start, words[-1].end) if words else cue.start
        words += _timed(cue.lines[0], start, max(start, end))
    return words


def plain(line: str) -> str:
    return " ".join((_STAMPS.sub("", line) if STAMP in line else line).split())


def _without_rolling(cues: list[Cue]) -> list[Cue]:
    """Drops the lines that a cue carries over from the one before, if the file scrolls like that."""
    carried = [0] + [_carried(before, cue) for before, cue in pairwise(cues)]
    tall = [count for cue, count in zip(cues, carried, strict=False) if len(cue.lines) > 1]
    rolls = 2 * sum(map(bool, tall)) > len(tall)
    # Broadcast captions show old lines alone while they scroll. In other files, such a cue is a repetition.
    scrolls = rolls and any(_only_scrolls(*pair) for pair in pairwise(cues))
    fresh: list[Cue] = []
    for cue, count in zip(cues, carried, strict=False):
        timed_before = bool(fresh) and STAMP in fresh[-1].lines[-1] and STAMP not in "".join(cue.lines)
        is_old = count == len(cue.lines)
        if is_old and (cue.end - cue.start < ECHO_SECONDS or (count == 1 and timed_before)):
            continue
        if is_old and scrolls and fresh:
            fresh[-1].end = max(fresh[-1].end, cue.end) if cue.start - fresh[-1].end < PAUSE_SECONDS else fresh[-1].end
        elif lines := cue.lines[min(count, len(cue.lines) - 1) if rolls else 0 :]:
            fresh.append(Cue(cue.start, cue.end, lines))
    return fresh


def _only_scrolls(before: Cue, cue: Cue) -> bool:
    is_shown = cue.end - cue.start >= ECHO_SECONDS and STAMP not in "".join(before.lines + cue.lines)
    is_unchanged = len(cue.lines) == len(before.lines) and len(set(cue.lines)) > 1
    return (
        is_shown
        and 0 < _carried(before, cue) == len(cue.lines)
        and (len(cue.lines) < len(before.lines) or is_unchanged)
    )


def _carried(before: Cue, cue: Cue) -> int:
    """After a pause, a line stays up only above a new one."""
    old, new = [plain(line) for line in before.lines[-MOST_LINES:]], [plain(line) for line in cue.lines[:MOST_LINES]]
    most = len(new) - (cue.start - before.end > PAUSE_SECONDS)
    return next((count for count in range(most, 0, -1) if old[-count:] == new[:count]), 0)


def _without_redraws(cues: list[Cue]) -> list[Cue]:
    """Styled captions draw one text many times: in layers, and frame by frame as it fades."""
    kept: list[Cue] = []
    latest: dict[str, tuple[Cue, Cue]] = {}
    for cue in cues:
        text = " ".join(map(plain, cue.lines))
        first, last = latest.get(text, (cue, cue))
        brief = min(cue.end - cue.start, last.end - last.start) < 0.2
        if (
            first is not cue
            and STAMP not in cue.lines[0]
            and (cue.start == last.start or (brief and cue.start <= first.end + ECHO_SECONDS))
        ):
            first.end = max(first.end, cue.end)
        else:
            first = Cue(cue.start, cue.end, cue.lines)
            kept.append(first)
        latest[text] = first, cue
    return kept


def _without_build_ups(cues: list[Cue]) -> list[Cue]:
    """Paint-on captions show a line again each time that it grows."""
    kept: list[Cue] = []
    for before, cue in pairwise([Cue(0, -1, []), *cues]):
        old, new = " ".join(before.lines), " ".join(cue.lines)
        unfinished = before.end - before.start < 1 and not is_ended(old) and STAMP not in new
        if unfinished and abs(cue.start - before.end) < ECHO_SECONDS and new != old and new.startswith(old):
            kept[-1] = Cue(kept[-1].start, cue.end, cue.lines)
        else:
            kept.append(cue)
    return kept


def _timed(line: str, start: float, end: float) -> list[Word]:
    """Words take the times stamped on them, and share out the rest by their length."""
    parts = line.split(STAMP)
    times, texts = [start], [parts[0]]
    for stamp, text in zip(parts[1::2], parts[2::2], strict=False):
        # A stamp inside a word times a syllable.
        if text[:1].isspace() or texts[-1][-1:].isspace():
            times.append(min(max(float(stamp), times[-1]), end))
            texts.append(text)
        else:
            texts[-1] += text
    words = []
    for (at, until), text in zip(pairwise([*times, end]), texts, strict=True):
        tokens = re.sub("([。！？])", r"\1 ", text).split()
        letters = sum(map(len, tokens)) + len(tokens)
        pace = min((until - at) / max(letters, 1), SLOWEST_SECONDS_A_LETTER * (1 if text.isascii() else 2))
        for token in tokens:
            stop = min(at + pace * (len(token) + 1), until)
            words.append(Word(at, stop, token))
            at = stop
    return words
