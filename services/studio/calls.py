"""The gRPC API as JSON. Every decision about a film is made behind that API."""

from contextlib import closing

from flask import Blueprint, Response, request
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.message import Message

from plotreel.errors import BadInput, NotFound
from plotreel.rpc.stubs import Stubs, full_name
from plotreel.v1.orchestrator_pb2 import Job, WatchJobRequest
from plotreel.v1.projects_pb2 import ChangeProjectRequest
from plotreel.v1.render_pb2 import ExportRequest

from .backend import Backend
from .views import Document, project_view, view_of

MAX_JSON_BYTES = 64 * 2**20
CALLS = {
    "server": "GetInfo",
    "orchestrator": "SubmitJob CancelJob ListJobs",
    "files": "DeleteFile DeleteUploads",
    "projects": "SaveProject ListProjects DeleteProject",
    "retrieval": "Search ListLibraries GetLibrary ListClips SetBan RemoveLibrary",
}


def parsed[M: Message](text: str | bytes, message: M) -> M:
    try:
        return json_format.Parse(text, message)
    except (json_format.ParseError, UnicodeError) as error:
        raise BadInput(str(error).splitlines()[0]) from None


def _sent[M: Message](message: M) -> M:
    request.max_content_length = MAX_JSON_BYTES
    return parsed(request.get_data(), message)


def calls(backend: Backend) -> Blueprint:
    routes = Blueprint("calls", __name__)

    @routes.post("/api/<service>/<name>")
    def call(service: str, name: str) -> Document:
        if name not in CALLS.get(service, "").split():
            raise NotFound(f"The studio has no call {name}.")
        method = descriptor_pool.Default().FindMethodByName(f"{full_name(service)}.{name}")
        message = _sent(message_factory.GetMessageClass(method.input_type)())
        return view_of(backend.call(lambda stubs: getattr(getattr(stubs, service), name)(message)))

    @routes.get("/projects/<project_id>")
    def project(project_id: str) -> Document | Response:
        stored = backend.project(project_id).project
        is_known = stored.revision == request.args.get("known", 0, int)
        return Response(status=204) if is_known else project_view(stored)

    @routes.post("/projects/<project_id>")
    def change(project_id: str) -> Document:
        asked = _sent(ChangeProjectRequest())
        asked.id = project_id
        changed = backend.call(lambda stubs: stubs.projects.ChangeProject(asked))
        view = project_view(changed.project)
        changed.ClearField("project")
        return view_of(changed) | {"project": view}

    @routes.post("/projects/<project_id>/export")
    def export(project_id: str) -> Document:
        """Its `output_uri` is only a name. What an export links to must outlast the project, unless it is packed."""
        asked, found = _sent(ExportRequest()), backend.project(project_id)
        folder = found.exports_uri if asked.zipped else found.lasting_exports_uri
        asked.output_uri = f"{folder}/{asked.output_uri.rpartition('/')[2]}"
        asked.timeline.CopyFrom(found.project.timeline)
        return view_of(backend.call(lambda stubs: stubs.render.Export(asked)))

    @routes.get("/jobs/<job_id>")
    def job(job_id: str) -> Document:
        """The page asks again and again, since a stream would hold one of a browser's few connections."""

        def latest(stubs: Stubs) -> Job:
            # Watching, unlike getting, resumes a job that was interrupted.
            with closing(stubs.orchestrator.WatchJob(WatchJobRequest(id=job_id))) as updates:  # type: ignore[type-var]
                return next(updates).job

        found = backend.call(latest)
        if found.HasField("result"):
            found.result.ClearField("timeline")
        return view_of(found)

    return routes
