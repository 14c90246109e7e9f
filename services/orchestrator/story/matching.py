"""Finding candidates for each line, through the convergence loop where a line may be rewritten."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from plotreel.errors import within
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.summarizer_pb2 import MergeRequest, Pair
from plotreel.v1.timeline_pb2 import Timeline

from ..cut.footage import CANDIDATES, Footage, query_in, subject_of
from .guard import Guard, accept_all
from .loop import Line, Loop

ITERATIONS, MAX_ITERATIONS = 8, 50
FEWEST_CANDIDATES, MAX_CANDIDATES = 36, 100


def check_matching(request: MakeRequest) -> None:
    within("The number of iterations", request.matching.iterations, 0, MAX_ITERATIONS)


def merge_speech(pairs: list[Pair], request: MakeRequest, peers: Stubs) -> Sequence[str]:
    tasks.report("Merging sentences with their clips")
    for pair in pairs:
        # The thesis's captions were in lower case. In capitals, BART copies them in shouting.
        pair.subtitle = pair.subtitle.lower() if pair.subtitle.isupper() else pair.subtitle
    return peers.summarizer.Merge(MergeRequest(pairs=pairs, precision=request.matching.precision)).merged


def runs_thesis_loop(request: MakeRequest) -> bool:
    """It merges every line with its best clip's speech. A plot otherwise has the loop of convergence.py."""
    matching = request.matching
    return request.rewrite or (request.HasField("brief") and (matching.unguarded or matching.best_clips))


def match(
    timeline: Timeline, places: Sequence[int], fixed: Collection[int], request: MakeRequest, footage: Footage
) -> list[Ranking]:
    """A ranking for each scene at `places`. It may rewrite their lines, but for those at `fixed`."""
    scenes, peers, matching = timeline.scenes, footage.peers, request.matching

    # In a long film, many of a sentence's best clips go to other sentences.
    limit = min(max(CANDIDATES + len(scenes) // 2, FEWEST_CANDIDATES), MAX_CANDIDATES)
    review = accept_all if matching.unguarded else Guard(peers, request.library).review
    rewrites = runs_thesis_loop(request)
    lines = []
    for at in places:
        text, may_change = scenes[at].text.strip() or subject_of(scenes[at]), rewrites and at not in fixed
        lines.append(Line(text, text, query_in(timeline, at, text), may_change and bool(scenes[at].text)))
    merge = partial(merge_speech, request=request, peers=peers)
    Loop(lambda queries: footage.search(queries, limit), merge, review, matching.iterations or ITERATIONS).run(lines)
    for at, line in zip(places, lines, strict=True):
        scenes[at].text = line.text if line.may_change else scenes[at].text
        footage.add_source(timeline, at, line.ranking)
        scenes[at].stop_reason = line.stop_reason
        scenes[at].ClearField("iterations")
        scenes[at].iterations.extend(line.iterations)
    for departure, count in Counter(note for line in lines for note in line.ranking.departures).items():
        tasks.notify(f"{departure} ({count} of {len(lines)} scenes)")
    return [line.ranking for line in lines]
