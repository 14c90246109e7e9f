"""Putting captions on their video's clock, and telling when their times cannot be right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from plotreel.errors import BadInput

from .formats import STAMP, Cue

HOUR = 3600
LONGEST_GAP_SECONDS = 10.0
# No one speaks this many words a second. It takes a few cues to tell.
FASTEST_SPEECH, FEWEST_CUES = 15, 3
SECONDS_A_WORD = 0.4


def _moved(cue: Cue, seconds: float) -> Cue:
    def line_of(line: str) -> str:
        parts = line.split(STAMP)
        parts[1::2] = [str(float(stamp) + seconds) for stamp in parts[1::2]]
        return STAMP.join(parts)

    return Cue(cue.start + seconds, cue.end + seconds, list(map(line_of, cue.lines)))


def from_zero(cues: list[Cue], duration: float, timecode: float) -> list[Cue]:
    """Captions may be counted from a whole hour, as an editor's timeline is, or from the video's own timecode."""

    def fitting(start: float) -> int:
        return sum(start <= cue.start < start + duration for cue in cues)

    hour = sorted(cue.start for cue in cues)[len(cues) // 2] // HOUR * HOUR if cues else 0
    start = max((0, timecode, HOUR, hour), key=fitting)
    # A video may be only the opening of what its captions cover.
    holds_most = 2 * fitting(start) > len(cues)
    return [_moved(cue, -start) for cue in cues] if start and holds_most else cues


def _words_in(cue: Cue) -> int:
    return len(" ".join(cue.lines).split())


def mended(cues: list[Cue], duration: float) -> list[Cue]:
    """A cue that ends before it starts gets time for its words. One outside the video goes between its neighbours."""
    cues = list(cues)
    for at in range(1, len(cues) - 1):
        before, cue, after = cues[at - 1 : at + 2]
        is_astray = not 0 <= cue.start < duration and 0 <= before.start < after.start < duration
        has_room = before.start <= before.end < after.start <= before.end + LONGEST_GAP_SECONDS
        if is_astray and has_room and STAMP not in "".join(cue.lines):
            cues[at] = Cue(before.end, after.start, cue.lines)
    return [
        cue if cue.end > cue.start else replace(cue, end=cue.start + SECONDS_A_WORD * _words_in(cue)) for cue in cues
    ]


def require_plausible_times(cues: Sequence[Cue]) -> None:
    said = list({" ".join(cue.lines): cue for cue in cues if _words_in(cue)}.values())
    if len(said) < FEWEST_CUES:
        return
    starts = Counter(cue.start for cue in said)
    seconds = max(cue.end for cue in said) - min(starts)
    # Of each cue, since the lines above its last may have rolled up from the one before.
    words = sum(len([line for line in cue.lines if line.strip()][-1].split()) for cue in said)
    if len(starts) == 1 or words > FASTEST_SPEECH * max(seconds, max(starts) - min(starts)):
        raise BadInput("its times are broken: all its lines come at once.", "BAD_CAPTIONS")
