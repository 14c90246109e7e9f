import secrets
from collections.abc import Iterator

import grpc

from plotreel.errors import BadInput, within
from plotreel.models.device import precision_named
from plotreel.presets import with_preset
from plotreel.rpc.service import Service
from plotreel.rpc.serving import streamed
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1 import plotgen_pb2 as pb
from plotreel.v1 import plotgen_pb2_grpc as rpc

from .account import write_account
from .chat import chat_with
from .fiction.revising import revise
from .fiction.telling import write_stories
from .writers import find_writer, model_named

MAX_SENTENCES, MAX_PLOTS, MAX_CHARACTERS = 40, 64, 500
MAX_ITEMS, MAX_ASKED, MAX_BAG, MAX_TEXTS = 100, 4000, 10_000, 1000
MAX_EVIDENCE = 200


class Plotgen(Service, rpc.PlotgenServiceServicer):
    def preload(self) -> None:
        writer = find_writer(pb.Brief())
        if writer.chats:
            chat_with(writer.model)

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
                return pb.WritePlotsResponse(plots=write_stories(chat_with(writer.model), brief, count, seed))
            # Only this path needs torch.
            from .prose import write_prose

            return pb.WritePlotsResponse(plots=write_prose(writer, brief, count, seed))

        return streamed(pb.WritePlotsResponse, work)

    def WriteAccount(self, request: pb.WriteAccountRequest, context: object) -> Iterator[pb.WriteAccountResponse]:
        within("The number of pieces of evidence", len(request.evidence), 1, MAX_EVIDENCE)
        within("A subject's length in characters", len(request.subject), 1, MAX_CHARACTERS)
        longest = max(len(evidence.text + evidence.title) for evidence in request.evidence)
        within("The length of a piece of evidence", longest, 0, MAX_ASKED)

        def work() -> pb.WriteAccountResponse:
            writer = find_writer(pb.Brief(writer=request.writer))
            if not writer.chats:
                raise BadInput("A factual film needs a --writer that follows instructions.", "WRITER")
            return pb.WriteAccountResponse(plot=write_account(chat_with(writer.model), request))

        return streamed(pb.WriteAccountResponse, work)

    def Revise(self, request: pb.ReviseRequest, context: object) -> Iterator[pb.ReviseResponse]:
        within("The number of lines", len(request.mismatches), 0, MAX_ITEMS)
        longest = max((len(mismatch.sentence + mismatch.shown) for mismatch in request.mismatches), default=0)
        within("The length of a line and its picture's description", longest, 0, MAX_ASKED)

        def work() -> pb.ReviseResponse:
            writer = find_writer(pb.Brief(writer=request.writer))
            if not writer.chats:
                return pb.ReviseResponse(sentences=[""] * len(request.mismatches))
            return pb.ReviseResponse(sentences=revise(chat_with(writer.model), request.mismatches))

        return streamed(pb.ReviseResponse, work)

    def Perplexity(self, request: pb.PerplexityRequest, context: object) -> pb.PerplexityResponse:
        within("The number of texts", len(request.texts), 0, MAX_TEXTS)
        within("A text's length in characters", max(map(len, request.texts), default=0), 0, 100_000)
        model, exact = model_named(request.model or settings().scorer), precision_named(request.precision) == "float32"
        from .perplexity import perplexity

        return pb.PerplexityResponse(perplexities=[perplexity(text, model, exact) for text in request.texts])
