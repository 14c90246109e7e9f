"""Bytes to and from the page: uploads, downloads, previews and playback."""

import html
import io
import json
import mimetypes
import re
from collections.abc import Iterator
from functools import partial

from flask import Blueprint, Response, request, send_file

from plotreel.client import UPLOAD_BYTES
from plotreel.errors import Refused
from plotreel.rpc.stubs import Stubs
from plotreel.timeline.files import as_dict, cut_of
from plotreel.v1.files_pb2 import DownloadRequest, DownloadResponse
from plotreel.v1.render_pb2 import PlanPlaybackRequest, PlayRequest, PreviewRequest
from plotreel.v1.timeline_pb2 import Clip, Timeline

from .backend import Backend
from .calls import parsed
from .views import Document

_SRT_TIMES = re.compile(r"(?m)^(\d+:\d\d:\d\d),(\d{3}) --&gt; (\d+:\d\d:\d\d),(\d{3})$")


def _as_vtt(srt: str) -> str:
    return "WEBVTT\n\n" + _SRT_TIMES.sub(r"\1.\2 --> \3.\4", html.escape(srt, quote=False))


def media(backend: Backend) -> Blueprint:
    routes = Blueprint("media", __name__)

    @routes.post("/upload")
    def upload() -> Document:
        chunks = iter(partial(request.stream.read, UPLOAD_BYTES), b"")
        name, library, size = request.args["name"], request.args.get("library", ""), request.content_length or 0
        write = partial(backend.client.write, name, size, chunks, library, replace="replace" in request.args)
        return as_dict(backend.call(lambda _: write(), repeatable=False))

    @routes.get("/preview")
    def preview() -> Response:
        asked = PreviewRequest(clip=parsed(request.args["clip"], Clip()), moving="moving" in request.args)
        shown = backend.call(lambda stubs: stubs.render.Preview(asked))
        response = send_file(io.BytesIO(shown.data), shown.media_type)
        response.headers["Cache-Control"] = "private, max-age=600"
        return response

    @routes.get("/file")
    def file() -> Response:
        uri, start = request.args["uri"], max(0, request.range.ranges[0][0]) if request.range else 0

        def begin(stubs: Stubs) -> tuple[DownloadResponse, Iterator[DownloadResponse]]:
            parts = stubs.files.Download(DownloadRequest(uri=uri, offset=start))
            return next(parts), parts

        first, rest = backend.call(begin)

        def body() -> Iterator[bytes]:
            yield first.data
            yield from (part.data for part in rest)

        response = Response(body(), 206 if request.range else 200, mimetype=mimetypes.guess_type(uri)[0])
        response.content_length, response.accept_ranges = first.size - start, "bytes"
        if request.range:
            response.headers["Content-Range"] = f"bytes {start}-{first.size - 1}/{first.size}"
        # Never shown as a page of this site, whatever it holds. The link names it.
        response.headers["Content-Disposition"] = "attachment"
        return response

    @routes.get("/captions")
    def captions() -> Response:
        srt = backend.call(lambda _: b"".join(backend.client.read(request.args["uri"])))
        return Response(_as_vtt(srt.decode(errors="replace")), mimetype="text/vtt")

    @routes.get("/projects/<project_id>/timeline")
    def timeline(project_id: str) -> Response:
        document = as_dict(backend.project(project_id).project.timeline)
        return Response(json.dumps(document, indent=2, ensure_ascii=False), mimetype="application/json")

    def played(project_id: str, cut: str) -> Timeline:
        timeline = backend.project(project_id).project.timeline
        if cut_of(timeline) != cut:
            raise Refused("The film has changed.", "CONFLICT")
        return timeline

    @routes.get("/projects/<project_id>/<cut>/playback")
    def playback(project_id: str, cut: str) -> Document:
        asked = PlanPlaybackRequest(timeline=played(project_id, cut))
        return as_dict(backend.call(lambda stubs: stubs.render.PlanPlayback(asked)))

    @routes.get("/projects/<project_id>/<cut>/<any(picture, sound):kind>/<int(max=1000000):place>")
    def piece(project_id: str, cut: str, kind: str, place: int) -> Response:
        asked = PlayRequest(timeline=played(project_id, cut), sound=kind == "sound", place=place)
        return Response(backend.call(lambda stubs: stubs.render.Play(asked)).data, mimetype="video/mp4")

    return routes
