from collections.abc import Iterator
from dataclasses import asdict

import grpc

from plotreel import access, tasks
from plotreel.errors import within
from plotreel.output import check_output
from plotreel.retries import patiently
from plotreel.serving import streamed
from plotreel.settings import settings
from plotreel.stubs import Stubs
from plotreel.v1 import render_pb2 as pb
from plotreel.v1 import render_pb2_grpc as rpc
from plotreel.v1.common_pb2 import Progress

from .conform import conform, swapped
from .export import export
from .film import render
from .layout import Canvas, Piece
from .lettering import Label
from .look import MAX_FILM_SECONDS, completed
from .picture import encode
from .previews import proxy, thumbnail
from .relink import relink
from .sources import media_of
from .workbench import workbench


def _message(piece: Piece, with_before: bool = True) -> pb.Piece:
    return pb.Piece(
        clip=piece.clip,
        first=piece.first,
        frames=piece.frames,
        labels=[pb.Label(**asdict(label)) for label in piece.labels],
        fade=piece.fade,
        before=_message(piece.before, with_before=False) if piece.before and with_before else None,
    )


def _piece(message: pb.Piece, canvas: Canvas) -> Piece:
    within("A piece's length in seconds", canvas.seconds(message.frames), 0.001, MAX_FILM_SECONDS)
    piece = Piece(0, "", 0, message.frames, message.first, fade=message.fade)
    if message.HasField("clip"):
        piece.clip, piece.media = message.clip, media_of(message.clip)
    piece.labels = [Label(x.text, x.start, x.end, x.baseline, x.size, x.dim, x.banded) for x in message.labels]
    piece.before = _piece(message.before, canvas) if message.HasField("before") else None
    return piece


def _collect_notices() -> list[str]:
    """A list that the call's notices are added to."""
    notices: list[str] = []

    def hear(progress: Progress) -> None:
        if progress.notice and progress.notice not in notices:
            notices.append(progress.notice)

    tasks.current().listener = hear
    return notices


class Render(rpc.RenderServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    def Conform(self, request: pb.ConformRequest, context: object) -> pb.ConformResponse:
        notices = _collect_notices()
        relink(request.timeline, self.peers)
        with workbench() as bench:
            timeline = conform(request.timeline, bench, request.trim, planning=True).timeline
        return pb.ConformResponse(timeline=timeline, notices=notices)

    def Relink(self, request: pb.RelinkRequest, context: object) -> pb.RelinkResponse:
        notices = _collect_notices()
        relink(request.timeline, self.peers, request.accept)
        return pb.RelinkResponse(timeline=request.timeline, notices=notices)

    def CheckOutput(self, request: pb.CheckOutputRequest, context: object) -> pb.CheckOutputResponse:
        completed(request.settings)
        if request.output_uri:
            check_output(access.writable(request.output_uri))
        return pb.CheckOutputResponse()

    def Render(self, request: pb.RenderRequest, context: object) -> Iterator[pb.RenderResponse]:
        output, farm = access.writable(request.output_uri), self._farm if settings().render_spread else None

        def work() -> pb.RenderResponse:
            relink(request.timeline, self.peers)
            return pb.RenderResponse(film=render(request.timeline, output, farm))

        return streamed(pb.RenderResponse, work)

    def _farm(self, piece: Piece, canvas: Canvas) -> None:
        patiently(lambda: self.peers.render.Encode(pb.EncodeRequest(settings=canvas.look, piece=_message(piece))))

    def Encode(self, request: pb.EncodeRequest, context: object) -> pb.EncodeResponse:
        canvas = Canvas(completed(request.settings))
        with workbench(evict=False) as bench:
            encode(_piece(request.piece, canvas), canvas, bench, threads=1)
        return pb.EncodeResponse()

    def Swap(self, request: pb.SwapRequest, context: object) -> pb.SwapResponse:
        relink(request.timeline, self.peers)
        choice = request.clip if request.HasField("clip") else request.alternative
        with workbench() as bench:
            return pb.SwapResponse(timeline=swapped(request.timeline, request.scene, choice, bench))

    def Export(self, request: pb.ExportRequest, context: object) -> pb.ExportResponse:
        relink(request.timeline, self.peers)
        export(request.timeline, output := access.writable(request.output_uri))
        return pb.ExportResponse(uri=output.as_uri())

    def Preview(self, request: pb.PreviewRequest, context: object) -> pb.PreviewResponse:
        with workbench(evict=request.moving) as bench:
            file = (proxy if request.moving else thumbnail)(request.clip, bench)
            kind = "video/mp4" if file.suffix == ".mp4" else "image/jpeg"
            return pb.PreviewResponse(data=file.read_bytes(), media_type=kind)


def stay(peers: Stubs) -> None:
    if settings().render_spread:
        # Otherwise all of a film's scenes go to whichever replica connects first.
        peers.channels["render"].channel.subscribe(lambda _: None, try_to_connect=True)


def warm() -> None:
    from plotreel.models.voice import load_voice

    load_voice(settings().voice)


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_RenderServiceServicer_to_server(Render(peers), server)
