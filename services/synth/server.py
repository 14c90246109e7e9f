import grpc

from plotreel.errors import within
from plotreel.models import trained
from plotreel.models.device import on_gpu
from plotreel.rpc.service import Service
from plotreel.v1 import synth_pb2 as pb
from plotreel.v1 import synth_pb2_grpc as rpc

from .drawing import draw, find_model, load

MAX_BEATS, MAX_CHARACTERS, MAX_SECONDS = 1000, 2000, 300


class Synth(Service, rpc.SynthServiceServicer):
    def preload(self) -> None:
        # A pod that is to use a GPU, and cannot, must not become ready.
        on_gpu()
        if trained.latest("synth"):
            load(find_model(""))

    def register(self, server: grpc.Server) -> None:
        rpc.add_SynthServiceServicer_to_server(self, server)

    def Draw(self, request: pb.DrawRequest, context: object) -> pb.DrawResponse:
        within("The number of sentences", len(request.beats), 0, MAX_BEATS)
        for beat in request.beats:
            within("A sentence's length in characters", len(beat.text), 0, MAX_CHARACTERS)
            within("A drawn scene's length in seconds", beat.seconds, 0, MAX_SECONDS)
        model, lengths = find_model(request.model), [beat.seconds for beat in request.beats]
        clips = draw(model, [beat.text for beat in request.beats], lengths, request.seed) if any(lengths) else []
        return pb.DrawResponse(clips=clips)
