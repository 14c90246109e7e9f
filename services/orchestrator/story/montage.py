"""A film with no story but time: a line with no words for each few bars, and the shots to choose from for each."""

import re
from itertools import pairwise

from plotreel.errors import BadInput, Refused, within
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.titles import CARD_SECONDS
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.render_pb2 import FindBeatsResponse
from plotreel.v1.retrieval_pb2 import FindHighlightsRequest, Ranking
from plotreel.v1.timeline_pb2 import Montage, Timeline

from ..script.lines import Line
from ..script.reading import MAX_SENTENCES, Script
from ..soundtrack.music import beats_in, by_mood, tracks_in
from ..soundtrack.phrasing import cuts_for, thinned

SECONDS_WITHOUT_MUSIC, SHORTEST_SECONDS, LONGEST_SECONDS = 60, 5, 1800
LONGEST_HOLD_SECONDS = 8.0
_DATE = re.compile(r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01])(?:T\d\d:\d\d(?::\d\d)?)?)?)?")


def check_dates(montage: Montage) -> None:
    first, last = montage.from_date, montage.to_date
    for date in filter(None, (first, last)):
        if not _DATE.fullmatch(date):
            raise BadInput(f"Write a date as 2026-04-30, 2026-04 or 2026, not {date[:40]!r}.", "SETTING")
    if last and first[: len(last)] > last:
        raise BadInput(f"The dates run backwards, from {first} to {last}.", "SETTING")


def plan_montage(request: MakeRequest, peers: Stubs) -> tuple[Script, list[Ranking]]:
    cuts = _cuts(request, peers)[:MAX_SENTENCES]
    tasks.report("Looking for the best shots")
    asked = FindHighlightsRequest(library=request.library, folder_uri=request.footage_uri, montage=request.montage)
    asked.count, asked.seconds = len(cuts), cuts[-1] / len(cuts)
    rankings = list(peers.retrieval.FindHighlights(asked).rankings)
    if not rankings:
        dated = " from those dates" if request.montage.ByteSize() else ""
        raise Refused(f"The library has no sharp, steady pictures{dated}.", "NO_FOOTAGE")
    kept = thinned(cuts, len(rankings), LONGEST_HOLD_SECONDS)
    if kept[-1] < cuts[-1]:
        tasks.notify(f"Only {len(rankings)} shots are usable and unlike each other, so the montage ends early.")
    lengths = [round(end - start, 4) for start, end in pairwise([0, *kept])]
    lines = [Line(written=f"[Shot {number}]", beat_seconds=length) for number, length in enumerate(lengths, 1)]
    return Script("", lines), rankings


def _cuts(request: MakeRequest, peers: Stubs) -> list[float]:
    """The music plays on under the credits."""
    look = request.settings
    if tracks := tracks_in(look.music):
        look.music = str(by_mood(tracks, Timeline(title=request.title, library=request.library), peers))
    music = beats_in(look.music, peers) if look.music else FindBeatsResponse(seconds=LONGEST_SECONDS)
    seconds = look.length_seconds or (min(music.seconds, LONGEST_SECONDS) if look.music else SECONDS_WITHOUT_MUSIC)
    within("A montage's length in seconds", seconds, SHORTEST_SECONDS, LONGEST_SECONDS)
    if seconds > music.seconds + 1:
        tasks.notify(f"The music lasts {music.seconds:.0f} s, and the montage ends with it.")
    credits = CARD_SECONDS if look.titles or not look.HasField("titles") else 0
    latest = max(music.seconds - credits, SHORTEST_SECONDS - CARD_SECONDS)
    return cuts_for(music.beats, min(seconds - credits, latest), latest)
