"""Answering one search request."""

import re
from functools import cache
from itertools import islice

from plotreel.errors import BadInput, within
from plotreel.models.encoder import Floats
from plotreel.runtime import tasks
from plotreel.timeline.scores import SIGNALS, WEAK_BELOW
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1.timeline_pb2 import Span

from ..library import WHOLE, Library
from .cast import Recast, recast
from .hits import Hit
from .names import name_lists, to_genders
from .pictures import picture_hits
from .speech import RERANKED, SpeechSearch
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
            longest = max(map(len, [query.text, *query.context]))
            within("A query's length in characters", longest, 1, MAX_CHARACTERS)
        if unknown := set(request.without) - set(SIGNALS):
            raise BadInput(f"There is no signal named {min(unknown)}. They are: {', '.join(SIGNALS)}.")
        self.embedder = library.embedder
        self.where = library.scope(request.folder_uri, request.online_only)
        self.speech = SpeechSearch(library, self.where, request.without, request.rerank or RERANKED)
        self.two_stage = TwoStageSearch(library, self.where, request) if request.top_k else None
        self.pictures = library.has_shots and "picture" not in request.without
        self._is_real = cache(self._look_for)

    def rankings(self) -> list[pb.Ranking]:
        # One at a time: int8 results depend a little on what shares the batch.
        return tasks.parallel(self._rank, self.request.queries)

    def _look_for(self, name: str, title: str) -> bool:
        """Whether a name is a real person's, which is to say that the library names that person."""
        if self.request.names == pb.NAMES_INVENTED:
            return False
        words, lists = name.casefold().split(), name_lists()
        common = words[0] in lists.given or words[0] in lists.surnames
        if len(words) == 1 and title and common:
            words.insert(0, title)
        texts = self.speech.saying(" ".join(words), 50)
        pattern = r"(\w*)\W*\b" + r"\W+".join(re.findall(r"\w+", " ".join(words))) + r"\b"
        before = [word for text in texts for word in re.findall(pattern, text.casefold())]
        if len(words) > 1 or not common or self.request.names != pb.NAMES_SCRIPT:
            return bool(before)
        # A first name that the library uses as a surname, such as Clinton, points to one person.
        return words[0] not in lists.surnames and 5 * sum(word in lists.given for word in before) > len(before)

    def _hits(self, speech: SpeechSearch, text: str, meaning: Floats, names: list[str]) -> list[Hit]:
        hits = speech.hits(text, meaning, names, self.limit) if speech.size else []
        if self.pictures:
            hits += picture_hits(self.library, speech.where, self.request.without, text, meaning, self.limit)
        return hits

    def _hits_within(self, span: Span, text: str, meaning: Floats, names: list[str]) -> list[Hit]:
        sources = self.library.sources_at(span.path)
        is_photo = any(source.kind == "photo" for source in self.library.sources(where=sources))
        start, end = (0, WHOLE) if is_photo else (span.start_seconds, span.end_seconds)
        speech = SpeechSearch(self.library, sources._replace(span=(start, end)), self.request.without)
        return [hit for hit in self._hits(speech, text, meaning, names) if hit.start < end and start < hit.end]

    def _complete(self, hit: Hit) -> bool:
        """Says whether it may be used."""
        hit.complete(self.library)
        return hit.avoid(self.library.banned_spans(hit.source.path, hit.source.digest))

    def _rank(self, query: pb.Query) -> pb.Ranking:
        if self.request.names == pb.NAMES_GENDERS:
            text, names = Recast(to_genders(query.text), [])
        else:
            text, names = recast(query.text, query.context[-MAX_CONTEXT:], self._is_real)
        meaning = self.embedder.embed([text])[0]
        departures: list[str] = []
        if query.HasField("within"):
            hits = self._hits_within(query.within, text, meaning, names)
        elif self.two_stage:
            hits, departures = self.two_stage.hits(meaning)
        else:
            hits = self._hits(self.speech, text, meaning, names)
        best = list(islice(filter(self._complete, _distinct(hits)), self.limit))
        clips = [hit.clip(self.library.name) for hit in best]
        return pb.Ranking(
            query=query.text,
            matched_as=text,
            departures=departures,
            results=clips,
            weak=not clips or clips[0].score < WEAK_BELOW,
            fingerprints=[hit.fingerprint() for hit in best],
        )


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
    return -hit.log_odds, hit.point.id
