"""The typed Python client. The command line is a thin layer over it."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from plotreel.editing import Editing, PathLike
from plotreel.errors import BadInput, PlotreelError, Refused, Unavailable, from_code
from plotreel.rpc.local import Lease
from plotreel.rpc.retries import patiently
from plotreel.rpc.stubs import Stubs, last
from plotreel.rpc.tokens import OWNER
from plotreel.runtime import tasks
from plotreel.runtime.locks import film_lock
from plotreel.runtime.settings import settings
from plotreel.storage.files import atomic, write_keeping
from plotreel.storage.places import Place, below, place
from plotreel.text.reading import read_bytes
from plotreel.timeline.files import load_earlier, load_timeline, save_timeline
from plotreel.v1 import files_pb2 as files
from plotreel.v1 import orchestrator_pb2 as orchestrator
from plotreel.v1 import retrieval_pb2 as retrieval
from plotreel.v1.common_pb2 import Progress
from plotreel.v1.edits_pb2 import ApplyEditsRequest, Edit, RelinkRequest
from plotreel.v1.plotgen_pb2 import About, Brief, Plot, WritePlotsRequest
from plotreel.v1.render_pb2 import ExportRequest, Film, RenderRequest
from plotreel.v1.server_pb2 import GetInfoRequest, GetInfoResponse
from plotreel.v1.timeline_pb2 import Montage, RenderSettings, Span, Timeline

# Few enough for a steady progress bar.
QUERIES_A_CALL = 20
UPLOAD_BYTES = 2**20


def uri(path: PathLike | None) -> str:
    if isinstance(path, str) and path.startswith(("s3://", "file:")):
        return path
    if path == "":
        raise BadInput("A path is empty. Name the file or folder.", "URI")
    return "" if path is None else Path(path).expanduser().absolute().as_uri()


def _loaded(timeline: Timeline | PathLike) -> Timeline:
    return timeline if isinstance(timeline, Timeline) else load_timeline(timeline)


class Client(Editing):
    """Talks to `server`, else to PLOTREEL_SERVER, else to the local server, which it starts if need be.

    Use it in a `with` block. Keyword options are the fields of the request that each method names,
    and `stubs` reaches the whole gRPC API. Every failure is a PlotreelError.
    """

    def __init__(self, server: str = "", on_progress: Callable[[Progress], object] = lambda _: None) -> None:
        self._server, self.on_progress = server or settings().server, on_progress
        self._reconnecting = threading.Lock()
        self._connect()

    def _connect(self) -> None:
        self._lease = None if self._server else Lease()
        address = self._lease.address if self._lease else self._server
        self.stubs = Stubs(lambda _: address)

    def recover(self, failed: Stubs) -> None:
        """Starts the local server again if it has died. `failed` are the stubs that could not reach it."""
        with self._reconnecting:
            if (lease := self._lease) and self.stubs is failed and not lease.is_served():
                self._connect()
                failed.close()
                lease.release()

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
        request = retrieval.IndexRequest(
            folder_uri=uri(folder), library=library, metadata_uri=uri(metadata or None), **options
        )
        if request.shards:
            # A shard is part of a Kubernetes Job, which sees to its restarts.
            return tasks.Task(self.on_progress).run(lambda: last(self.stubs.retrieval.Index(request))).report
        return self.run(orchestrator.SubmitJobRequest(index=request)).index

    def upgrade_library(self, name: str = "") -> retrieval.IndexReport:
        """Indexes a library's pictures again with the server's picture model, and keeps all else."""
        return self.run(orchestrator.SubmitJobRequest(index=retrieval.IndexRequest(library=name, upgrade=True))).index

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
        script: str | Path | None = None,
        about: str | About | None = None,
        voiceover: PathLike | None = None,
        montage: bool | Montage = False,
        footage: PathLike | None = None,
        settings: RenderSettings | None = None,
        **options: Any,
    ) -> orchestrator.JobResult:
        """Makes a film from one story. A script is its text, or its Path. Other options are those of MakeRequest."""
        stories = sum(story is not None for story in (genre, script, about, montage or None))
        if stories > 1 or not (stories or voiceover):
            raise BadInput("A film needs one of a genre, a script, a subject, a voice-over and a montage.")
        request = orchestrator.MakeRequest(
            brief=Brief(genre=genre) if isinstance(genre, str) else genre,
            about=About(subject=about) if isinstance(about, str) else about,
            montage=Montage() if montage is True else montage or None,
            voiceover_uri=uri(voiceover),
            footage_uri=uri(footage),
            settings=settings,
            **options,
        )
        if isinstance(script, Path):
            request.script_file.CopyFrom(orchestrator.ScriptFile(name=script.name, data=read_bytes(script)))
        elif script is not None:
            request.script = script
        if not (output and self._is_out_of_reach(output)):
            request.output_uri = uri(output or None)
            return self.run(orchestrator.SubmitJobRequest(make=request))
        is_timeline = request.plan_only and Path(output).suffix.lower() == ".json"
        film = self._free(Path(output).with_suffix(".mp4") if is_timeline else output)
        with film_lock(film):
            if not (request.fresh or request.HasField("earlier")):
                request.earlier.CopyFrom(load_earlier(film.with_suffix(".json")))
            result = self.run(orchestrator.SubmitJobRequest(make=request))
            save_timeline(result.timeline, film.with_suffix(".json"))
            if result.HasField("film"):
                self._fetch(result.film, film)
        result.timeline_uri = film.with_suffix(".json").as_uri()
        return result

    def render(self, timeline: Timeline | PathLike, output: PathLike) -> Film:
        here = self._free(output) if self._is_out_of_reach(output) else None
        request = RenderRequest(timeline=_loaded(timeline), output_uri="" if here else uri(output))
        film = self.run(orchestrator.SubmitJobRequest(render=request)).film
        if here:
            with film_lock(here):
                self._fetch(film, here)
        return film

    def edit(self, timeline: Timeline | PathLike, *edits: Edit, refit: bool = False) -> Timeline:
        request = ApplyEditsRequest(timeline=_loaded(timeline), edits=edits, refit=refit)
        edited = self.stubs.edit.ApplyEdits(request)
        self._notify(edited.notices)
        return edited.timeline

    def relink(self, timeline: Timeline | PathLike, accept: bool = False) -> Timeline:
        """The timeline with its moved files found again, and with `accept`, its changed ones taken as they are."""
        relinked = self.stubs.edit.Relink(RelinkRequest(timeline=_loaded(timeline), accept=accept))
        self._notify(relinked.notices)
        return relinked.timeline

    def _notify(self, notices: Iterable[str]) -> None:
        for notice in notices:
            self.on_progress(Progress(notice=notice))

    def export(self, timeline: Timeline | PathLike, output: PathLike, *, with_media: bool = False) -> None:
        """The extension picks the format: .otio, .xml, .fcpxml, .edl, or .html for a storyboard.

        `with_media` puts what the film uses of its footage in a folder beside it, and links to that.
        """
        request = ExportRequest(timeline=_loaded(timeline), output_uri=uri(output), with_media=with_media)
        target = place(request.output_uri)
        if self._is_out_of_reach(output):
            request.output_uri = (place(self.info().folder_uri) / "exports" / uuid.uuid4().hex / target.name).as_uri()
            request.links_uri = target.parent.as_uri()
        exported = self.stubs.render.Export(request)
        self._notify(exported.notices)
        if request.links_uri:
            for name, file_uri in exported.files.items():
                file = target.parent.joinpath(*Path(name).parts[-2:])
                if below(file, target.parent) and not file.exists():
                    self.download(file_uri, str(file))
                self.delete(file_uri)
            write_keeping(target, b"".join(self.read(exported.uri)).decode())
            self.delete(exported.uri)

    def info(self) -> GetInfoResponse:
        return self.stubs.server.GetInfo(GetInfoRequest())

    def _is_out_of_reach(self, output: PathLike) -> bool:
        """A server writes to this machine's disk only for its owner. For others, the client downloads."""
        return bool(self._server) and uri(output).startswith("file:") and self.info().caller != OWNER.name

    def _free(self, output: PathLike) -> Place:
        from plotreel.media.output import check_output

        film = place(uri(output))
        check_output(film)
        return film

    def _fetch(self, film: Film, target: Place) -> None:
        from plotreel.media.output import replacing

        def download() -> None:
            with replacing(target, b"".join(self.read(film.subtitles_uri)).decode()) as draft, draft.open("wb") as file:
                file.writelines(self.read(film.uri))

        tasks.Task(self.on_progress).run(download)
        film.uri, film.subtitles_uri = target.as_uri(), target.with_suffix(".srt").as_uri()

    def read(self, file_uri: str) -> Iterator[bytes]:
        return (part.data for part in self.stubs.files.Download(files.DownloadRequest(uri=file_uri)))

    def download(self, file_uri: str, output: PathLike) -> None:
        """It replaces no file."""
        target = place(uri(output))
        if target.exists():
            raise Refused(f"{target} is there already, and is left alone. Choose another name.", "OUTPUT_TAKEN")
        with atomic(target) as draft, draft.open("wb") as file:
            file.writelines(self.read(file_uri))

    def delete(self, file_uri: str) -> None:
        """An upload, or a file in the caller's own folder."""
        self.stubs.files.DeleteFile(files.DeleteFileRequest(uri=file_uri))

    def write(
        self, name: str, size: int, chunks: Iterable[bytes], library: str = "", replace: bool = False
    ) -> files.UploadResponse:
        first = files.UploadRequest(library=library, name=name, size=size, replace=replace)
        return self.stubs.files.Upload(chain([first], (files.UploadRequest(data=chunk) for chunk in chunks)))

    def upload(self, path: PathLike, library: str = "") -> files.UploadResponse:
        """Copies a file or folder to the server. To add it to `library`, index the `folder_uri` that comes back."""
        path = Path(path).expanduser().resolve()
        names = {file: file.relative_to(path.parent) for file in [path, *sorted(path.rglob("*"))] if file.is_file()}
        names = {file: name for file, name in names.items() if not any(part[0] == "." for part in name.parts)}
        if not names:
            raise BadInput(f"There is nothing to upload in {path}.")
        for done, (file, name) in enumerate(names.items()):
            self.on_progress(Progress(stage="Uploading", done=done, total=len(names)))
            with file.open("rb") as opened:
                chunks = iter(partial(opened.read, UPLOAD_BYTES), b"")
                stored = self.write(name.as_posix(), file.stat().st_size, chunks, library)
        return files.UploadResponse(uri=f"{stored.folder_uri}/{path.name}", folder_uri=stored.folder_uri)

    def libraries(self) -> list[retrieval.Library]:
        return list(self.stubs.retrieval.ListLibraries(retrieval.ListLibrariesRequest()).libraries)

    def library(self, name: str = "") -> retrieval.Library:
        return self.stubs.retrieval.GetLibrary(retrieval.GetLibraryRequest(name=name)).library

    def remove_library(self, name: str, path: PathLike | None = None) -> int:
        """Forgets a library, or only its sources at or under `path`. Returns how many sources that was."""
        request = retrieval.RemoveLibraryRequest(name=name, uri=None if path is None else uri(path))
        return self.stubs.retrieval.RemoveLibrary(request).removed

    def ban(self, path: PathLike, library: str = "", start_seconds: float = 0, end_seconds: float = 0) -> int:
        """Keeps a source, a span of it or a folder out of every film. Returns how many sources that was."""
        return self._set_ban(path, library, start_seconds, end_seconds, banned=True)

    def unban(self, path: PathLike, library: str = "", start_seconds: float = 0, end_seconds: float = 0) -> int:
        return self._set_ban(path, library, start_seconds, end_seconds, banned=False)

    def _set_ban(self, path: PathLike, library: str, start: float, end: float, banned: bool) -> int:
        span = Span(path=uri(path), start_seconds=start, end_seconds=end)
        return self.stubs.retrieval.SetBan(retrieval.SetBanRequest(library=library, span=span, banned=banned)).sources

    def jobs(self) -> list[orchestrator.Job]:
        return list(self.stubs.orchestrator.ListJobs(orchestrator.ListJobsRequest()).jobs)

    def job(self, job_id: str) -> orchestrator.Job:
        return self.stubs.orchestrator.GetJob(orchestrator.GetJobRequest(id=job_id)).job

    def cancel(self, job_id: str) -> orchestrator.Job:
        return self.stubs.orchestrator.CancelJob(orchestrator.CancelJobRequest(id=job_id)).job

    def run(self, request: orchestrator.SubmitJobRequest) -> orchestrator.JobResult:
        """Submits a job and waits for its result. Ctrl-C cancels it."""
        request.request_id = request.request_id or uuid.uuid4().hex
        try:
            return self.wait(self.stubs.orchestrator.SubmitJob(request).job.id)
        except KeyboardInterrupt:
            # Submitting again finds the job, even if the first answer never came.
            with suppress(PlotreelError):
                self.cancel(self.stubs.orchestrator.SubmitJob(request, timeout=5).job.id)
            raise

    def wait(self, job_id: str) -> orchestrator.JobResult:
        """Follows a job to its end, through restarts of the server."""
        heard: set[str] = set()

        def follow() -> orchestrator.Job:
            stubs = self.stubs
            try:
                for update in stubs.orchestrator.WatchJob(orchestrator.WatchJobRequest(id=job_id)):
                    for notice in update.job.notices:
                        if notice not in heard:
                            self.on_progress(Progress(notice=notice))
                    heard.update(update.job.notices)
                    self.on_progress(update.job.progress)
            except Unavailable:
                self.recover(stubs)
                raise
            return update.job

        job = tasks.Task(self.on_progress).run(lambda: patiently(follow))
        if job.state != orchestrator.JOB_STATE_SUCCEEDED:
            raise from_code(job.error.code, job.error.message, job.error.reason)
        return job.result
