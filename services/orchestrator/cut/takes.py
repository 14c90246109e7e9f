"""Slots that need a shot, the takes that could fill them, and the spans that are not to be had."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from plotreel.errors import BadInput, Refused
from plotreel.timeline.clips import overlap, played_clips, span_of
from plotreel.timeline.relink import has_changed
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.timeline.sources import is_offline, media_of
from plotreel.v1.retrieval_pb2 import Look, Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene, Span, Timeline

# Scores are rounded to this, and may be 0 or 1.
LEAST_CHANCE = 1e-4
USUAL_SHOT_SECONDS = 4.0
# A few words score lower than a sentence does for the same picture.
CLAUSE_FITS = 0.35


class Take(NamedTuple):
    clip: Clip
    fingerprint: bytes
    look: Look

    @property
    def fits(self) -> bool:
        return self.clip.score >= WEAK_BELOW

    @property
    def log_odds(self) -> float:
        return math.log(max(self.clip.score, LEAST_CHANCE) / max(1 - self.clip.score, LEAST_CHANCE))


class Placed(NamedTuple):
    """A take that is in the film."""

    scene: int
    take: Take


def takes_of(ranking: Ranking) -> list[Take]:
    found = zip_longest(ranking.results, ranking.fingerprints, ranking.looks)
    return [Take(clip, fingerprint, look or Look()) for clip, fingerprint, look in found]


def without(ranking: Ranking, shots: Sequence[Clip]) -> Ranking:
    """Less any part of those shots, unless that leaves nothing."""

    def is_of(clip: Clip, shot: Clip) -> bool:
        ends_with_it = clip.shot_end_seconds != 0 and clip.shot_end_seconds == shot.shot_end_seconds
        return overlap(clip, shot) or (clip.path == shot.path and ends_with_it)

    rest = _kept(ranking, lambda clip: not any(is_of(clip, shot) for shot in shots))
    return rest if rest.results else ranking


def without_source(ranking: Ranking, path: str) -> Ranking:
    return _kept(ranking, lambda clip: clip.path != path)


def _kept(ranking: Ranking, keeps: Callable[[Clip], bool]) -> Ranking:
    rest = Ranking.FromString(ranking.SerializeToString())
    for at in reversed(range(len(rest.results))):
        if not keeps(rest.results[at]):
            del rest.results[at], rest.fingerprints[at], rest.looks[at : at + 1]
    return rest


@dataclass
class Slot:
    """A stretch of the soundtrack that one shot covers."""

    # What was found for the words that it should show.
    ranking: Ranking
    # Its scene's place in the film, and when it starts in that scene.
    scene: int = 0
    start: float = 0
    seconds: float = USUAL_SHOT_SECONDS
    # The scene can do without it, so it is filled only by a shot that fits and has the film's look.
    optional: bool = False
    # Shots that other slots need more.
    spared: Sequence[Clip] = ()

    def accepts(self, take: Take) -> bool:
        is_spared = any(overlap(take.clip, clip) for clip in self.spared)
        return not is_spared and (take.clip.score >= CLAUSE_FITS or not self.optional)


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


def spare_shots(scene: Scene, usage: Usage, floor: float) -> list[Clip]:
    """The scene's alternatives that could go in the film now, best first."""
    return [clip for clip in scene.alternatives if clip.score >= floor and usage.is_free(clip) and is_at_hand(clip)]


def is_at_hand(clip: Clip) -> bool:
    if is_offline(clip) or has_changed(clip):
        return False
    try:
        media_of(clip)
    except BadInput, Refused:
        return False
    return True
