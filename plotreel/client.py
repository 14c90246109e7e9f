"""The typed Python client. The command line is a thin layer over it."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from . import tasks
from .errors import BadInput, PlotreelError, from_code
from .local import Lease
from .settings import settings
from .stubs import Stubs, last
from .timeline import load_timeline
from .v1 import orchestrator_pb2 as orchestrator
from .v1 import retrieval_pb2 as retrieval
from .v1.common_pb2 import Progress
from .v1.plotgen_pb2 import Brief, Plot, WritePlotsRequest
from .v1.render_pb2 import ExportRequest, Film, RenderRequest, SwapRequest
from .v1.timeline_pb2 import RenderSettings, Timeline

PathLike = str | Path

# Few enough for a steady progress bar.
QUERIES_A_CALL = 20


def uri(path: PathLike | None) -> str:
    return Path(path).expanduser().absolute().as_uri() if path else ""


def _loaded(timeline: Timeline | PathLike) -> Timeline:
    return timeline if isinstance(timeline, Timeline) else load_timeline(timeline)


class Client:
    """Talks to `server`, else to PLOTREEL_SERVER, else to the local server, which it starts if need be.

    Use it in a `with` block. Keyword options are the fields of the request that each method names,
    and `stubs` reaches the whole gRPC API. Every failure is a PlotreelError.
    """

    def __init__(self, server: str = "", on_progress: Callable[[Progress], object] = lambda _: None) -> None:
        server = server or settings().server
        self._lease = None if server else Lease()
        address = self._lease.address if self._lease else server
        self.stubs = Stubs(lambda _: address)
        self.on_progress = on_progress

    def close(self) -> None:
        self.stubs.close()
        if self._lease:
            self._lease.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def index(
        self, folder: PathLike, library: str = "", metadata: PathLike | None = None, **options: Any
    ) -> retrieval.IndexReport:
        """Indexes what is new or changed in a folder. Options: IndexRequest."""
        request = retrieval.IndexRequest(folder_uri=uri(folder), library=library, metadata_uri=uri(metadata), **options)
        return self.run(orchestrator.SubmitJobRequest(index=request)).index

    def search(self, text: str, library: str = "", limit: int = 5, **options: Any) -> retrieval.Ranking:
        """The best clips for a sentence. Options: SearchRequest."""
        return self.search_many([text], library, limit, **options)[0]

    def search_many(
        self, texts: Sequence[str], library: str = "", limit: int = 5, **options: Any
    ) -> list[retrieval.Ranking]:
        rankings: list[retrieval.Ranking] = []
        for first in range(0, len(texts), QUERIES_A_CALL):
            self.on_progress(Progress(stage="Searching", done=first, total=len(texts)))
            queries = [retrieval.Query(text=text) for text in texts[first : first + QUERIES_A_CALL]]
            request = retrieval.SearchRequest(library=library, queries=queries, limit=limit, **options)
            rankings += self.stubs.retrieval.Search(request).rankings
        return rankings

    def plot(self, genre: str | Brief, count: int = 1, **options: Any) -> list[Plot]:
        """Writes plots. Options: Brief."""
        request = WritePlotsRequest(
            brief=Brief(genre=genre, **options) if isinstance(genre, str) else genre, count=count
        )
        return list(tasks.Task(self.on_progress).run(last, self.stubs.plotgen.WritePlots(request)).plots)

    def make(
        self,
        output: PathLike | None,
        *,
        genre: str | Brief | None = None,
        script: str | None = None,
        footage: PathLike | None = None,
        settings: RenderSettings | None = None,
        **options: Any,
    ) -> orchestrator.JobResult:
        """Makes a film from a genre, or from the text of a script. Options: MakeRequest."""
        if (genre is None) == (script is None):
            raise BadInput("A film needs either a genre or a script.")
        request = orchestrator.MakeRequest(
            brief=Brief(genre=genre) if isinstance(genre, str) else genre,
            footage_uri=uri(footage),
            output_uri=uri(output),
            settings=settings,
            **options,
        )
        if script is not None:
            request.script = script
        return self.run(orchestrator.SubmitJobRequest(make=request))

    def render(self, timeline: Timeline | PathLike, output: PathLike) -> Film:
        return self.run(
            orchestrator.SubmitJobRequest(render=RenderRequest(timeline=_loaded(timeline), output_uri=uri(output)))
        ).film

    def swap(self, timeline: Timeline | PathLike, scene: int, alternative: int = 0) -> Timeline:
        """The timeline with one scene's clip changed. Both numbers start at 1. Nothing is saved."""
        return self.stubs.render.Swap(
            SwapRequest(timeline=_loaded(timeline), scene=scene, alternative=alternative)
        ).timeline

    def export(self, timeline: Timeline | PathLike, output: PathLike) -> None:
        """The extension picks the format: .otio, .xml, .fcpxml, .edl, or .html for a storyboard."""
        self.stubs.render.Export(ExportRequest(timeline=_loaded(timeline), output_uri=uri(output)))

    def libraries(self) -> list[retrieval.Library]:
        return list(self.stubs.retrieval.ListLibraries(retrieval.ListLibrariesRequest()).libraries)

    def library(self, name: str = "") -> retrieval.Library:
        return self.stubs.retrieval.GetLibrary(retrieval.GetLibraryRequest(name=name)).library

    def remove_library(self, name: str, path: PathLike | None = None) -> int:
        """Forgets a library, or only its sources at or under `path`. Returns how many sources that was."""
        return self.stubs.retrieval.RemoveLibrary(retrieval.RemoveLibraryRequest(name=name, uri=uri(path))).removed

    def jobs(self) -> list[orchestrator.Job]:
        return list(self.stubs.orchestrator.ListJobs(orchestrator.ListJobsRequest()).jobs)

    def job(self, job_id: str) -> orchestrator.Job:
        return self.stubs.orchestrator.GetJob(orchestrator.GetJobRequest(id=job_id)).job

    def cancel(self, job_id: str) -> orchestrator.Job:
        return self.stubs.orchestrator.CancelJob(orchestrator.CancelJobRequest(id=job_id)).job

    def run(self, request: orchestrator.SubmitJobRequest) -> orchestrator.JobResult:
        """Submits a job and waits for its result. Ctrl-C cancels it."""
        request.request_id = request.request_id or uuid.uuid4().hex
        heard = 0
        try:
            job = self.stubs.orchestrator.SubmitJob(request).job
            for update in self.stubs.orchestrator.WatchJob(orchestrator.WatchJobRequest(id=job.id)):
                job = update.job
                for notice in job.notices[heard:]:
                    self.on_progress(Progress(notice=notice))
                heard = len(job.notices)
                self.on_progress(job.progress)
        except KeyboardInterrupt:
            # Submitting again finds the job, even if the first answer never came.
            with suppress(PlotreelError):
                self.cancel(self.stubs.orchestrator.SubmitJob(request, timeout=5).job.id)
            raise
        if job.state != orchestrator.JOB_STATE_SUCCEEDED:
            raise from_code(job.error.code, job.error.message, job.error.reason)
        return job.result
