"""Having a plot written for the footage."""

import secrets

from plotreel.errors import within
from plotreel.rpc.stubs import Stubs, last
from plotreel.runtime import tasks
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.v1.orchestrator_pb2 import DRAWN_ALL, MakeRequest
from plotreel.v1.plotgen_pb2 import Brief, Plot, WritePlotsRequest
from plotreel.v1.retrieval_pb2 import CompareRequest, DescribeRequest, DescribeResponse
from plotreel.v1.timeline_pb2 import Timeline

from ..cut.choice import choose
from ..cut.footage import Footage
from ..cut.takes import Slot, Usage
from .loop import in_context

DRAFTS = 1
# Drafts are compared on a quicker search than the one that picks the film's clips.
DRAFT_CANDIDATES, DRAFT_RERANK = 4, 1
GENRE_WEIGHT = 3.0
# For a film of a given length.
SECONDS_A_SENTENCE, SECONDS_OF_TITLES, MOST_SENTENCES = 4.5, 6, 40


def brief_of(request: MakeRequest) -> Brief:
    """With what the rest of the request implies."""
    brief = Brief(preset=request.preset)
    brief.MergeFrom(request.brief)
    if request.settings.length_seconds and not brief.sentences:
        fitting = int((request.settings.length_seconds - SECONDS_OF_TITLES) / SECONDS_A_SENTENCE)
        brief.sentences = min(max(fitting, 1), MOST_SENTENCES)
    return brief


def write_plot(request: MakeRequest, peers: Stubs) -> Plot:
    """Tells the writer what the library holds, and keeps the draft that the library covers best."""
    footage, brief = Footage.for_request(peers, request), brief_of(request)
    within("The number of sentences", brief.sentences or 1, 1, MOST_SENTENCES)
    drafts = request.matching.drafts if request.matching.HasField("drafts") else DRAFTS
    if request.drawn == DRAWN_ALL:
        drafts = 0
    else:
        # This fails now, before a plot is written, if there is nothing to cut from.
        footage.search([])
    if not brief.HasField("seed"):
        brief.seed = secrets.randbits(32)
    gathered = _gather(brief, footage) if drafts and not brief.material else DescribeResponse()
    brief.material.extend(gathered.material)
    brief.journey |= gathered.journey
    plots = last(peers.plotgen.WritePlots(WritePlotsRequest(brief=brief, count=max(drafts, 1)))).plots
    tasks.report("Choosing the plot that the footage covers best")
    best = plots[0] if len(plots) == 1 else max(plots, key=lambda plot: _merit(plot, footage))
    best.shots.extend(gathered.shots)
    best.material.extend(brief.material)
    return best


def _gather(brief: Brief, footage: Footage) -> DescribeResponse:
    tasks.report("Gathering footage for the story")
    scope = footage.scope
    request = DescribeRequest(
        library=scope.library,
        folder_uri=scope.folder_uri,
        online_only=scope.online_only,
        genre=brief.genre,
        seed=brief.seed,
        subjects=filter(str.strip, [*brief.characters, *brief.events]),
    )
    return footage.peers.retrieval.Describe(request)


def _merit(plot: Plot, footage: Footage) -> float:
    """Mostly coverage. A draft gets no credit for following the footage out of its genre."""
    compared = CompareRequest(
        firsts=[f"A {plot.genre} story"], seconds=[" ".join(plot.sentences)], library=footage.scope.library
    )
    in_genre = footage.peers.retrieval.Compare(compared).comparisons[0].similarity
    return _coverage(plot, footage) + GENRE_WEIGHT * in_genre


def _coverage(plot: Plot, footage: Footage) -> float:
    queries = [in_context(text, plot.sentences[:at]) for at, text in enumerate(plot.sentences)]
    slots = list(map(Slot, footage.search(queries, DRAFT_CANDIDATES, DRAFT_RERANK)))
    clips = [takes[0].clip for takes in choose(slots, Usage(Timeline())) if takes]
    # A shot counts once, or a plot that says one thing over and over would win.
    scores = {(clip.path, clip.shot_end_seconds or clip.end_seconds): clip.score for clip in clips}
    fitting = [score for score in scores.values() if score >= WEAK_BELOW]
    return (sum(scores.values()) + len(fitting)) / len(slots)
