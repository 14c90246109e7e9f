"""The shots of a montage: the best of each day and event, with none that is flawed or like another."""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby, islice, pairwise

import numpy as np

from plotreel.errors import BadInput
from plotreel.media.probing import probe
from plotreel.runtime import tasks
from plotreel.storage.places import place
from plotreel.v1.retrieval_pb2 import FindHighlightsRequest, Ranking

from ..library import Library, Source, source_of
from ..search.hits import Hit
from ..search.picture_model import STEEPNESS, picture_model
from ..store.base import Where
from .flaws import is_flawed

STRIKING = ["a beautiful, striking photograph", "a spectacular view", "a memorable moment"]
DULL = ["a dull, accidental snapshot", "a screenshot", "a diagram", "a dark, blurry picture"]
# In log odds, for lettering, and for a drawing among photographs or the reverse.
LETTERING_COST, MIXED_STYLE_COST = 4.0, 4.0
# Pictures are near-duplicates from this cosine.
SAME_VIEW = 0.87
# A new event starts after so long with no shot.
EVENT_GAP_SECONDS = 3600
# Of a large library, so many shots are considered for each that is wanted.
CONSIDERED = 100
ALTERNATIVES = 3
# The Cut is told these in place of each shot's merit, which holds only within its event.
BEST_LOG_ODDS, OTHER_LOG_ODDS = 4.0, 0.5


def highlights(library: Library, request: FindHighlightsRequest) -> list[Ranking]:
    shots = _shots(library, request)
    if not shots:
        return []
    stretches = [sorted(own, key=lambda hit: -hit.log_odds) for own in _stretches(shots, request.count)]
    picker = _Picker()
    picks = tasks.parallel(_first_unflawed, stretches)
    waiting = [iter(own[pick:]) for own, pick in zip(stretches, picks, strict=True)]
    picker.unflawed |= {own[pick].point.id for own, pick in zip(stretches, picks, strict=True) if pick < len(own)}
    # A stretch that has nothing usable leaves its place to the others.
    while waiting and len(picker.picked) < request.count:
        tasks.check()
        waiting = [rest for rest in waiting if len(picker.picked) < request.count and picker.pick_from(rest)]
    stretch_of = {hit.point.id: own for own in stretches for hit in own}
    return [
        _ranking(library, hit, picker.unlike(stretch_of[hit.point.id])) for hit in sorted(picker.picked, key=_moment)
    ]


def _moment(hit: Hit) -> tuple[bool, str, str, float]:
    """What has no date comes last, by its name."""
    return not hit.source.date, hit.source.date, hit.source.path, hit.start


def _is_between(date: str, first: str, last: str) -> bool:
    """Those two may be cut short, as to a day or a month."""
    return not (first or last) or bool(date and first <= date and date[: len(last)] <= last)


def _shots(library: Library, request: FindHighlightsRequest) -> list[Hit]:
    """In order of time, with their merits."""
    dates = request.montage.from_date, request.montage.to_date
    scope = library.sources(where=library.scope(request.folder_uri, online_only=True))
    sources: dict[int, Source] = {source.source: source for source in scope if _is_between(source.date, *dates)}
    hits = []
    for point in library.store.scroll(library.shots, Where(list(sources))) if library.has_shots else []:
        told, source = point.payload, sources[source_of(point.id)]
        hit = Hit(source, point, told["start"], told["end"], 0, "picture", shot=(told["shot_start"], told["shot_end"]))
        if hit.avoid(library.banned_spans(source.path, source.digest)):
            hits.append(hit)
    lasting = [hit for hit in hits if not 0 < hit.shot[1] - hit.shot[0] < request.seconds]
    hits = sorted(lasting or hits, key=_moment)
    hits = hits[:: len(hits) // (CONSIDERED * request.count) + 1]
    points = {point.id: point for point in library.store.get(library.shots, [hit.point.id for hit in hits])}
    for hit in hits:
        hit.point = points[hit.point.id]
    if hits:
        _weigh(library, hits)
    return hits


def _weigh(library: Library, hits: Sequence[Hit]) -> None:
    model, pictures = picture_model(library.picture_model), np.array([hit.point.vector for hit in hits])
    appeal = STEEPNESS * pictures @ (model.vectors(STRIKING).mean(0) - model.vectors(DULL).mean(0))
    drawn, lettered = (np.array([model.chance_of(kind, p) for p in pictures]) for kind in ("drawn", "lettered"))
    mixed = 1 - drawn if drawn.mean() > 0.5 else drawn
    for hit, merit in zip(hits, appeal - LETTERING_COST * lettered - MIXED_STYLE_COST * mixed, strict=True):
        hit.log_odds = float(merit)


def _shares(groups: Sequence[Sequence[Hit]], count: int) -> list[int]:
    """Each has one before any has two, and then more by the root of its size, so that no busy day takes them all."""
    claims = [
        (bool(had), -math.sqrt(len(group)) / (had + 1), at)
        for at, group in enumerate(groups)
        for had in range(min(len(group), count))
    ]
    won = [at for *_, at in heapq.nsmallest(count, claims)]
    return [won.count(at) for at in range(len(groups))]


def _events(day: Sequence[Hit]) -> list[list[Hit]]:
    events = [[day[0]]]
    for before, hit in pairwise(day):
        dates = [datetime.fromisoformat(shot.source.date) for shot in (before, hit) if shot.source.date]
        if len(dates) == 2:
            is_new = (dates[1] - dates[0]).total_seconds() > EVENT_GAP_SECONDS
        else:
            is_new = before.source != hit.source
        if is_new:
            events.append([])
        events[-1].append(hit)
    return events


def _grouped(groups: list[list[Hit]], count: int) -> list[list[Hit]]:
    """With too many for each to have a shot, neighbours are joined, so that the whole time is still covered."""
    if len(groups) <= count:
        return groups
    bounds = pairwise(len(groups) * at // count for at in range(count + 1))
    return [[hit for group in groups[first:stop] for hit in group] for first, stop in bounds]


def _stretches(shots: Sequence[Hit], count: int) -> Iterator[list[Hit]]:
    """One for each shot that is wanted."""
    days = _grouped([list(day) for _, day in groupby(shots, lambda hit: hit.source.date[:10])], count)
    for day, of_day in zip(days, _shares(days, count), strict=True):
        events = _grouped(_events(day), of_day)
        for event, of_event in zip(events, _shares(events, of_day), strict=True):
            yield from _grouped([[hit] for hit in event], of_event)


def _is_unflawed(hit: Hit) -> bool:
    with suppress(BadInput):
        return not is_flawed(probe(place(hit.source.path)), hit.start, hit.end)
    return False


def _first_unflawed(hits: Sequence[Hit]) -> int:
    return next((at for at, hit in enumerate(hits) if _is_unflawed(hit)), len(hits))


class _Picker:
    def __init__(self) -> None:
        self.picked: list[Hit] = []
        self.unflawed: set[int] = set()

    def _is_new(self, hit: Hit) -> bool:
        assert hit.point.vector is not None
        return all(
            (other.source, other.shot) != (hit.source, hit.shot) and hit.point.vector @ other.point.vector < SAME_VIEW
            for other in self.picked
            if other.point.vector is not None
        )

    def unlike(self, hits: Sequence[Hit]) -> list[Hit]:
        return list(islice(filter(self._is_new, hits), ALTERNATIVES))

    def pick_from(self, hits: Iterator[Hit]) -> bool:
        for hit in filter(self._is_new, hits):
            if hit.point.id in self.unflawed or _is_unflawed(hit):
                self.picked.append(hit)
                return True
        return False


def _ranking(library: Library, best: Hit, others: Sequence[Hit]) -> Ranking:
    ranking = Ranking()
    for hit in (best, *others):
        hit.log_odds = BEST_LOG_ODDS if hit is best else OTHER_LOG_ODDS
        ranking.results.append(hit.clip(library.name))
        ranking.fingerprints.append(hit.fingerprint())
    return ranking
