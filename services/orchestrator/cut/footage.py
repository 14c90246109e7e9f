"""Searching the footage that one film may use."""

from collections import Counter
from collections.abc import Sequence

from plotreel.rpc.stubs import Stubs
from plotreel.timeline.clips import clips_of, every_clip, span_of
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.timeline_pb2 import Scene, SourceFile, Timeline

CANDIDATES = 20
QUERIES_A_CALL = 50


class Footage:
    def __init__(self, peers: Stubs, scope: pb.SearchRequest) -> None:
        self.peers, self.scope = peers, scope

    @classmethod
    def for_request(cls, peers: Stubs, request: MakeRequest) -> Footage:
        invents = request.HasField("brief") or bool(request.plot_genre)
        scope = pb.SearchRequest(
            library=request.library or "default",
            folder_uri=request.footage_uri,
            online_only=not request.plan_only,
            preset=request.preset,
            top_k=request.matching.top_k,
            names=request.matching.names or (pb.NAMES_INVENTED if invents else pb.NAMES_SCRIPT),
        )
        return cls(peers, scope)

    @classmethod
    def of_film(cls, peers: Stubs, timeline: Timeline, library: str = "") -> Footage:
        """What it was cut from, unless a `library` is given. If it names none, the one that holds most of its clips."""
        folder = "" if library else timeline.origin.footage_uri
        if not any(clip.path.startswith(f"{folder}/") for clip in every_clip(timeline)):
            # The footage has moved.
            folder = ""
        library = library or timeline.library
        if not library:
            files = [SourceFile(path=clip.path) for clip in every_clip(timeline)]
            found = peers.retrieval.FindSources(pb.FindSourcesRequest(files=files)).found
            holding = Counter(source.library for source in found)
            library = max(holding, key=holding.__getitem__, default="default")
        names = pb.NAMES_INVENTED if timeline.genre else pb.NAMES_SCRIPT
        return cls(peers, pb.SearchRequest(library=library, folder_uri=folder, online_only=True, names=names))

    def search(self, queries: Sequence[pb.Query], limit: int = CANDIDATES, rerank: int = 0) -> list[pb.Ranking]:
        """With no queries, it only fails if there is nothing to search."""
        rankings: list[pb.Ranking] = []
        for first in range(0, max(1, len(queries)), QUERIES_A_CALL):
            request = pb.SearchRequest(queries=queries[first : first + QUERIES_A_CALL], limit=limit, rerank=rerank)
            request.MergeFrom(self.scope)
            rankings += self.peers.retrieval.Search(request).rankings
        return rankings

    def score_again(self, scenes: Sequence[Scene]) -> None:
        """Sets how well each scene's shots fit its line. A shot that the library does not know keeps its score."""
        pairs = [
            (scene, clip) for scene in scenes for clip in clips_of(scene) if clip.matched_by and scene.text.strip()
        ]
        if not pairs:
            return
        queries = [pb.Query(text=scene.text[:2000], within=span_of(clip)) for scene, clip in pairs]
        for (_, clip), ranking in zip(pairs, self.search(queries, limit=1), strict=True):
            if ranking.results:
                clip.score = ranking.results[0].score
        for scene, _ in pairs:
            scene.weak = max(clip.score for clip in clips_of(scene)) < WEAK_BELOW
