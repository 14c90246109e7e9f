from collections.abc import Iterator

import grpc

from plotreel import tasks
from plotreel.files import local_path
from plotreel.serving import streamed
from plotreel.stubs import Stubs
from plotreel.v1 import render_pb2 as pb
from plotreel.v1 import render_pb2_grpc as rpc
from plotreel.v1.common_pb2 import Progress

from .cache import workbench
from .conform import conform, swapped
from .film import render
from .look import completed
from .output import check_output


class Render(rpc.RenderServiceServicer):
    def Conform(self, request: pb.ConformRequest, context: object) -> pb.ConformResponse:
        heard: list[Progress] = []
        tasks.current().listener = heard.append
        with workbench() as bench:
            timeline = conform(request.timeline, bench, request.trim, planning=True).timeline
        return pb.ConformResponse(timeline=timeline, notices=[progress.notice for progress in heard if progress.notice])

    def CheckOutput(self, request: pb.CheckOutputRequest, context: object) -> pb.CheckOutputResponse:
        completed(request.settings)
        if request.output_uri:
            check_output(local_path(request.output_uri))
        return pb.CheckOutputResponse()

    def Render(self, request: pb.RenderRequest, context: object) -> Iterator[pb.RenderResponse]:
        output = local_path(request.output_uri)
        return streamed(pb.RenderResponse, lambda: pb.RenderResponse(film=render(request.timeline, output)))

    def Swap(self, request: pb.SwapRequest, context: object) -> pb.SwapResponse:
        with workbench() as bench:
            return pb.SwapResponse(timeline=swapped(request.timeline, request.scene, request.alternative, bench))

    def Export(self, request: pb.ExportRequest, context: object) -> pb.ExportResponse:
        # Most servers never export, and OpenTimelineIO is slow to import.
        from .export import export

        export(request.timeline, output := local_path(request.output_uri))
        return pb.ExportResponse(uri=output.as_uri())


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_RenderServiceServicer_to_server(Render(), server)
