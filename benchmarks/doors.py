"""Each feature through each interface, on a usual input and on ten times as much. Name features, or none for all."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import grpc
from google.protobuf import json_format
from google.protobuf.message import Message
from harness import PLOTREEL, clocked, data, forget_renders, plotreel, scratch, server_peak_mb, show
from inputs import film, film_sentences, short_transcripts, unpack

from plotreel import Client, save_timeline
from plotreel.runtime.settings import settings
from plotreel.v1 import orchestrator_pb2 as jobs
from plotreel.v1.orchestrator_pb2_grpc import OrchestratorServiceStub
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.projects_pb2 import ChangeProjectRequest, SaveProjectRequest
from plotreel.v1.render_pb2 import ExportRequest, RenderRequest, SwapRequest
from plotreel.v1.render_pb2_grpc import RenderServiceStub
from plotreel.v1.retrieval_pb2 import IndexRequest, Query, SearchRequest
from plotreel.v1.retrieval_pb2_grpc import RetrievalServiceStub

STUDIO = "127.0.0.1:8751"
# A first, small input warms a server up.
WARM_UP, USUAL, LARGE = 0.3, 1, 10
STUBS = {"orchestrator": OrchestratorServiceStub, "render": RenderServiceStub, "retrieval": RetrievalServiceStub}
CALLS = {jobs.SubmitJobRequest: "orchestrator/SubmitJob", SearchRequest: "retrieval/Search"}
CALLS |= {SwapRequest: "render/Swap", ExportRequest: "render/Export"}


class Work(NamedTuple):
    """The same work, as a command, as a call of the client and as a request."""

    command: list
    call: Callable[[Client], object]
    request: Message


class Features:
    """No input shares a sentence or a file with one of another size, so no cache helps."""

    def __init__(self, folder):
        self.folder, self.output, self._sentences = folder, folder / "film.mp4", film_sentences()
        self._transcripts = sorted(unpack("news", folder).glob("*.ttml"))

    @staticmethod
    def _share(items, usual, times):
        first = usual * {WARM_UP: 0, USUAL: 1, LARGE: 2}[times]
        return items[first : first + int(usual * times)]

    def _timeline(self, times):
        timeline = film(int(10 * times), 3 + times / 50, width=640, height=360)
        for scene, sentence in zip(timeline.scenes, self._share(self._sentences[500:], 10, times), strict=True):
            scene.text = " ".join(sentence.split()[:7])
        save_timeline(timeline, file := self.folder / "timeline.json")
        return timeline, file

    def index(self, times, door):
        if not (files := self.folder / f"captions-{times}").exists():
            short_transcripts(self._share(self._transcripts, 200, times), files)
        library = f"{door}-{int(times)}"
        request = jobs.SubmitJobRequest(index=IndexRequest(folder_uri=str(files), library=library))
        return Work(["index", files, "--library", library], lambda client: client.index(files, library), request)

    def search(self, times, door):
        (file := self.folder / "queries.txt").write_text("\n".join(texts := self._share(self._sentences, 10, times)))
        request = SearchRequest(queries=[Query(text=text) for text in texts])
        return Work(["search", "--queries", file], lambda client: client.search_many(texts), request)

    def plot(self, times, door):
        brief = Brief(genre="thriller", sentences=int(4 * times), seed=400)
        request = jobs.MakeRequest(brief=brief, matching=jobs.Matching(drafts=0), plot_only=True, plan_only=True)
        command = ["plot", "--genre", brief.genre, "--sentences", brief.sentences, "--seed", brief.seed]
        return Work(command, lambda client: client.plot(brief), jobs.SubmitJobRequest(make=request))

    def plan(self, times, door):
        script = "\n\n".join(self._share(self._sentences[250:], 10, times))
        (file := self.folder / "script.md").write_text(script)
        request = jobs.MakeRequest(script=script, plan_only=True, output_uri=str(self.output))
        return Work(
            ["make", "--script", file, "--plan-only", "-o", self.output],
            lambda client: client.make(self.output, script=script, plan_only=True),
            jobs.SubmitJobRequest(make=request),
        )

    def render(self, times, door):
        timeline, file = self._timeline(times)
        request = jobs.SubmitJobRequest(render=RenderRequest(timeline=timeline, output_uri=str(self.output)))
        return Work(["render", file, "-o", self.output], lambda client: client.render(timeline, self.output), request)

    def swap(self, times, door):
        timeline, file = self._timeline(times)
        return Work(["swap", file, 2], lambda client: client.swap(timeline, 2), SwapRequest(timeline=timeline, scene=2))

    def export(self, times, door):
        (timeline, file), target = self._timeline(times), self.folder / f"{door}.xml"
        request = ExportRequest(timeline=timeline, output_uri=str(target))
        return Work(["export", file, "-o", target], lambda client: client.export(timeline, target), request)


def require_success(job):
    if job.state != jobs.JOB_STATE_SUCCEEDED:
        raise RuntimeError(job.error.message)


@contextmanager
def python(client):
    yield lambda work: work.call(client)


@contextmanager
def stubs(client):
    def send(work):
        service, method = CALLS[type(work.request)].split("/")
        answer = getattr(stub := STUBS[service](channel), method)(work.request)
        if service == "orchestrator":
            require_success([*stub.WatchJob(jobs.WatchJobRequest(id=answer.job.id))][-1].job)

    with grpc.insecure_channel((settings().home / "run/address").read_text()) as channel:
        yield send


@contextmanager
def studio(client):
    """The calls that its pages make. benchmarks/studio.py times the pages themselves."""

    def ask(path, message=None):
        body = json_format.MessageToJson(message).encode() if message else None
        with build_opener(ProxyHandler({})).open(Request(f"http://{STUDIO}{path}", body)) as answer:
            return json.load(answer)

    def send_for_project(request):
        project = client.stubs.projects.SaveProject(SaveProjectRequest(project={"timeline": request.timeline})).id
        if isinstance(request, SwapRequest):
            ask(f"/projects/{project}", ChangeProjectRequest(edit={"scene": request.scene, "swap": {}}))
        else:
            ask(f"/projects/{project}/export", ExportRequest(output_uri=request.output_uri))

    def send(work):
        if isinstance(work.request, SwapRequest | ExportRequest):
            return send_for_project(work.request)
        job = ask(f"/api/{CALLS[type(work.request)]}", work.request).get("job")
        while job and job["state"] == "JOB_STATE_RUNNING":
            time.sleep(0.25)
            job = ask(f"/jobs/{job['id']}")
        if job:
            require_success(json_format.ParseDict(job, jobs.Job()))

    with subprocess.Popen([*PLOTREEL, "studio", "--no-browser", "--listen", STUDIO], stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            yield send
        finally:
            server.terminate()


def measure(folder):
    features = Features(folder)
    names = [name for name in vars(Features) if name[0] != "_" and (name in sys.argv or len(sys.argv) == 1)]
    forget_renders()
    for name in names:
        usual, large = (plotreel(*getattr(features, name)(times, "cli").command) for times in (USUAL, LARGE))
        figures = {"usual": usual.seconds, "large": large.seconds, "growth": large.seconds / usual.seconds}
        show(f"{name}, cold command", **figures, peak_mb=large.peak_mb)
    for door in (stubs, python, studio):
        forget_renders()
        with Client() as client, door(client) as send:
            for name in names:
                works = (getattr(features, name)(times, door.__name__) for times in (WARM_UP, USUAL, LARGE))
                _, usual, large = (clocked(lambda work=work: send(work))[1] for work in works)
                show(f"{name}, {door.__name__}", usual=usual, large=large, growth=large / usual)
            show(door.__name__, server_peak_mb=server_peak_mb())


if __name__ == "__main__":
    with scratch() as place:
        plotreel("index", data() / "footage", "--no-transcribe")
        measure(place)
