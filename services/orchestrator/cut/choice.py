"""Choosing shots. Every shot that plotreel puts in a film is chosen here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plotreel.errors import BadInput, Refused
from plotreel.runtime import tasks
from plotreel.timeline.clips import overlap, played_clips, set_alternatives, set_clips, span_of
from plotreel.timeline.relink import has_changed
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.timeline.sources import is_offline, media_of
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene, Span, Timeline

ALTERNATIVES = 5
# Of 256. Unrelated content differs in about a hundred.
NEAR_DUPLICATE_BITS = 28
# What a clip loses for looking like one in the film already, and for sharing a source with one.
LOOKALIKE_COST, SAME_SOURCE_COST = 0.5, 0.03
# The most that it loses for being a shot too brief for an ordinary line.
BRIEF_COST, LINE_SECONDS = 0.25, 4.0
# For speech over a blank picture.
NO_PICTURE_COST = 1.0


class Usage:
    """The spans that are not to be chosen: those in the film, and those that the user turned down."""

    def __init__(self, timeline: Timeline, bans: Iterable[Span] = ()) -> None:
        self._spans: dict[str, list[Clip | Span]] = defaultdict(list)
        for clip in played_clips(timeline):
            self.add(clip)
        rejected = [span_of(clip) for scene in timeline.scenes for clip in scene.alternatives if clip.rejected]
        for span in (*bans, *rejected):
            self.add(span)

    def add(self, clip: Clip | Span) -> None:
        self._spans[clip.path].append(clip)

    def of(self, path: str) -> list[Clip | Span]:
        return self._spans.get(path, [])

    def is_free(self, clip: Clip) -> bool:
        return not any(overlap(clip, used) for used in self.of(clip.path))


class Take(NamedTuple):
    clip: Clip
    fingerprint: int

    def worth(self) -> float:
        """Anything that fits, even a lookalike, is better than anything that does not."""
        fits = 1 if self.clip.score >= WEAK_BELOW else 0
        return self.clip.score + fits - self._cost_of_length()

    def _cost_of_length(self) -> float:
        shot_seconds = self.clip.shot_end_seconds - self.clip.shot_start_seconds
        if not shot_seconds:
            return NO_PICTURE_COST if self.clip.matched_by == "speech" else 0
        return BRIEF_COST * max(0, 1 - shot_seconds / LINE_SECONDS)

    def cost_beside(self, used: Take) -> float:
        alike = (self.fingerprint ^ used.fingerprint).bit_count() <= NEAR_DUPLICATE_BITS
        if self.clip.path != used.clip.path:
            return LOOKALIKE_COST if alike else 0
        if overlap(self.clip, used.clip):
            return math.inf
        same_shot = self.clip.shot_end_seconds == used.clip.shot_end_seconds > 0
        return LOOKALIKE_COST if alike or same_shot else SAME_SOURCE_COST


def _takes_of(ranking: Ranking, usage: Usage) -> list[Take]:
    pairs = zip(ranking.results, ranking.fingerprints, strict=True)
    return [Take(clip, int.from_bytes(bits)) for clip, bits in pairs if usage.is_free(clip)]


def choose(rankings: Sequence[Ranking], usage: Usage, floor: float) -> list[Clip | None]:
    """A clip for each ranking that has an unused one scoring at least `floor`.

    The line that would lose most by missing its first choice picks first.
    """
    takes = [[take for take in _takes_of(ranking, usage) if take.clip.score >= floor] for ranking in rankings]
    worths = [[take.worth() for take in options] for options in takes]
    # For each line, its options that are still open, and what the picks so far have made each cost.
    costs: list[dict[int, float]] = [dict.fromkeys(range(len(options)), 0.0) for options in takes]
    chosen: list[Clip | None] = [None] * len(takes)

    def regret(line: int) -> tuple[float, float]:
        values = sorted((worths[line][option] - cost for option, cost in costs[line].items()), reverse=True)
        first, second, *_ = [*values, 0.0]
        return (first - second if first >= 1 else 0.0), first

    # Many lines share a candidate, so each distinct one is compared with a pick only once.
    wanted_by: dict[tuple[str, float, float], list[tuple[int, int]]] = defaultdict(list)
    for line, options in enumerate(takes):
        for option, (clip, _) in enumerate(options):
            wanted_by[clip.path, clip.start_seconds, clip.end_seconds].append((line, option))
    rivals = [(takes[places[0][0]][places[0][1]], places) for places in wanted_by.values()]
    regrets = {line: regret(line) for line, options in enumerate(costs) if options}
    while regrets:
        tasks.check()
        line = max(regrets, key=regrets.__getitem__)
        take = takes[line][max(costs[line], key=lambda option: worths[line][option] - costs[line][option])]
        chosen[line], costs[line], touched = take.clip, {}, {line}
        for rival, places in rivals:
            cost = rival.cost_beside(take)
            for other, option in places if cost else []:
                if cost > costs[other].get(option, math.inf):
                    costs[other][option] = cost
                    touched.add(other)
                    if cost == math.inf:
                        del costs[other][option]
        for other in touched:
            if costs[other]:
                regrets[other] = regret(other)
            else:
                del regrets[other]
    return chosen


def give_shots(
    scenes: Sequence[Scene], rankings: Sequence[Ranking], chosen: Sequence[Clip | None], usage: Usage
) -> None:
    """Puts the chosen clips in their scenes, with the best of the rest as alternatives."""
    for used in filter(None, chosen):
        usage.add(used)
    for scene, ranking, clip in zip(scenes, rankings, chosen, strict=True):
        set_clips(scene, [clip] if clip else [])
        scene.weak, scene.card_seconds = clip is None or clip.score < WEAK_BELOW, 0
        spare = [take.clip for take in _takes_of(ranking, usage)][:ALTERNATIVES]
        set_alternatives(scene, spare + [old for old in scene.alternatives if old.rejected])


def spare_shots(scene: Scene, usage: Usage, floor: float) -> list[Clip]:
    """The scene's alternatives that could go in the film now, best first."""
    return [clip for clip in scene.alternatives if clip.score >= floor and usage.is_free(clip) and _is_at_hand(clip)]


def _is_at_hand(clip: Clip) -> bool:
    if is_offline(clip) or has_changed(clip):
        return False
    try:
        media_of(clip)
    except BadInput, Refused:
        return False
    return True
