"""Choosing the clips of a whole film together, so that none is used twice."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from plotreel import tasks
from plotreel.fit import WEAK_BELOW
from plotreel.timeline import overlap
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene

from .loop import Line

ALTERNATIVES = 5
# Of 256. Unrelated content differs in about a hundred.
NEAR_DUPLICATE_BITS = 28
# What a clip loses for looking like one in the film already, and for sharing a source with one.
LOOKALIKE_COST, SAME_SOURCE_COST = 0.5, 0.03
# The most that it loses for being a shot too brief for an ordinary line.
BRIEF_COST, LINE_SECONDS = 0.25, 4.0


class Take(NamedTuple):
    clip: Clip
    fingerprint: int
    path: str

    def briefness(self) -> float:
        """From 0, for a shot that could hold a whole line, to 1. Speech over a blank picture is worse still."""
        seconds = self.clip.shot_end_seconds - self.clip.shot_start_seconds
        return max(0, 1 - seconds / LINE_SECONDS) if seconds else 4 * (self.clip.matched_by == "speech")

    def overlaps(self, other: Take) -> bool:
        return overlap(self.clip, other.clip)

    def cost_beside(self, used: Take) -> float:
        alike = (self.fingerprint ^ used.fingerprint).bit_count() <= NEAR_DUPLICATE_BITS
        if self.path != used.path:
            return LOOKALIKE_COST * alike
        if self.overlaps(used):
            return math.inf
        return (
            LOOKALIKE_COST
            if alike or self.clip.shot_end_seconds == used.clip.shot_end_seconds > 0
            else SAME_SOURCE_COST
        )


def takes_of(ranking: Ranking) -> list[Take]:
    return [
        Take(clip, int.from_bytes(bits), clip.path)
        for clip, bits in zip(ranking.results, ranking.fingerprints, strict=True)
    ]


def leave_out(ranking: Ranking, used: Sequence[Clip]) -> None:
    for at, clip in reversed(list(enumerate(ranking.results))):
        if any(overlap(clip, other) for other in used):
            del ranking.results[at], ranking.fingerprints[at]


def choose(rankings: Sequence[Ranking], floor: float) -> list[Take | None]:
    """A take for each sentence that has an unused one scoring at least `floor`.

    The sentence that would lose most by missing its first choice picks first.
    """
    takes = [[take for take in takes_of(ranking) if take.clip.score >= floor] for ranking in rankings]
    costs: list[dict[int, float]] = [dict.fromkeys(range(len(options)), 0.0) for options in takes]
    chosen: list[Take | None] = [None] * len(takes)

    def worth(line: int, option: int) -> float:
        score = takes[line][option].clip.score
        # Anything that fits, even a lookalike, is better than anything that does not.
        return score - costs[line][option] + (score >= WEAK_BELOW) - BRIEF_COST * takes[line][option].briefness()

    def regret(line: int) -> tuple[float, float]:
        first, second, *_ = [*sorted((worth(line, option) for option in costs[line]), reverse=True), 0.0]
        return (first - second if first >= 1 else 0.0), first

    # Many sentences share a candidate, so each distinct one is compared with a pick only once.
    wanted_by: dict[tuple[str, float, float], list[tuple[int, int]]] = defaultdict(list)
    for line, options in enumerate(takes):
        for option, (clip, *_) in enumerate(options):
            wanted_by[clip.path, clip.start_seconds, clip.end_seconds].append((line, option))
    rivals = [(takes[places[0][0]][places[0][1]], places) for places in wanted_by.values()]
    regrets = {line: regret(line) for line, options in enumerate(costs) if options}
    while regrets:
        tasks.check()
        line = max(regrets, key=regrets.__getitem__)
        chosen[line] = take = takes[line][max(costs[line], key=lambda option: worth(line, option))]
        costs[line], touched = {}, {line}
        for rival, places in rivals:
            if cost := rival.cost_beside(take):
                for other, option in places:
                    if option in costs[other] and cost > costs[other][option]:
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


def scenes_for(lines: Sequence[Line], chosen: Sequence[Take | None]) -> list[Scene]:
    used: dict[str, list[Take]] = {}
    for taken in filter(None, chosen):
        used.setdefault(taken.clip.path, []).append(taken)
    scenes = []
    for line, take in zip(lines, chosen, strict=True):
        free = [o.clip for o in takes_of(line.ranking) if not any(map(o.overlaps, used.get(o.clip.path, [])))]
        scenes.append(
            Scene(
                script_text=line.script_text,
                text=line.text,
                clip=take.clip if take else None,
                weak=take is None or take.clip.score < WEAK_BELOW,
                alternatives=free[:ALTERNATIVES],
                iterations=line.iterations,
                stop_reason=line.stop_reason,
            )
        )
    return scenes
