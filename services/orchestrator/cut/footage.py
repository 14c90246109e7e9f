"""Searching the footage that one film may use."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from plotreel.rpc.stubs import Stubs
from plotreel.timeline.clips import WHOLE, clips_of, every_clip, overlap, span_of
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.timeline_pb2 import Clip, Scene, SourceFile, Span, Timeline

from ..script.clauses import clauses_of, shots_of
from .takes import Placed, takes_of
from .weakness import DOUBTFUL, reason_against, set_weak

CANDIDATES = 20
QUERIES_A_CALL = 50
# The story around a scene reaches this many scenes each way, and its pronouns this many back.
STORY_SCENES, CONTEXT_SCENES = 10, 30
MAX_QUERY_CHARACTERS, MAX_STORY = 2000, 30
KEPT_SHOTS = 8
# In log odds.
SOURCE_REWARD = 8.0


def subject_of(scene: Scene) -> str:
    """What it should show."""
    return (next(iter(shots_of(scene.direction)), "") or scene.text.strip() or scene.super_text)[:MAX_QUERY_CHARACTERS]


def _subjects_of(scene: Scene) -> list[str]:
    subjects = shots_of(scene.direction) or [clause.text for clause in clauses_of(scene.text)]
    return [] if scene.card else [subject[:MAX_QUERY_CHARACTERS] for subject in subjects]


def query_in(timeline: Timeline, at: int, text: str) -> pb.Query:
    """For some words of the scene at that place."""
    scenes, scene = timeline.scenes, timeline.scenes[at]
    near = sorted(range(max(0, at - STORY_SCENES), min(len(scenes), at + STORY_SCENES + 1)), key=lambda n: abs(n - at))
    # Those in its own section count as nearer.
    near.sort(key=lambda n: scenes[n].section != scene.section)
    story = [subject for n in near for subject in _subjects_of(scenes[n])]
    if scene.section:
        story.insert(min(len(story), 2), scene.section[:MAX_QUERY_CHARACTERS])
    return pb.Query(
        text=text[:MAX_QUERY_CHARACTERS],
        context=[other.text[:MAX_QUERY_CHARACTERS] for other in scenes[max(0, at - CONTEXT_SCENES) : at]],
        story=story[:MAX_STORY] or [text[:MAX_QUERY_CHARACTERS]],
    )


def _query_of_shot(timeline: Timeline, at: int, text: str, clip: Clip) -> pb.Query:
    query = query_in(timeline, at, text)
    query.within.CopyFrom(span_of(clip))
    return query


class Footage:
    def __init__(self, peers: Stubs, scope: pb.SearchRequest) -> None:
        self.peers, self.scope = peers, scope

    @classmethod
    def for_request(cls, peers: Stubs, request: MakeRequest, language: str = "en") -> Footage:
        invents = request.HasField("brief") or bool(request.plot_genre)
        scope = pb.SearchRequest(
            library=request.library or "default",
            folder_uri=request.footage_uri,
            online_only=not request.plan_only,
            preset=request.preset,
            language=language,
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
        return cls(
            peers,
            pb.SearchRequest(
                library=library,
                folder_uri=folder,
                online_only=True,
                names=names,
                language=timeline.settings.language,
                favoured_shots=timeline.origin.shots,
            ),
        )

    def search(self, queries: Sequence[pb.Query], limit: int = CANDIDATES, rerank: int = 0) -> list[pb.Ranking]:
        """With no queries, it only fails if there is nothing to search."""
        rankings: list[pb.Ranking] = []
        for first in range(0, max(1, len(queries)), QUERIES_A_CALL):
            request = pb.SearchRequest(queries=queries[first : first + QUERIES_A_CALL], limit=limit, rerank=rerank)
            request.pictured_only = True
            request.MergeFrom(self.scope)
            rankings += self.peers.retrieval.Search(request).rankings
        return rankings

    def _look_at(self, timeline: Timeline, shots: Sequence[tuple[int, Clip]]) -> list[pb.Ranking]:
        """Each of these clips, against the scene at that place. Empty for one that the library does not know."""
        queries = [_query_of_shot(timeline, at, subject_of(timeline.scenes[at]), clip) for at, clip in shots]
        return self.search(queries, limit=1) if queries else []

    def describe(self, spans: Sequence[Span]) -> Sequence[str]:
        return self.peers.retrieval.Describe(pb.DescribeRequest(library=self.scope.library, spans=spans)).material

    def fit_of(self, timeline: Timeline, at: int, text: str) -> float:
        """How well the first shot of the scene at that place would fit other words."""
        query = _query_of_shot(timeline, at, text, timeline.scenes[at].clip)
        return max((clip.score for clip in self.search([query], limit=1)[0].results), default=0)

    def score_for(self, timeline: Timeline, at: int, clip: Clip) -> None:
        """Sets how well a clip would fit the scene at that place."""
        if subject_of(timeline.scenes[at]):
            for found in self._look_at(timeline, [(at, clip)])[0].results:
                clip.score = found.score

    def add_source(self, timeline: Timeline, at: int, ranking: pb.Ranking) -> None:
        """A line of fact is best shown by the source that it was written from."""
        for source in timeline.scenes[at].sources[:1]:
            span = Clip(path=source.path, start_seconds=source.start_seconds, end_seconds=source.end_seconds or WHOLE)
            if not any(overlap(clip, span) for clip in ranking.results):
                [own] = self._look_at(timeline, [(at, span)])
                ranking.results.extend(own.results)
                ranking.fingerprints.extend(own.fingerprints)
                ranking.looks.extend(own.looks)
            for clip, look in zip(ranking.results, ranking.looks, strict=False):
                look.lean += SOURCE_REWARD * overlap(clip, span)

    def takes_near(self, timeline: Timeline, places: Sequence[int]) -> list[Placed]:
        """Some of the shots that stay, for new ones to be chosen beside."""
        shots = _found_shots(timeline, sorted(set(range(len(timeline.scenes))) - set(places)))
        shots = sorted(shots, key=lambda shot: min((abs(shot[0] - at) for at in places), default=0))[:KEPT_SHOTS]
        found = zip(shots, self._look_at(timeline, shots), strict=True)
        return [Placed(at, take) for (at, _), ranking in found for take in takes_of(ranking)]

    def score_again(self, timeline: Timeline, places: Sequence[int]) -> None:
        """Sets how well the shots of those scenes fit their lines, and flags a scene in which none does."""
        shots, reasons = _found_shots(timeline, places), defaultdict(list)
        for (at, clip), ranking in zip(shots, self._look_at(timeline, shots), strict=True):
            for take in takes_of(ranking):
                clip.score = take.clip.score
                reasons[at].append(reason_against(take, ranking))
        for at, against in reasons.items():
            set_weak(timeline.scenes[at], DOUBTFUL if all(against) else "")
            timeline.scenes[at].ClearField("wanted")


def _found_shots(timeline: Timeline, places: Sequence[int]) -> list[tuple[int, Clip]]:
    scenes = {at: timeline.scenes[at] for at in places if subject_of(timeline.scenes[at])}
    return [(at, clip) for at, scene in scenes.items() for clip in clips_of(scene) if clip.matched_by]
