"""Answering one search request."""

from itertools import islice

from plotreel.errors import BadInput, within
from plotreel.models.encoder import Floats
from plotreel.runtime import tasks
from plotreel.text.language import language_code, language_of
from plotreel.timeline.clips import WHOLE
from plotreel.timeline.scores import SIGNALS, WEAK_BELOW
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1.timeline_pb2 import Span

from ..library import Library
from .cast import Recast, real_names, recast
from .hits import Hit
from .names import to_genders
from .people import People
from .picture_model import picture_model
from .pictures import PictureSearch
from .speech import RERANKED, SpeechSearch
from .translingual import language_spoken, translingual
from .two_stage import TwoStageSearch

MAX_QUERIES, MAX_RESULTS, MAX_CHARACTERS, MAX_CONTEXT = 1000, 100, 2000, 30
# How much of the weaker match's odds add to the stronger's, when a moment both says and shows a sentence.
AGREEMENT = 0.5


class Searcher:
    def __init__(self, library: Library, request: pb.SearchRequest) -> None:
        self.library, self.request, self.limit = library, request, request.limit or 5
        within("The number of queries", len(request.queries), 0, MAX_QUERIES)
        within("The limit on results", self.limit, 1, MAX_RESULTS)
        within("top_k", request.top_k, 0, MAX_RESULTS)
        within("The number of clips to rerank", request.rerank, 0, MAX_RESULTS)
        for query in request.queries:
            if not query.text.strip():
                raise BadInput("A query is empty. Say what to search for.", "EMPTY_QUERY")
            within("The number of lines around a query", len(query.story), 0, MAX_CONTEXT)
            longest = max(map(len, [query.text, *query.context, *query.story]))
            within("A query's length in characters", longest, 1, MAX_CHARACTERS)
        if unknown := set(request.without) - set(SIGNALS):
            raise BadInput(f"There is no signal named {min(unknown)}. They are: {', '.join(SIGNALS)}.")
        self.embedder = library.embedder
        self.where = library.scope(request.folder_uri, request.online_only)
        self.speech = SpeechSearch(library, self.where, request.without, request.rerank or RERANKED)
        self.two_stage = TwoStageSearch(library, self.where, request) if request.top_k else None
        self.pictures = library.has_shots and "picture" not in request.without and not self.two_stage
        within("The number of favoured shots", len(request.favoured_shots), 0, MAX_RESULTS)
        wanted = list(request.favoured_shots) if self.pictures else []
        self.favoured = library.store.get(library.shots, wanted) if wanted else []
        self.people = People(library, self.speech, request)
        self.language = request.language and language_code(request.language)

    def rankings(self) -> list[pb.Ranking]:
        around = {text for query in self.request.queries for text in query.story}
        if around and self.pictures:
            # First, or each thread would embed them all.
            tasks.parallel(picture_model(self.library.picture_model).vector, list(around))
        # One at a time: int8 results depend a little on what shares the batch.
        return tasks.parallel(self._rank, self.request.queries)

    def _hits(self, speech: SpeechSearch, pictures: PictureSearch | None, query: Recast, language: str) -> list[Hit]:
        is_english = language == "en" and language_spoken(self.library) == "en"
        foreign = None if is_english else translingual(self.library)
        meaning: Floats | None = foreign.embed(query.text) if foreign else self.embedder.embed([query.text])[0]
        hits = []
        if speech.size and meaning is not None:
            hits += speech.hits(query.text, meaning, query.real_names, self.limit, foreign)
        if pictures:
            described = None if "description" in self.request.without else meaning
            hits += pictures.hits(speech.where, described, self.people.sources_of(query.real_names), self.limit)
        return hits

    def _hits_within(self, span: Span, pictures: PictureSearch | None, query: Recast, language: str) -> list[Hit]:
        sources = self.library.sources_at(span.path)
        is_photo = any(source.kind == "photo" for source in self.library.sources(where=sources))
        start, end = (0, WHOLE) if is_photo else (span.start_seconds, span.end_seconds)
        speech = SpeechSearch(self.library, sources._replace(span=(start, end)), self.request.without)
        hits = self._hits(speech, pictures, query, language)
        return [hit for hit in hits if hit.source.path == span.path and hit.start < end and start < hit.end]

    def _complete(self, hit: Hit) -> bool:
        """Says whether it may be used."""
        if self.request.pictured_only and hit.source.kind == "sound":
            return False
        hit.complete(self.library)
        return hit.avoid(self.library.banned_spans(hit.source.path, hit.source.digest))

    def _recast(self, query: pb.Query, language: str) -> Recast:
        if self.request.names == pb.NAMES_GENDERS:
            return Recast(to_genders(query.text), [])
        if language != "en":
            return Recast(query.text, real_names(query.text, self.people.is_real))
        all_invented = self.request.names == pb.NAMES_INVENTED
        return recast(query.text, query.context[-MAX_CONTEXT:], self.people.is_real, all_invented)

    def _rank(self, query: pb.Query) -> pb.Ranking:
        language = self.language or language_of(query.text)
        matched = self._recast(query, language)
        pictures = PictureSearch(self.library, query, matched.text, self.favoured) if self.pictures else None
        ranking = pb.Ranking(query=query.text, matched_as=matched.text)
        if query.HasField("within"):
            hits = self._hits_within(query.within, pictures, matched, language)
        elif self.two_stage:
            hits, departures = self.two_stage.hits(self.embedder.embed([matched.text])[0])
            ranking.departures.extend(departures)
        else:
            hits = self._hits(self.speech, pictures, matched, language)
        best = list(islice(filter(self._complete, _distinct(hits)), self.limit))
        ranking.results.extend(hit.clip(self.library.name) for hit in best)
        ranking.fingerprints.extend(hit.fingerprint() for hit in best)
        ranking.weak = all(clip.score < WEAK_BELOW for clip in ranking.results)
        if pictures and query.story:
            ranking.looks.extend(map(pictures.look, best))
            ranking.abstractness = pictures.abstractness
        return ranking


def _distinct(hits: list[Hit]) -> list[Hit]:
    """Best first, with ties by id. Of hits that overlap, the best stands for all."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=_rank_of):
        better = next((other for other in kept if other.overlaps(hit)), None)
        if better is None:
            kept.append(hit)
        elif better.matched_by != hit.matched_by:
            better.log_odds += AGREEMENT * min(max(hit.log_odds, 0), 2)
    return sorted(kept, key=_rank_of)


def _rank_of(hit: Hit) -> tuple[float, int]:
    return -hit.log_odds - hit.lean, hit.point.id
