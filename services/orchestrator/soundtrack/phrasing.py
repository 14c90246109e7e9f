"""Where a montage cuts: on the music's bars, up to the end of a phrase."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from plotreel.v1.render_pb2 import MusicBeat

# A shot lasts as many bars as fit in this time. Before the first cut there is at least that.
LONGEST_SHOT_SECONDS, SHORTEST_SHOT_SECONDS = 3.6, 1.4
# With no beat to follow.
PLAIN_SHOT_SECONDS = 3.0
# A phrase may end this share of the length away from it.
LEEWAY = 0.1


def cuts_for(beats: Sequence[MusicBeat], seconds: float, latest: float) -> list[float]:
    """The end of each shot. The last is near `seconds`, and no later than `latest`."""
    end = _phrase_end(beats, seconds, latest)
    if end is None:
        count = max(1, round(seconds / PLAIN_SHOT_SECONDS))
        return [seconds * (at + 1) / count for at in range(count)]
    period = median(after.seconds - before.seconds for before, after in pairwise(beats))
    step = max(count for count in (2, 4, 8, 16) if count == 2 or count * period <= LONGEST_SHOT_SECONDS)
    cuts = [beats[at].seconds for at in range(end % step, end + 1, step)]
    if beats[0].seconds > LONGEST_SHOT_SECONDS:
        # The music has an opening with no beat.
        cuts = cuts_for([], cuts[0], cuts[0])[:-1] + cuts
    return [cut for cut in cuts[:-1] if cut >= SHORTEST_SHOT_SECONDS] + cuts[-1:]


def _phrase_end(beats: Sequence[MusicBeat], seconds: float, latest: float) -> int | None:
    """The place of the bar, near that time, at which the music changes most."""
    bars = [at for at, beat in enumerate(beats) if beat.starts_bar and SHORTEST_SHOT_SECONDS <= beat.seconds <= latest]
    near = [at for at in bars if abs(beats[at].seconds - seconds) <= LEEWAY * seconds]
    if near:
        return max(near, key=lambda at: beats[at].change)
    return min(bars, key=lambda at: abs(beats[at].seconds - seconds), default=None)


def thinned(cuts: Sequence[float], count: int, longest: float) -> list[float]:
    """For only so many shots. If each would have to last longer than `longest`, the film ends early."""
    if count >= len(cuts):
        return list(cuts)
    reach = min(len(cuts), count * max(1, int(longest * len(cuts) / cuts[-1])))
    return [cuts[reach * (at + 1) // count - 1] for at in range(count)]
