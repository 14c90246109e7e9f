import grpc

from plotreel.errors import within
from plotreel.models.device import precision_named
from plotreel.rpc.service import Service
from plotreel.v1 import summarizer_pb2 as pb
from plotreel.v1 import summarizer_pb2_grpc as rpc

from .bart import load, merge

MAX_PAIRS = 1000


class Summarizer(Service, rpc.SummarizerServiceServicer):
    def preload(self) -> None:
        load("int8")

    def register(self, server: grpc.Server) -> None:
        rpc.add_SummarizerServiceServicer_to_server(self, server)

    def Merge(self, request: pb.MergeRequest, context: object) -> pb.MergeResponse:
        within("The number of pairs", len(request.pairs), 0, MAX_PAIRS)
        pairs = [(pair.sentence, pair.subtitle) for pair in request.pairs]
        within("A text's length in characters", max((len(t) for pair in pairs for t in pair), default=0), 0, 10_000)
        return pb.MergeResponse(merged=merge(pairs, precision_named(request.precision)))
