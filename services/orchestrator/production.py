"""The work of a job, in steps. A step may run twice, and nothing outside a step may vary between attempts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import compress
from typing import Protocol

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from plotreel import access, tasks
from plotreel.errors import BadInput, Refused, explain
from plotreel.locks import film_lock
from plotreel.presets import with_preset
from plotreel.retries import patiently
from plotreel.stubs import Stubs, last
from plotreel.timeline import FORMAT_VERSION, save_timeline
from plotreel.v1.orchestrator_pb2 import JobResult, MakeRequest
from plotreel.v1.plotgen_pb2 import Plot
from plotreel.v1.render_pb2 import CheckOutputRequest, ConformRequest, Film, RenderRequest
from plotreel.v1.retrieval_pb2 import IndexReport, IndexRequest
from plotreel.v1.synth_pb2 import Beat, DrawRequest
from plotreel.v1.timeline_pb2 import Timeline

from .music import by_mood, tracks_in
from .planner import Planner
from .script import read_script


class Step(Protocol):
    def __call__[M: Message](self, name: str, kind: type[M], work: Callable[[], M], timed: bool = True) -> M: ...


def _own_output() -> str:
    return (access.own_folder() / tasks.current().job / "film.mp4").as_uri()


@contextmanager
def _turn_at(output_uri: str) -> Iterator[None]:
    with ExitStack() as held:
        try:
            patiently(lambda: held.enter_context(film_lock(access.writable(output_uri))))
        except OSError as error:
            raise explain(error) from error
        yield


class Production:
    def __init__(self, peers: Stubs, step: Step) -> None:
        self.peers, self.step, self.result = peers, step, JobResult()

    def index(self, request: IndexRequest) -> None:
        report = self.step("index", IndexReport, lambda: last(self.peers.retrieval.Index(request)).report)
        self.result.index.CopyFrom(report)

    def render(self, request: RenderRequest) -> None:
        request.output_uri = request.output_uri or _own_output()
        with _turn_at(request.output_uri):
            self._render(request)

    def _render(self, request: RenderRequest) -> None:
        self.result.film.CopyFrom(self.step("render", Film, lambda: last(self.peers.render.Render(request)).film))

    def make(self, request: MakeRequest) -> None:
        request = with_preset(request)
        if not request.WhichOneof("story"):
            raise BadInput("A film needs a genre or a script.")
        request.output_uri = request.output_uri or ("" if request.plan_only else _own_output())
        planner = Planner(self.peers, request)
        title, sentences = ("", []) if request.HasField("brief") else read_script(request.script)
        self.step("check", Empty, lambda: self._check(request), timed=False)
        if request.footage_uri:
            self.index(IndexRequest(folder_uri=request.footage_uri, library=request.library, preset=request.preset))
        if request.HasField("brief"):
            self.result.plot.CopyFrom(plot := self.step("plot", Plot, planner.write))
            title, sentences = plot.title, list(plot.sentences)
            if request.plot_only:
                return
        timeline = self.step("match", Timeline, lambda: Timeline(scenes=planner.match(sentences)))
        timeline.format_version, timeline.title = FORMAT_VERSION, request.title or title
        timeline.genre, timeline.library = planner.genre, request.library or "default"
        timeline.fiction = planner.invents or any(scene.text != scene.script_text for scene in timeline.scenes)
        timeline.settings.CopyFrom(request.settings)
        self.result.timeline.CopyFrom(self.step("conform", Timeline, lambda: self._conform(timeline, request)))
        if request.drawn:
            self.result.timeline.CopyFrom(self.step("draw", Timeline, lambda: self._draw(request)))
        if request.output_uri:
            with _turn_at(request.output_uri):
                self._deliver(request)

    def _deliver(self, request: MakeRequest) -> None:
        # Saved first, so that a render that fails does not take the plot with it.
        self.step("save", Empty, lambda: self._save(request.output_uri), timed=False)
        self.result.timeline_uri = access.writable(request.output_uri).with_suffix(".json").as_uri()
        if not request.plan_only:
            self._render(RenderRequest(timeline=self.result.timeline, output_uri=request.output_uri))

    def _check(self, request: MakeRequest) -> Empty:
        self.peers.render.CheckOutput(CheckOutputRequest(output_uri=request.output_uri, settings=request.settings))
        tracks_in(request.settings.music)
        if request.drawn:
            self.peers.synth.Draw(DrawRequest(model=request.synth_model))
        return Empty()

    def _conform(self, timeline: Timeline, request: MakeRequest) -> Timeline:
        if tracks := tracks_in(request.settings.music):
            timeline.settings.music = str(by_mood(tracks, timeline, self.peers, request.library))
        try:
            conformed = self.peers.render.Conform(
                ConformRequest(timeline=timeline, trim=not request.matching.best_clips)
            )
        except Refused as error:
            if error.reason != "SOURCE_CHANGED":
                raise
            cause = str(error).partition(" since ")[0]
            raise Refused(f"{cause} since it was indexed. Run `plotreel index` on its folder.", error.reason) from error
        for notice in conformed.notices:
            tasks.notify(notice)
        return conformed.timeline

    def _draw(self, request: MakeRequest) -> Timeline:
        """Takes the place of each text card, whose length is known by now."""
        (timeline := Timeline()).CopyFrom(self.result.timeline)
        cards = [not (scene.HasField("clip") or scene.locked) for scene in timeline.scenes]
        beats = [
            Beat(text=s.text, seconds=s.card_seconds * card) for s, card in zip(timeline.scenes, cards, strict=True)
        ]
        drawn = self.peers.synth.Draw(DrawRequest(beats=beats, model=request.synth_model, seed=request.brief.seed))
        for scene, clip in zip(compress(timeline.scenes, cards), drawn.clips, strict=True):
            scene.clip.CopyFrom(clip)
            scene.weak, scene.card_seconds = False, 0
        return self.peers.render.Conform(ConformRequest(timeline=timeline)).timeline

    def _save(self, film: str) -> Empty:
        save_timeline(self.result.timeline, access.checked(access.writable(film).with_suffix(".json"), write=True))
        return Empty()
