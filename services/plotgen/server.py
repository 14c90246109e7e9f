import secrets
from collections.abc import Iterator

import grpc

from plotreel import tasks
from plotreel.errors import BadInput, Refused, within
from plotreel.serving import streamed
from plotreel.settings import settings
from plotreel.stubs import Stubs
from plotreel.v1 import plotgen_pb2 as pb
from plotreel.v1 import plotgen_pb2_grpc as rpc

from .instruct import InstructWriter
from .outline import write_plots

MAX_SENTENCES, MAX_PLOTS, MAX_CHARACTERS = 40, 64, 500


class Plotgen(rpc.PlotgenServiceServicer):
    def WritePlots(self, request: pb.WritePlotsRequest, context: object) -> Iterator[pb.WritePlotsResponse]:
        brief, count = request.brief, request.count or 1
        brief.genre, brief.start = " ".join(brief.genre.split()), " ".join(brief.start.split())
        brief.sentences = brief.sentences or 8
        if not brief.genre:
            raise BadInput("The genre is empty. Name one, such as crime.")
        within("The number of sentences", brief.sentences, 1, MAX_SENTENCES)
        within("The number of plots", count, 1, MAX_PLOTS)
        within(
            "A genre's or opening's length in characters",
            max(len(brief.genre), len(brief.start)),
            1,
            MAX_CHARACTERS,
        )
        seed = brief.seed if brief.HasField("seed") else secrets.randbits(32)

        def work() -> pb.WritePlotsResponse:
            tasks.report("Writing the plot")
            plots = write_plots(InstructWriter(brief.writer or settings().writer), brief, count, seed)
            if len(plots) < count:
                raise Refused("The writer gave no usable plot. Try another seed, genre or --writer.", "NO_PLOT")
            return pb.WritePlotsResponse(plots=plots)

        return streamed(pb.WritePlotsResponse, work)


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_PlotgenServiceServicer_to_server(Plotgen(), server)
