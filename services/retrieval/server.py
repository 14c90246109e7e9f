from collections.abc import Iterator
from contextlib import suppress

import grpc

from plotreel.errors import BadInput, NotFound, Refused, within
from plotreel.models.catalogue import ENCODERS
from plotreel.models.device import ctranslate2_options
from plotreel.models.encoder import encoder
from plotreel.presets import with_preset
from plotreel.rpc import access
from plotreel.rpc.service import Service
from plotreel.rpc.serving import streamed
from plotreel.runtime import tasks
from plotreel.runtime.locks import named_lock
from plotreel.runtime.settings import settings
from plotreel.storage.places import place, stored
from plotreel.timeline.checks import check_framing
from plotreel.timeline.files import MAX_SCENES
from plotreel.timeline.settings import completed
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1 import retrieval_pb2_grpc as rpc
from plotreel.v1.timeline_pb2 import SourceFile

from .bans import check_footage, listed_bans, set_ban
from .index.folders import listed_folders
from .index.indexer import Indexer
from .index.locks import sole_writer
from .index.metadata import Metadata
from .index.upgrade import upgrade
from .library import Library, library_names
from .listening.quotes import QuoteFinder
from .listening.recordings import time_words, transcribe
from .material.claims import verdicts_on
from .material.descriptions import describe_spans
from .material.gathering import gather
from .material.research import research
from .removal import remove_library, remove_sources
from .search.names import new_names
from .search.searcher import Searcher
from .store import open_store

MAX_COMPARISONS, MAX_CHARACTERS = 100_000, 100_000
MAX_CLAIMS = MAX_QUOTES = MAX_HIGHLIGHTS = 1000
MAX_QUOTE_CHARACTERS, MAX_SCRIPT_CHARACTERS = 2000, 500_000
MAX_DESCRIBED, MAX_EVIDENCE, MAX_SUBJECT_CHARACTERS = 100, 200, 500


def _describe(library: Library) -> pb.Library:
    return pb.Library(
        name=library.name,
        embedder=library.manifest.embedder,
        picture_model=library.manifest.picture_model,
        embedder_revision=library.manifest.embedder_revision,
        picture_model_revision=library.manifest.picture_model_revision,
        source_count=library.store.count(library.videos) - 1,
        clip_count=library.store.count(library.clips),
        shot_count=library.store.count(library.shots) if library.has_shots else 0,
    )


class Retrieval(Service, rpc.RetrievalServiceServicer):
    def preload(self) -> None:
        for name, graph in ENCODERS:
            encoder(getattr(settings(), name), graph)
        new_names("", "Warm")
        # A pod that is to use a GPU, and cannot, must not become ready.
        ctranslate2_options("int8")

    def register(self, server: grpc.Server) -> None:
        rpc.add_RetrievalServiceServicer_to_server(self, server)

    def Index(self, request: pb.IndexRequest, context: object) -> Iterator[pb.IndexResponse]:
        def work() -> pb.IndexResponse:
            metadata = Metadata(access.readable(request.metadata_uri)) if request.metadata_uri else None
            with sole_writer(request.library, request.shards > 1):
                library = Library(open_store(), request.library)
                if request.upgrade:
                    return pb.IndexResponse(report=upgrade(library))
                indexer = Indexer(library, request)
                return pb.IndexResponse(report=indexer.run(access.readable(request.folder_uri).resolve(), metadata))

        return streamed(pb.IndexResponse, work)

    def Search(self, request: pb.SearchRequest, context: object) -> pb.SearchResponse:
        return pb.SearchResponse(
            rankings=Searcher(Library(open_store(), request.library), with_preset(request)).rankings()
        )

    def Describe(self, request: pb.DescribeRequest, context: object) -> pb.DescribeResponse:
        library = Library(open_store(), request.library)
        within("The number of subjects or spans", max(len(request.subjects), len(request.spans)), 0, MAX_DESCRIBED)
        longest = max(map(len, [request.genre, *request.subjects]))
        within("A genre's or subject's length in characters", longest, 0, MAX_SUBJECT_CHARACTERS)
        if request.spans:
            return pb.DescribeResponse(material=describe_spans(library, request.spans))
        return gather(library, request)

    def Research(self, request: pb.ResearchRequest, context: object) -> pb.ResearchResponse:
        request.subject, request.limit = " ".join(request.subject.split()), request.limit or 10
        if not request.subject:
            raise BadInput("The subject is empty. Say what the film is about.", "EMPTY_QUERY")
        within("A subject's length in characters", len(request.subject), 1, MAX_SUBJECT_CHARACTERS)
        within("The limit on evidence", request.limit, 1, MAX_EVIDENCE)
        return pb.ResearchResponse(evidence=research(Library(open_store(), request.library), request))

    def Compare(self, request: pb.CompareRequest, context: object) -> pb.CompareResponse:
        within("The number of texts", len(request.firsts), 0, MAX_COMPARISONS)
        if len(request.firsts) != len(request.seconds):
            raise BadInput("There must be as many second texts as first ones.")
        model = (
            encoder(access.model(request.embedder), "sentences")
            if request.embedder
            else Library(open_store(), request.library).embedder
        )
        texts = list(dict.fromkeys([*request.firsts, *request.seconds]))
        within("A text's length in characters", max(map(len, texts), default=0), 0, MAX_CHARACTERS)
        vectors = dict(zip(texts, model.embed(texts), strict=True))
        cosines = [vectors[a] @ vectors[b] for a, b in zip(request.firsts, request.seconds, strict=True)]
        pairs = zip(cosines, request.firsts, request.seconds, strict=True)
        return pb.CompareResponse(
            comparisons=[pb.Comparison(similarity=cosine, new_names=new_names(a, b)) for cosine, a, b in pairs]
        )

    def CheckClaims(self, request: pb.CheckClaimsRequest, context: object) -> pb.CheckClaimsResponse:
        within("The number of claims", len(request.claims), 0, MAX_CLAIMS)
        if len(request.claims) != len(request.sources):
            raise BadInput("There must be a source for each claim.")
        longest = max(map(len, [*request.claims, *request.sources]), default=0)
        within("A text's length in characters", longest, 0, MAX_CHARACTERS)
        return pb.CheckClaimsResponse(verdicts=verdicts_on(request.claims, request.sources))

    def FindQuotes(self, request: pb.FindQuotesRequest, context: object) -> pb.FindQuotesResponse:
        within("The number of quotes", len(request.quotes), 0, MAX_QUOTES)
        within("A quote's length in characters", max(map(len, request.quotes), default=0), 0, MAX_QUOTE_CHARACTERS)
        finder = QuoteFinder(Library(open_store(), request.library), request)
        return pb.FindQuotesResponse(bites=tasks.parallel(finder.find, request.quotes))

    def TimeWords(self, request: pb.TimeWordsRequest, context: object) -> pb.TimeWordsResponse:
        within("The number of clips", len(request.clips), 0, MAX_SCENES)
        tasks.parallel(lambda clip: time_words(open_store(), clip, request.language in ("", "en")), request.clips)
        return pb.TimeWordsResponse(clips=request.clips)

    def Transcribe(self, request: pb.TranscribeRequest, context: object) -> Iterator[pb.TranscribeResponse]:
        within("A script's length in characters", sum(map(len, request.script)), 0, MAX_SCRIPT_CHARACTERS)
        path = access.readable(request.uri)
        return streamed(pb.TranscribeResponse, lambda: transcribe(path, request.script, request.language))

    def FindHighlights(self, request: pb.FindHighlightsRequest, context: object) -> pb.FindHighlightsResponse:
        # OpenCV is slow to import, and a search has no need of it.
        from .material.highlights import highlights

        within("The number of shots", request.count, 1, MAX_HIGHLIGHTS)
        return pb.FindHighlightsResponse(rankings=highlights(Library(open_store(), request.library), request))

    def FindFraming(self, request: pb.FindFramingRequest, context: object) -> pb.FindFramingResponse:
        from .framing.shots import framing_of

        within("The number of shots", len(request.shots), 0, MAX_DESCRIBED)
        for shot in request.shots:
            within("A text's length in characters", len(shot.text), 0, MAX_QUOTE_CHARACTERS)
            check_framing(shot.framing)
        look = completed(request.settings)
        return pb.FindFramingResponse(framings=tasks.parallel(lambda shot: framing_of(shot, look), request.shots))

    def ListLibraries(self, request: pb.ListLibrariesRequest, context: object) -> pb.ListLibrariesResponse:
        response = pb.ListLibrariesResponse()
        for name in library_names(open_store()):
            try:
                response.libraries.append(_describe(Library(open_store(), name)))
            except (Refused, NotFound) as error:
                response.libraries.add(name=name, problem=str(error))
        return response

    def FindSources(self, request: pb.FindSourcesRequest, context: object) -> pb.FindSourcesResponse:
        digests = {file.digest for file in request.files if file.digest}
        paths = {file.path for file in request.files if not file.digest}
        response = pb.FindSourcesResponse()
        for name in library_names(open_store()):
            with suppress(Refused):
                for source in sorted(Library(open_store(), name).sources(), key=lambda source: source.path):
                    if (source.digest in digests or source.path in paths) and source.at_hand:
                        response.found.add(library=name, file=SourceFile(path=source.path, digest=source.digest))
        return response

    def CheckFootage(self, request: pb.CheckFootageRequest, context: object) -> pb.CheckFootageResponse:
        return check_footage(open_store(), request.files)

    def SetBan(self, request: pb.SetBanRequest, context: object) -> pb.SetBanResponse:
        name = request.library or "default"
        access.require_library(name, write=True)
        with named_lock(f"plotreel.{name}.bans", "Waiting for another change to the bans"):
            return pb.SetBanResponse(sources=set_ban(Library(open_store(), name), request.span, request.banned))

    def GetLibrary(self, request: pb.GetLibraryRequest, context: object) -> pb.GetLibraryResponse:
        library = Library(open_store(), request.name)
        described, uploads = _describe(library), f"{stored('footage').resolve()}/"
        sources = sorted(library.sources(), key=lambda source: source.path)
        described.bans.extend(listed_bans(library, sources))
        described.folders.extend(listed_folders(library, stored("footage").resolve()))
        described.kept_out.extend(path for path, _ in library.manifest.kept_out)
        for s in sources[request.offset :][: request.limit or None]:
            described.sources.add(
                path=s.path,
                kind=s.kind,
                title=s.name,
                description=s.description,
                date=s.date,
                credit=s.credit,
                speaker=s.speaker,
                duration_seconds=s.duration,
                clip_count=s.clip_count,
                speech_seconds=s.speech_seconds,
                word_count=s.word_count,
                uploaded=s.path.startswith(uploads),
                digest=s.digest,
                missing=s.kind != "offline" and not s.at_hand,
            )
        return pb.GetLibraryResponse(library=described)

    def ListClips(self, request: pb.ListClipsRequest, context: object) -> pb.ListClipsResponse:
        library, response = Library(open_store(), request.library), pb.ListClipsResponse()
        for said in (point.payload for point in library.store.scroll(library.clips, library.sources_at(request.path))):
            response.clips.add(
                path=request.path, start_seconds=said["start"], end_seconds=said["end"], text=said["text"]
            )
        return response

    def RemoveLibrary(self, request: pb.RemoveLibraryRequest, context: object) -> pb.RemoveLibraryResponse:
        if not request.name:
            raise NotFound("Name the library to remove.", "NO_LIBRARY")
        if request.HasField("uri") and not request.uri:
            raise BadInput("The path is empty. Name what to remove, or leave it out to remove the library.", "URI")
        with sole_writer(request.name):
            if request.uri:
                removed = remove_sources(
                    Library(open_store(), request.name), place(request.uri), self.peers, request.keep_out
                )
            else:
                removed = remove_library(open_store(), request.name, self.peers)
        return pb.RemoveLibraryResponse(removed=removed)
