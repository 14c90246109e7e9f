"""The work of a job: each stage is a call to another service."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from plotreel import tasks
from plotreel.errors import BadInput
from plotreel.files import local_path
from plotreel.presets import with_preset
from plotreel.stubs import Stubs, last
from plotreel.timeline import FORMAT_VERSION, save_timeline
from plotreel.v1.orchestrator_pb2 import JobResult, MakeRequest
from plotreel.v1.render_pb2 import CheckOutputRequest, ConformRequest, RenderRequest
from plotreel.v1.retrieval_pb2 import IndexRequest
from plotreel.v1.timeline_pb2 import Timeline

from .music import by_mood, tracks_in
from .planner import Planner
from .script import read_script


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
        request = with_preset(request)
        if not request.WhichOneof("story"):
            raise BadInput("A film needs a genre or a script.")
        if not (request.output_uri or request.plan_only):
            raise BadInput("A film needs an output_uri.")
        planner = Planner(self.peers, request)
        title, sentences = ("", []) if planner.invents else read_script(request.script)
        self.peers.render.CheckOutput(CheckOutputRequest(output_uri=request.output_uri, settings=request.settings))
        tracks = tracks_in(request.settings.music)
        if request.footage_uri:
            self.index(IndexRequest(folder_uri=request.footage_uri, library=request.library, preset=request.preset))
        # An empty search fails now, before a plot is written, if there is nothing to cut from.
        planner.search([])
        if planner.invents:
            with self._stage("plot"):
                plot = planner.write()
            title, sentences = plot.title, list(plot.sentences)
        with self._stage("match"):
            scenes = planner.match(sentences)
        timeline = Timeline(
            format_version=FORMAT_VERSION,
            title=request.title or title,
            genre=request.brief.genre,
            fiction=planner.invents or any(scene.text != scene.script_text for scene in scenes),
            settings=request.settings,
            scenes=scenes,
        )
        with self._stage("conform"):
            if tracks:
                timeline.settings.music = str(by_mood(tracks, timeline, self.peers, request.library))
            trim = not request.matching.best_clips
            conformed = self.peers.render.Conform(ConformRequest(timeline=timeline, trim=trim))
        for notice in conformed.notices:
            tasks.notify(notice)
        self.result.timeline.CopyFrom(timeline := conformed.timeline)
        # Saved first, so that a render that fails does not take the plot with it.
        if request.output_uri:
            save_timeline(timeline, saved := local_path(request.output_uri).with_suffix(".json"))
            self.result.timeline_uri = saved.as_uri()
        if not request.plan_only:
            self.render(RenderRequest(timeline=timeline, output_uri=request.output_uri))
