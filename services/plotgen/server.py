import secrets
from collections.abc import Iterator

import grpc

from plotreel.errors import BadInput, within
from plotreel.models.device import precision_named
from plotreel.models.language import language_model
from plotreel.presets import with_preset
from plotreel.rpc.service import Service
from plotreel.rpc.serving import streamed
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1 import plotgen_pb2 as pb
from plotreel.v1 import plotgen_pb2_grpc as rpc

from .outline import outline_writer, write_outlines
from .perplexity import perplexity
from .writers import find_writer, model_named

MAX_SENTENCES, MAX_PLOTS, MAX_CHARACTERS = 40, 64, 500
MAX_ITEMS, MAX_ASKED, MAX_BAG, MAX_TEXTS = 100, 4000, 10_000, 1000


class Plotgen(Service, rpc.PlotgenServiceServicer):
    def preload(self) -> None:
        writer = find_writer(pb.Brief())
        outline_writer(writer.model) if writer.chats else language_model(writer.model, "int8")

    def register(self, server: grpc.Server) -> None:
        rpc.add_PlotgenServiceServicer_to_server(self, server)

    def WritePlots(self, request: pb.WritePlotsRequest, context: object) -> Iterator[pb.WritePlotsResponse]:
        brief, count = with_preset(request.brief), request.count or 1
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
        items = [*brief.characters, *brief.events, *brief.material]
        within("The number of characters, events and material", len(items), 0, MAX_ITEMS)
        within("The number of entries in a bag", len(brief.steering.bag), 0, MAX_BAG)
        longest = max(map(len, [*items, *brief.steering.bag]), default=0)
        within("The length of a character, event or other entry", longest, 0, MAX_CHARACTERS)
        asked = sum(map(len, [*brief.characters, *brief.events]))
        within("The length of all the characters and events together", asked, 0, MAX_ASKED)
        within("top_k", brief.top_k, 0, 1000)
        within("The temperature", brief.temperature, 0, 10)
        seed = brief.seed if brief.HasField("seed") else secrets.randbits(32)

        def work() -> pb.WritePlotsResponse:
            writer = find_writer(brief)
            tasks.report("Writing the plot")
            if writer.chats and not brief.HasField("steering"):
                return pb.WritePlotsResponse(plots=write_outlines(outline_writer(writer.model), brief, count, seed))
            # Only this path needs torch.
            from .prose import write_prose

            return pb.WritePlotsResponse(plots=write_prose(writer, brief, count, seed))

        return streamed(pb.WritePlotsResponse, work)

    def Perplexity(self, request: pb.PerplexityRequest, context: object) -> pb.PerplexityResponse:
        within("The number of texts", len(request.texts), 0, MAX_TEXTS)
        within("A text's length in characters", max(map(len, request.texts), default=0), 0, 100_000)
        model = language_model(model_named(request.model or settings().writer), precision_named(request.precision))
        return pb.PerplexityResponse(perplexities=[perplexity(text, model) for text in request.texts])
