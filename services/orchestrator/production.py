"""The work of a job, in steps. A step may run twice, and nothing outside a step may vary between attempts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Protocol

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from plotreel.errors import BadInput, explain
from plotreel.media.probing import probe_sound
from plotreel.presets import with_preset
from plotreel.rpc import access
from plotreel.rpc.retries import patiently
from plotreel.rpc.stubs import Stubs, last
from plotreel.runtime import tasks
from plotreel.runtime.locks import film_lock
from plotreel.text.language import language_code
from plotreel.timeline.files import save_timeline
from plotreel.v1.edits_pb2 import ApplyEditsRequest
from plotreel.v1.orchestrator_pb2 import JobResult, MakeRequest
from plotreel.v1.plotgen_pb2 import Plot
from plotreel.v1.render_pb2 import CheckOutputRequest, Film, RenderRequest
from plotreel.v1.retrieval_pb2 import FindQuotesRequest, IndexReport, IndexRequest
from plotreel.v1.synth_pb2 import DrawRequest
from plotreel.v1.timeline_pb2 import Timeline

from .assembly import Assembly
from .drawing import draw_weak_scenes
from .edits.earlier import earlier_plot, recall
from .edits.operations import apply_edits
from .script.lines import Line
from .script.reading import Script, read_script, read_script_file
from .soundtrack.bites import with_bites
from .soundtrack.music import tracks_in
from .soundtrack.voiceover import with_voiceover
from .story.account import USUAL_SECONDS, write_account
from .story.matching import check_matching
from .story.montage import check_dates, plan_montage
from .story.writing import brief_of, write_plot


class Step(Protocol):
    """A step whose result changes meaning needs a new name. Its time is reported if it names a `stage`."""

    def __call__[M: Message](self, name: str, kind: type[M], work: Callable[[], M], stage: str = "") -> M: ...


def _own_output() -> str:
    return (access.own_folder() / tasks.current().job / "film.mp4").as_uri()


def _script_of(request: MakeRequest) -> Script | None:
    language = request.settings.language and language_code(request.settings.language)
    if request.HasField("script_file"):
        return read_script_file(request.script_file.name, request.script_file.data, language)
    if request.HasField("script"):
        return read_script(request.script, language)
    if language not in ("", "en") and _is_written(request):
        raise BadInput("Plots and narrations are written in English. For another language, give a script.", "SETTING")
    return None


def _check_story(request: MakeRequest) -> None:
    """And fills in the settings whose defaults depend on it."""
    story, look = request.WhichOneof("story"), request.settings
    if not (story or request.voiceover_uri):
        raise BadInput("A film needs a genre, a script, a subject, a voice-over or to be a montage.")
    if request.voiceover_uri and story not in (None, "script", "script_file"):
        raise BadInput("A voice-over goes with a script, or with nothing.", "SETTING")
    if request.voiceover_uri and look.length_seconds:
        raise BadInput("A voice-over plays whole, so it sets the length. Leave out --length.", "SETTING")
    if story == "about":
        look.length_seconds = look.length_seconds or USUAL_SECONDS
    if story == "about" and (request.rewrite or request.drawn):
        raise BadInput("A factual film cannot be rewritten to fit its footage, or drawn.", "SETTING")
    if story == "montage":
        check_dates(request.montage)
        look.audio = look.audio or ("" if look.music else "original")
    if story == "montage" and (request.drawn or request.matching.best_clips):
        raise BadInput("A montage cannot be drawn, or cut as in the thesis.", "SETTING")


def _is_written(request: MakeRequest) -> bool:
    return request.WhichOneof("story") in ("brief", "about")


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
        report = self.step("index", IndexReport, lambda: last(self.peers.retrieval.Index(request)).report, "index")
        self.result.index.CopyFrom(report)

    def render(self, request: RenderRequest) -> None:
        output_uri = request.output_uri or _own_output()
        with _turn_at(output_uri):
            self._render(lambda: apply_edits(ApplyEditsRequest(timeline=request.timeline), self.peers), output_uri)

    def _render(self, exact_timeline: Callable[[], Timeline], output_uri: str) -> None:
        def work() -> Film:
            request = RenderRequest(timeline=exact_timeline(), output_uri=output_uri, exact=True)
            return last(self.peers.render.Render(request)).film

        self.result.film.CopyFrom(self.step("render", Film, work, "render"))

    def make(self, request: MakeRequest) -> None:
        request = with_preset(request)
        _check_story(request)
        check_matching(request)
        if not request.plan_only:
            request.output_uri = request.output_uri or _own_output()
        elif request.output_uri.lower().endswith(".json"):
            request.output_uri = request.output_uri[: -len(".json")] + ".mp4"
        script = _script_of(request)
        self.step("check", Empty, lambda: self._check(request, script.language if script else ""))
        # From before the earlier timeline is read until the new one is written.
        with _turn_at(request.output_uri) if request.output_uri else nullcontext():
            if request.footage_uri:
                self.index(IndexRequest(folder_uri=request.footage_uri, library=request.library, preset=request.preset))
            earlier = self.step("recall", Timeline, lambda: recall(request, self.peers))
            if _is_written(request):
                plot = self._plot(request, earlier)
                if request.plot_only:
                    return
                script = Script(
                    plot.title, [Line(text, quote=at in plot.quotes) for at, text in enumerate(plot.sentences)]
                )
            self._cut(request, earlier, script)
            if request.output_uri:
                self._deliver(request)

    def _check(self, request: MakeRequest, language: str) -> Empty:
        checked = CheckOutputRequest(output_uri=request.output_uri, settings=request.settings)
        checked.settings.language = language
        is_narrated = not (request.voiceover_uri or request.HasField("montage") or request.settings.audio == "original")
        checked.narrated = is_narrated and not request.plan_only
        self.peers.render.CheckOutput(checked)
        tracks_in(request.settings.music)
        if request.voiceover_uri:
            probe_sound(access.readable(request.voiceover_uri))
        if request.drawn:
            self.peers.synth.Draw(DrawRequest(model=request.synth_model))
        return Empty()

    def _plot(self, request: MakeRequest, earlier: Timeline) -> Plot:
        def work() -> Plot:
            kept = None if request.plot_only else earlier_plot(earlier, brief_of(request), request, self.peers)
            return kept or (write_account if request.HasField("about") else write_plot)(request, self.peers)

        self.result.plot.CopyFrom(self.step("plot", Plot, work, "plot"))
        return self.result.plot

    def _cut(self, request: MakeRequest, earlier: Timeline, script: Script | None) -> None:
        def work() -> Timeline:
            # A copy, since the step may run twice.
            copy = Timeline.FromString(earlier.SerializeToString())
            if request.HasField("montage"):
                montage, highlights = plan_montage(request, self.peers)
                return Assembly(request, self.peers, copy, montage, self.result.plot, highlights).cut()
            return Assembly(request, self.peers, copy, self._with_sound(request, script), self.result.plot).cut()

        timeline = self.step("cut", Timeline, work, "match")
        self.result.timeline.CopyFrom(timeline)
        if request.drawn:
            drawn = self.step("drawing", Timeline, lambda: draw_weak_scenes(timeline, request, self.peers), "draw")
            self.result.timeline.CopyFrom(drawn)

    def _with_sound(self, request: MakeRequest, script: Script | None) -> Script:
        if request.voiceover_uri:
            language = request.settings.language and language_code(request.settings.language)
            script = with_voiceover(request.voiceover_uri, script, language, self.peers)
        assert script
        asked = FindQuotesRequest(library=request.library, folder_uri=request.footage_uri, language=script.language)
        asked.online_only = not request.plan_only
        asked.excluded_uris.extend(filter(None, [request.voiceover_uri, request.settings.music]))
        return script._replace(lines=with_bites(script.lines, asked, self.peers))

    def _deliver(self, request: MakeRequest) -> None:
        file = access.checked(access.writable(request.output_uri).with_suffix(".json"), write=True)

        def save() -> Empty:
            save_timeline(self.result.timeline, file)
            return Empty()

        # Saved first, so that a render that fails does not take the plot with it.
        self.step("saving", Empty, save)
        self.result.timeline_uri = file.as_uri()
        if not request.plan_only:
            self._render(lambda: self.result.timeline, request.output_uri)
