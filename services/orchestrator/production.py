"""The work of a job: each stage is a call to another service."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plotreel import tasks
from plotreel.errors import BadInput
from plotreel.files import local_path
from plotreel.fit import WEAK_BELOW
from plotreel.sentences import is_ended, split_sentences
from plotreel.stubs import Stubs, last
from plotreel.timeline import FORMAT_VERSION, save_timeline
from plotreel.v1.orchestrator_pb2 import JobResult, MakeRequest
from plotreel.v1.plotgen_pb2 import WritePlotsRequest
from plotreel.v1.render_pb2 import CheckOutputRequest, ConformRequest, RenderRequest
from plotreel.v1.retrieval_pb2 import (
    NAMES_INVENTED,
    NAMES_SCRIPT,
    IndexRequest,
    Query,
    Ranking,
    SearchRequest,
)
from plotreel.v1.summarizer_pb2 import MergeRequest, Pair
from plotreel.v1.timeline_pb2 import Scene, Timeline

from .loop import Line, Loop
from .script import read_script
from .sequence import choose, scenes_for

CANDIDATES = 20


class Production:
    def __init__(self, peers: Stubs) -> None:
        self.peers, self.result = peers, JobResult()

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.result.stages.add(stage=name, seconds=round(time.monotonic() - began, 2))

    def index(self, request: IndexRequest) -> None:
        with self._stage("index"):
            self.result.index.CopyFrom(last(self.peers.retrieval.Index(request)).report)

    def render(self, request: RenderRequest) -> None:
        with self._stage("render"):
            self.result.film.CopyFrom(last(self.peers.render.Render(request)).film)

    def make(self, request: MakeRequest) -> None:
        if not request.WhichOneof("story"):
            raise BadInput("A film needs a genre or a script.")
        written = request.HasField("brief")
        title, sentences = ("", []) if written else read_script(request.script)
        self.peers.render.CheckOutput(CheckOutputRequest(output_uri=request.output_uri, settings=request.settings))
        if request.footage_uri:
            self.index(IndexRequest(folder_uri=request.footage_uri, library=request.library))
        # An empty search fails now, before a plot is written, if there is nothing to cut from.
        self._search(request, [])
        if written:
            with self._stage("plot"):
                plots = last(self.peers.plotgen.WritePlots(WritePlotsRequest(brief=request.brief))).plots
                title, sentences = plots[0].title, list(plots[0].sentences)
        with self._stage("match"):
            scenes = self._match(request, sentences)
        timeline = Timeline(
            format_version=FORMAT_VERSION,
            title=request.title or title,
            genre=request.brief.genre,
            fiction=written or any(scene.text != scene.script_text for scene in scenes),
            settings=request.settings,
            scenes=scenes,
        )
        with self._stage("conform"):
            timeline = self.peers.render.Conform(ConformRequest(timeline=timeline, trim=True)).timeline
        if not request.plan_only:
            self.render(RenderRequest(timeline=timeline, output_uri=request.output_uri))
        saved = local_path(request.output_uri).with_suffix(".json")
        save_timeline(timeline, saved)
        self.result.MergeFrom(JobResult(timeline=timeline, timeline_uri=saved.as_uri()))

    def _search(self, request: MakeRequest, queries: list[Query]) -> Sequence[Ranking]:
        search = SearchRequest(
            library=request.library,
            folder_uri=request.footage_uri,
            queries=queries,
            limit=CANDIDATES,
            names=NAMES_INVENTED if request.HasField("brief") else NAMES_SCRIPT,
            online_only=not request.plan_only,
        )
        return self.peers.retrieval.Search(search).rankings

    def _merge(self, pairs: list[Pair]) -> Sequence[str]:
        tasks.report("Merging sentences with their clips")
        return self.peers.summarizer.Merge(MergeRequest(pairs=pairs)).merged

    def _match(self, request: MakeRequest, sentences: list[str]) -> list[Scene]:
        written = request.HasField("brief")
        loop = Loop(lambda queries: self._search(request, queries), self._merge, _first_sentences)
        lines = loop.run(sentences, rewrite=written or request.rewrite)
        # A plot takes the nearest picture. A user's own words get a text card sooner than an unrelated shot.
        return scenes_for(lines, choose([line.ranking for line in lines], floor=0 if written else WEAK_BELOW))


def _first_sentences(lines: list[Line], merges: Sequence[str]) -> list[tuple[str, str]]:
    """A scene is one whole sentence, and BART writes on until it is cut off."""
    firsts = [next(iter(split_sentences(merged.replace(" .", "."))), "") for merged in merges]
    return [(first, "" if is_ended(first) else "it is cut off") for first in firsts]
