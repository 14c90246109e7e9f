"""The page's files, and the gRPC API as JSON. Every decision about a film is made behind that API."""

import io
import json
import mimetypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from flask import Flask, Response, g, request, send_file
from google.protobuf import descriptor_pool, json_format, message_factory
from werkzeug.exceptions import HTTPException

from plotreel.client import UPLOAD_BYTES, Client
from plotreel.errors import BadInput, NotFound, PlotreelError, explain
from plotreel.rpc.retries import patiently
from plotreel.rpc.stubs import full_name
from plotreel.runtime.tasks import Task
from plotreel.timeline.files import as_dict
from plotreel.v1.files_pb2 import DownloadRequest
from plotreel.v1.render_pb2 import PreviewRequest
from plotreel.v1.timeline_pb2 import Clip

from .sign_in import SignIn

MAX_JSON_BYTES = 64 * 2**20
CALLS = {
    "server": "GetInfo",
    "orchestrator": "SubmitJob GetJob WatchJob CancelJob ListJobs",
    "files": "DeleteFile",
    "projects": "SaveProject GetProject ListProjects DeleteProject",
    "retrieval": "Search ListLibraries GetLibrary RemoveLibrary",
    "edit": "ApplyEdits",
    "render": "Conform Swap Export",
}
STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _described(error: PlotreelError) -> dict[str, Any]:
    return {"error": error.facts()}


def _as_caller[T](work: Callable[[], T]) -> T:
    return Task(caller=g.caller).run(work)


def _lines(first: Any, rest: Iterator[Any]) -> Iterator[str]:
    yield json.dumps(as_dict(first)) + "\n"
    try:
        yield from (json.dumps(as_dict(message)) + "\n" for message in rest)
    except PlotreelError as error:
        yield json.dumps(_described(error)) + "\n"


def create_app(client: Client, sign_in_rules: SignIn) -> Flask:
    app = Flask(__name__)

    @app.before_request
    def admit() -> None:
        sign_in_rules.check_origin()
        if request.endpoint not in ("page", "static", "sign_in"):
            g.caller = sign_in_rules.caller(request.cookies.get(sign_in_rules.cookie, ""))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(Exception)
    def fail(error: Exception) -> tuple[dict[str, Any], int]:
        if isinstance(error, HTTPException):
            return _described(BadInput(error.description or error.name)), error.code or 400
        known = explain(error)
        return _described(known), STATUSES.get(known.code, 500)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/sign-in")
    def sign_in() -> Response:
        request.max_content_length = 1000
        secret = request.get_data(as_text=True).strip()
        sign_in_rules.caller(secret)
        response = Response(status=204)
        response.set_cookie(sign_in_rules.cookie, secret, httponly=True, samesite="Strict", secure=request.is_secure)
        return response

    @app.post("/api/<service>/<name>")
    def call(service: str, name: str) -> Response:
        if name not in CALLS.get(service, "").split():
            raise NotFound(f"The studio has no call {name}.")
        method = descriptor_pool.Default().FindMethodByName(f"{full_name(service)}.{name}")
        request.max_content_length = MAX_JSON_BYTES
        try:
            message = json_format.ParseDict(request.json, message_factory.GetMessageClass(method.input_type)())
        except json_format.ParseError as error:
            raise BadInput(str(error).splitlines()[0]) from None
        answer = _as_caller(partial(getattr(getattr(client.stubs, service), name), message))
        if method.server_streaming:
            return Response(_lines(_as_caller(partial(next, answer)), answer), mimetype="application/x-ndjson")
        return Response(json.dumps(as_dict(answer)), mimetype="application/json")

    @app.post("/upload")
    def upload() -> dict[str, Any]:
        chunks = iter(partial(request.stream.read, UPLOAD_BYTES), b"")
        name, library, size = request.args["name"], request.args.get("library", ""), request.content_length or 0
        return as_dict(_as_caller(lambda: client.write(name, size, chunks, library)))

    @app.get("/preview")
    def preview() -> Response:
        start, end = (request.args.get(name, 0.0, float) for name in ("start", "end"))
        clip = Clip(path=request.args["path"], start_seconds=start, end_seconds=end)
        clip.audio_track = min(abs(request.args.get("track", 0, int)), 1000)
        asked = PreviewRequest(clip=clip, moving="moving" in request.args)
        shown = _as_caller(lambda: patiently(lambda: client.stubs.render.Preview(asked)))
        response = send_file(io.BytesIO(shown.data), shown.media_type)
        response.headers["Cache-Control"] = "private, max-age=600"
        return response

    @app.get("/file")
    def file() -> Response:
        uri, start = request.args["uri"], max(0, request.range.ranges[0][0]) if request.range else 0
        parts = client.stubs.files.Download(DownloadRequest(uri=uri, offset=start))
        first = _as_caller(partial(next, parts))

        def body() -> Iterator[bytes]:
            yield first.data
            yield from (part.data for part in parts)

        response = Response(body(), 206 if request.range else 200, mimetype=mimetypes.guess_type(uri)[0])
        response.content_length, response.accept_ranges = first.size - start, "bytes"
        if request.range:
            response.headers["Content-Range"] = f"bytes {start}-{first.size - 1}/{first.size}"
        # Never shown as a page of this site, whatever it holds. The link names it.
        response.headers["Content-Disposition"] = "attachment"
        return response

    return app
