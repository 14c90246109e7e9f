"""From a genre or a script to scenes."""

from collections import Counter
from collections.abc import Sequence

from plotreel import tasks
from plotreel.errors import Refused, within
from plotreel.fit import WEAK_BELOW
from plotreel.stubs import Stubs, last
from plotreel.timeline import clips_of
from plotreel.v1.orchestrator_pb2 import DRAWN_ALL, MakeRequest
from plotreel.v1.plotgen_pb2 import Plot, WritePlotsRequest
from plotreel.v1.retrieval_pb2 import (
    NAMES_INVENTED,
    NAMES_SCRIPT,
    CompareRequest,
    DescribeRequest,
    Query,
    Ranking,
    SearchRequest,
)
from plotreel.v1.summarizer_pb2 import MergeRequest, Pair
from plotreel.v1.timeline_pb2 import Scene

from .guard import Guard, accept_all
from .loop import Loop, in_context
from .sequence import choose, leave_out, scenes_for, takes_of

DRAFTS, ITERATIONS, MAX_ITERATIONS = 4, 8, 50
CANDIDATES, MAX_CANDIDATES = 20, 100
# Drafts are compared on a quicker search than the one that picks the film's clips.
DRAFT_CANDIDATES, DRAFT_RERANK = 4, 1
GENRE_WEIGHT = 3.0
QUERIES_A_CALL = 50
# For a film of a given length.
SECONDS_A_SENTENCE, SECONDS_OF_TITLES = 4.5, 6


class Planner:
    def __init__(self, peers: Stubs, request: MakeRequest) -> None:
        self.peers, self.request, self.matching = peers, request, request.matching
        within("The number of iterations", self.matching.iterations, 0, MAX_ITERATIONS)
        self.genre = request.brief.genre or request.plot_genre
        self.invents = request.HasField("brief") or bool(self.genre)

    def search(self, queries: list[Query], limit: int = CANDIDATES, rerank: int = 0) -> list[Ranking]:
        request = SearchRequest(
            library=self.request.library,
            folder_uri=self.request.footage_uri,
            online_only=not self.request.plan_only,
            limit=limit,
            rerank=rerank,
            preset=self.request.preset,
            top_k=self.matching.top_k,
            names=self.matching.names or (NAMES_INVENTED if self.invents else NAMES_SCRIPT),
        )
        rankings: list[Ranking] = []
        for first in range(0, max(1, len(queries)), QUERIES_A_CALL):
            request.ClearField("queries")
            request.queries.extend(queries[first : first + QUERIES_A_CALL])
            rankings += self.peers.retrieval.Search(request).rankings
        return rankings

    def write(self) -> Plot:
        """Tells the writer what the library holds, and keeps the draft that the library covers best."""
        # An empty search fails now, before a plot is written, if there is nothing to cut from.
        if finds := self.request.drawn != DRAWN_ALL:
            self.search([])
        drafts = finds * (self.matching.drafts if self.matching.HasField("drafts") else DRAFTS)
        request = WritePlotsRequest(brief=self.request.brief, count=max(drafts, 1))
        brief = request.brief
        brief.preset = brief.preset or self.request.preset
        if (length := self.request.settings.length_seconds) and not brief.sentences:
            brief.sentences = min(max(int((length - SECONDS_OF_TITLES) / SECONDS_A_SENTENCE), 1), 40)
        if drafts and not brief.material:
            scope = {"library": self.request.library, "folder_uri": self.request.footage_uri, "genre": brief.genre}
            described = self.peers.retrieval.Describe(DescribeRequest(**scope, online_only=not self.request.plan_only))
            brief.material.extend(described.material)
        plots = last(self.peers.plotgen.WritePlots(request)).plots
        tasks.report("Choosing the plot that the footage covers best")
        return plots[0] if len(plots) == 1 else max(plots, key=self._merit)

    def _merit(self, plot: Plot) -> float:
        """Mostly coverage. A draft gets no credit for following the footage out of its genre."""
        compared = CompareRequest(
            firsts=[f"A {plot.genre} story"], seconds=[" ".join(plot.sentences)], library=self.request.library
        )
        return self._coverage(plot) + GENRE_WEIGHT * self.peers.retrieval.Compare(compared).comparisons[0].similarity

    def _coverage(self, plot: Plot) -> float:
        queries = [in_context(text, plot.sentences[:at]) for at, text in enumerate(plot.sentences)]
        takes = choose(self.search(queries, DRAFT_CANDIDATES, DRAFT_RERANK), floor=0)
        # A shot counts once, or a plot that says one thing over and over would win.
        shots = {(t.path, t.clip.shot_end_seconds or t.clip.end_seconds): t.clip.score for t in takes if t}
        return sum(score + (score >= WEAK_BELOW) for score in shots.values()) / len(takes)

    def _merge(self, pairs: list[Pair]) -> Sequence[str]:
        tasks.report("Merging sentences with their clips")
        for pair in pairs:
            # The thesis's captions were in lower case. In capitals, BART copies them in shouting.
            pair.subtitle = pair.subtitle.lower() if pair.subtitle.isupper() else pair.subtitle
        return self.peers.summarizer.Merge(MergeRequest(pairs=pairs, precision=self.matching.precision)).merged

    def match(self, sentences: list[str]) -> list[Scene]:
        """A kept scene whose sentence has left the script follows the others."""
        spare, kept = list(self.request.keep), {}
        for at, sentence in enumerate(sentences):
            if scene := next((scene for scene in spare if sentence in (scene.script_text, scene.text)), None):
                spare.remove(scene)
                kept[at] = scene
        fresh = iter(self._match([sentence for at, sentence in enumerate(sentences) if at not in kept]))
        return [kept.get(at) or next(fresh) for at in range(len(sentences))] + spare

    def _match(self, sentences: list[str]) -> list[Scene]:
        if self.request.drawn == DRAWN_ALL:
            return [Scene(script_text=sentence, text=sentence, weak=True) for sentence in sentences]
        # In a long film, many of a sentence's best clips go to other sentences.
        limit = min(CANDIDATES + len(sentences) // 2, MAX_CANDIDATES)
        review = accept_all if self.matching.unguarded else Guard(self.peers, self.request.library).review
        loop = Loop(
            lambda queries: self.search(queries, limit), self._merge, review, self.matching.iterations or ITERATIONS
        )
        lines = loop.run(sentences, rewrite=self.request.HasField("brief") or self.request.rewrite)
        for departure, count in Counter(note for line in lines for note in line.ranking.departures).items():
            tasks.notify(f"{departure} ({count} of {len(lines)} scenes)")
        rankings = [line.ranking for line in lines]
        kept = [clip for scene in self.request.keep for clip in clips_of(scene)]
        for ranking in rankings:
            leave_out(ranking, kept)
        if self.matching.best_clips:
            if not all(ranking.results for ranking in rankings):
                raise Refused("The thesis's search needs footage with captions, and this has none.", "NO_FOOTAGE")
            return scenes_for(lines, [takes_of(ranking)[0] for ranking in rankings])
        # A plot takes the nearest picture. A user's own words get a text card sooner than an unrelated shot.
        return scenes_for(lines, choose(rankings, floor=0 if self.invents and not self.request.drawn else WEAK_BELOW))
