from collections.abc import Iterator

import grpc

from plotreel import access
from plotreel.errors import BadInput, NotFound, within
from plotreel.models.catalogue import ENCODERS
from plotreel.models.encoder import encoder
from plotreel.presets import with_preset
from plotreel.serving import streamed
from plotreel.settings import settings
from plotreel.storage import place, stored
from plotreel.stubs import Stubs
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1 import retrieval_pb2_grpc as rpc

from .index.indexer import Indexer
from .index.locks import sole_writer
from .index.metadata import Metadata
from .library import Library
from .material import material
from .search.names import new_names
from .search.searcher import Searcher
from .store import open_store

MAX_COMPARISONS, MAX_CHARACTERS = 100_000, 100_000


def _describe(library: Library) -> pb.Library:
    return pb.Library(
        name=library.name,
        embedder=library.manifest.embedder,
        picture_model=library.manifest.picture_model,
        source_count=library.store.count(library.videos) - 1,
        clip_count=library.store.count(library.clips),
        shot_count=library.store.count(library.shots) if library.has_shots else 0,
    )


class Retrieval(rpc.RetrievalServiceServicer):
    def Index(self, request: pb.IndexRequest, context: object) -> Iterator[pb.IndexResponse]:
        def work() -> pb.IndexResponse:
            metadata = Metadata(access.readable(request.metadata_uri)) if request.metadata_uri else None
            with sole_writer(request.library, request.shards > 1):
                library = Library(open_store(), request.library)
                indexer = Indexer(library, request)
                return pb.IndexResponse(report=indexer.run(access.readable(request.folder_uri).resolve(), metadata))

        return streamed(pb.IndexResponse, work)

    def Search(self, request: pb.SearchRequest, context: object) -> pb.SearchResponse:
        return pb.SearchResponse(
            rankings=Searcher(Library(open_store(), request.library), with_preset(request)).rankings()
        )

    def Describe(self, request: pb.DescribeRequest, context: object) -> pb.DescribeResponse:
        library = Library(open_store(), request.library)
        return pb.DescribeResponse(
            material=material(library, library.scope(request.folder_uri, request.online_only), request.genre)
        )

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

    def ListLibraries(self, request: pb.ListLibrariesRequest, context: object) -> pb.ListLibrariesResponse:
        return pb.ListLibrariesResponse(libraries=map(_describe, Library.all(open_store())))

    def GetLibrary(self, request: pb.GetLibraryRequest, context: object) -> pb.GetLibraryResponse:
        library = Library(open_store(), request.name)
        described, uploads = _describe(library), f"{stored('footage').resolve()}/"
        for s in sorted(library.sources(), key=lambda source: source.path)[request.offset :][: request.limit or None]:
            described.sources.add(
                path=s.path,
                kind=s.kind,
                title=s.name,
                description=s.description,
                duration_seconds=s.duration,
                clip_count=s.clip_count,
                speech_seconds=s.speech_seconds,
                word_count=s.word_count,
                uploaded=s.path.startswith(uploads),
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
        with sole_writer(request.name):
            library = Library(open_store(), request.name)
            removed = _describe(library).source_count
            if not request.uri:
                library.drop()
                return pb.RemoveLibraryResponse(removed=removed)
            path = place(request.uri)
            sources = library.sources(under=path.resolve()) or library.sources(under=path.parent.resolve() / path.name)
            library.forget(sources)
            library.store.flush()
        return pb.RemoveLibraryResponse(removed=len(sources))


def warm() -> None:
    for name, graph in ENCODERS:
        encoder(getattr(settings(), name), graph)
    new_names("", "Warm")


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_RetrievalServiceServicer_to_server(Retrieval(), server)
