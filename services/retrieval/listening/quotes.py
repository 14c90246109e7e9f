"""Finding where a quote is said, from its first word to its last."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from rapidfuzz import fuzz

from plotreel.rpc import access
from plotreel.storage.digests import digest_of
from plotreel.text.words import is_negative
from plotreel.timeline.sources import signals_of
from plotreel.v1.retrieval_pb2 import Bite, FindQuotesRequest
from plotreel.v1.timeline_pb2 import Span

from ..captions import SubtitleClip
from ..captions.words import Word
from ..library import Library, Source, source_of, words_of
from ..material.claims import verdicts_on
from ..search.hits import Hit
from ..store.base import Point, Where
from .hearing import Hearing
from .reconciling import letters_of, reconcile
from .recordings import CUE_SLACK_SECONDS, as_messages, paced

# So many clips are read for each way of searching, and the best few of those are listened to.
READ, LISTENED_TO = 10, 3
# Of 100: how like the quote a transcript must be to be listened to, and then what is heard.
WORTH_HEARING, SAME_QUOTE = 65, 78
# A shorter quote must be exact.
FEWEST_WORDS_TO_DIFFER = 5
CONTRADICTS = 0.5
EDGE_WORDS, WORDS_BESIDE, WORDS_A_CLIP = 3, 6, 6
BREATH_BEFORE_SECONDS, BREATH_AFTER_SECONDS = 0.15, 0.3
# A word may trail on for this long after it seems to end.
TRAILING_SECONDS = 0.15
SLACK_SECONDS = 0.4
# So much of a long caption is listened to, either side of the quote.
REACH_SECONDS = 2.0
# A caption that only touches a span is not in it.
EDGE_SECONDS = 0.01


class _Match(NamedTuple):
    likeness: float
    source: Source
    point: Point
    # With some of what is said either side.
    words: list[Word]
    part: slice
    # From the start of the caption that it begins in to the end of the one that it ends in.
    span: tuple[float, float]


def _best_part(quote: str, words: Sequence[str]) -> tuple[float, slice]:
    """Both are bare letters."""
    found = fuzz.partial_ratio_alignment(quote, "".join(words))
    assert found
    ends = list(accumulate(map(len, words)))
    first, stop = bisect_right(ends, found.dest_start), bisect_right(ends, found.dest_end)
    starts = range(max(0, first - EDGE_WORDS), min(len(words), first + EDGE_WORDS + 1))
    stops = range(max(1, stop - EDGE_WORDS), min(len(words), stop + EDGE_WORDS) + 1)
    parts = (slice(start, end) for start, end in product(starts, stops) if start < end)
    scored = ((fuzz.ratio(quote, "".join(words[part])), part) for part in parts)
    return max(scored, key=lambda pair: pair[0], default=(0, slice(0, 0)))


def _words_in(points: Sequence[Point]) -> list[Word]:
    return paced(SubtitleClip.stored_as(point.payload) for point in points)


class QuoteFinder:
    def __init__(self, library: Library, request: FindQuotesRequest) -> None:
        self.library, self.english = library, request.language in ("", "en")
        self.where = library.scope(request.folder_uri, request.online_only)
        self.within = request.within if request.HasField("within") else None
        files = map(access.readable, request.excluded_uris)
        self.excluded = {digest_of([file]) for file in files if file.is_file()}

    def find(self, quote: str) -> Bite:
        distinct: list[_Match] = []
        matches = self._matches_within(quote, self.within) if self.within else self._matches(quote)
        for match in sorted(matches, key=lambda match: (-match.likeness, match.point.id)):
            if all((match.source.source, match.span) != (other.source.source, other.span) for other in distinct):
                distinct.append(match)
        bites = (self._bite(quote, match) for match in distinct[:LISTENED_TO])
        return next(filter(None, bites), Bite())

    def _letters(self, texts: Sequence[str]) -> str:
        return "".join(letters_of(texts, self.english))

    def _matches(self, quote: str) -> Iterator[_Match]:
        library, store, letters = self.library, self.library.store, self._letters(quote.split())
        seeds = dict(store.nearest(library.clips, library.embedder.embed([quote])[0], READ, self.where))
        if terms := dict.fromkeys(words_of(quote), 1.0):
            seeds |= store.nearest(library.clips, terms, READ, self.where)
        sources = {source.source: source for source in library.sources(where=Where(list(map(source_of, seeds))))}
        reach = 2 + len(quote.split()) // WORDS_A_CLIP
        for seed in seeds:
            source = sources.get(source_of(seed))
            if not (source and letters) or source.digest in self.excluded:
                continue
            near = [point for point in range(seed - reach, seed + reach + 1) if source_of(point) == source.source]
            points = sorted(store.get(library.clips, near), key=lambda point: point.id)
            clips = [SubtitleClip.stored_as(point.payload) for point in points]
            words = paced(clips)
            likeness, part = _best_part(letters, letters_of([word.text for word in words], self.english))
            if likeness >= WORTH_HEARING:
                own = [c for c in clips if c.end > words[part][0].start and c.start < words[part][-1].end] or clips
                yield _Match(likeness, source, points[0], words, part, (own[0].start, own[-1].end))

    def _matches_within(self, quote: str, span: Span) -> Iterator[_Match]:
        library, letters = self.library, self._letters(quote.split())
        where = library.sources_at(span.path)
        inside = where._replace(span=(span.start_seconds + EDGE_SECONDS, span.end_seconds - EDGE_SECONDS))
        own = list(library.store.scroll(library.clips, inside))
        if not (own and letters):
            return
        [source] = library.sources(where=Where([source_of(own[0].id)]))
        before, after = (_words_in(library.store.get(library.clips, [n])) for n in (own[0].id - 1, own[-1].id + 1))
        words = _words_in(own)
        likeness, part = _best_part(letters, letters_of([word.text for word in words], self.english))
        if likeness >= WORTH_HEARING:
            part = slice(len(before) + part.start, len(before) + part.stop)
            yield _Match(likeness, source, own[0], [*before, *words, *after], part, (words[0].start, words[-1].end))

    def _bite(self, quote: str, match: _Match) -> Bite | None:
        words, part, hearing = self._listen(match)
        said = [word for word, _ in reconcile(quote.split(), words, hearing, part)]
        if not self._is_same(quote, " ".join(word.text for word in said)):
            return None
        before, after = words[: part.start][-WORDS_BESIDE:], words[part.stop :][:WORDS_BESIDE]
        words = [*before, *said, *after]
        words = hearing.timed(words, SLACK_SECONDS) if hearing else words
        first, stop = len(before), len(before) + len(said)
        earliest = min(words[first - 1].end + TRAILING_SECONDS, words[first].start) if before else 0
        latest = words[stop].start if after else match.source.duration
        start = max(earliest, words[first].start - BREATH_BEFORE_SECONDS)
        end = min(latest, words[stop - 1].end + BREATH_AFTER_SECONDS)
        if end <= start or self.library.is_banned(match.source, start, end):
            return None
        hit = Hit(match.source, match.point, start, end, 5, "speech", " ".join(word.text for word in said))
        hit.complete(self.library)
        bite = Bite(sound=hit.clip(self.library.name), speaker=match.source.speaker)
        bite.clear = not hearing or hearing.is_clear(words[first:stop])
        bite.sound.words.extend(as_messages(words))
        return bite

    def _listen(self, match: _Match) -> tuple[list[Word], slice, Hearing | None]:
        """The words of its captions and next to them, at their true times."""
        quoted = match.words[match.part]
        start = min(quoted[0].start, max(match.span[0], quoted[0].start - REACH_SECONDS)) - CUE_SLACK_SECONDS / 2
        end = max(quoted[-1].end, min(match.span[1], quoted[-1].end + REACH_SECONDS)) + CUE_SLACK_SECONDS / 2
        first = sum(word.end < start for word in match.words)
        words = [word for word in match.words[first:] if word.start <= end]
        part = slice(match.part.start - first, match.part.stop - first)
        signals = signals_of(match.source.clip()) if match.source.at_hand else []
        if not signals:
            return words, part, None
        span = words[0].start - CUE_SLACK_SECONDS, words[-1].end + CUE_SLACK_SECONDS
        hearing = Hearing(signals, *span, self.english)
        return hearing.timed(words, CUE_SLACK_SECONDS), part, hearing

    def _is_same(self, quote: str, heard: str) -> bool:
        """It may be misremembered, but must not mean something else."""
        likeness = fuzz.ratio(self._letters(quote.split()), self._letters(heard.split()))
        if likeness == 100:
            return True
        if likeness < SAME_QUOTE or len(quote.split()) < FEWEST_WORDS_TO_DIFFER:
            return False
        if not self.english:
            return True
        return is_negative(quote) == is_negative(heard) and verdicts_on([quote], [heard])[0].contradicts < CONTRADICTS
