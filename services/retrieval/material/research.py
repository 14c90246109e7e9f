"""Gathering what a library's speech and descriptions say on a subject."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plotreel.models.encoder import Floats, encoder, unit
from plotreel.runtime.settings import settings
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.retrieval_pb2 import ResearchRequest

from ..library import Library, Source, words_of
from ..search.speech import SpeechSearch
from ..store.base import Where

# So many sources are looked into for their descriptions, for each piece that is wanted.
DESCRIBED_A_PIECE = 10
# Speech is read this far each way from a moment that matches.
AROUND_SECONDS = 150
PASSAGE_WORDS, LONGEST_PASSAGE_WORDS = 30, 50
FEWEST_WORDS_SAID, FEWEST_WORDS_TOLD = 12, 4
# The reranker's log odds that some passage must reach, for the library to have anything on the subject.
ON_SUBJECT = -1.0
# It reads so many passages for each that is wanted, and its log odds count for so much in cosines.
READ_A_PIECE, READING_WEIGHT = 6, 0.02
GIST_WEIGHT = 0.5
# One piece in so many is kept for a recording that is on the subject, to within these log odds of the best.
PIECES_A_VOICE, VOICE_FALLS_SHORT = 3, 5.0
UNTIMELY_COST, SPREADS, FEWEST_DAYS = 0.2, 4, 2
# A passage is left out if it is this much less relevant than the best, or this like one that was chosen.
FURTHEST_SHORT, SAME_THING = 0.35, 0.9
# The cost of likeness to what was chosen, and the reward for going on with the same recording.
SAMENESS, CONTINUITY = 0.5, 0.25
# For each sign that a passage is conversation or opinion, and not a report.
TALK_COST, MOST_TALK = 0.1, 3
_TALK = re.compile(
    r"(?i)\?|\b(?:I (?:think|believe|mean|know|don.?t)|you know|(?:thank|joining|watching|tuned)\w*|right back)\b"
)
# A picture agency's number and date, and the credit.
_SLUG = re.compile(r"^\w*\d\w* \([^)]*\) ?[-–—]+ ?|(?i:\b(?:photo |image )?credits?:.*)")


@dataclass
class Passage:
    source: Source
    text: str
    start: float = 0
    end: float = 0

    @property
    def can_play(self) -> bool:
        return bool(self.end) and self.source.at_hand

    def evidence(self) -> Evidence:
        source = self.source
        return Evidence(
            path=source.path,
            text=self.text,
            title=source.name,
            date=source.date,
            start_seconds=self.start,
            end_seconds=self.end,
        )


def research(library: Library, request: ResearchRequest) -> list[Evidence]:
    subject, limit = request.subject, request.limit
    where, theme = library.scope(request.folder_uri, request.online_only), library.embedder.embed([subject])[0]
    passages = _passages(library, where, subject, theme, limit)
    if not passages:
        return []
    vectors = library.embedder.embed([passage.text for passage in passages])
    talk = np.array([min(len(_TALK.findall(passage.text)), MOST_TALK) for passage in passages], np.float32)
    relevance = _relevance(library, passages, vectors, theme) - TALK_COST * talk
    ranked = np.argsort(-relevance, kind="stable").tolist()
    best = list(dict.fromkeys(ranked[: READ_A_PIECE * limit] + [at for at in ranked if passages[at].can_play][:limit]))
    passages = [passages[at] for at in best]
    read = encoder(settings().reranker, "pairs").encode([(subject, p.text) for p in passages])[:, 0]
    if read.max() < ON_SUBJECT:
        return []
    vectors, relevance = vectors[best], relevance[best] + READING_WEIGHT * read
    # Greetings and small talk are unlike the rest of what is said on a subject.
    gist = unit(vectors[np.argsort(-relevance, kind="stable")[:limit]].mean(0))
    relevance += GIST_WEIGHT * vectors @ gist
    relevance -= _untimeliness(passages, np.argsort(-relevance, kind="stable")[:limit])
    # Speech is looser than a caption, and would never be chosen on its relevance alone.
    least = max(ON_SUBJECT, read.max() - VOICE_FALLS_SHORT)
    voices = [at for at in np.argsort(-read).tolist() if passages[at].can_play and read[at] >= least]
    chosen = [passages[at] for at in _varied(passages, vectors, relevance, limit, voices[: limit // PIECES_A_VOICE])]
    return [passage.evidence() for passage in _in_order(chosen)]


def _passages(library: Library, where: Where, subject: str, theme: Floats, limit: int) -> list[Passage]:
    store, speech = library.store, SpeechSearch(library, where, ())
    moments = speech.hits(subject, theme, (), limit, None) if speech.size else []
    moments = sorted(moments, key=lambda hit: -hit.log_odds)[:limit]
    described = dict(store.nearest(library.videos, theme, DESCRIBED_A_PIECE * limit, where))
    if terms := dict.fromkeys(words_of(subject), 1.0):
        described |= store.nearest(library.videos, terms, DESCRIBED_A_PIECE * limit // 2, where)
    sources = sorted(library.sources(where=Where(list(described))), key=lambda source: source.path)
    # A recording's description tells of the recording, and its speech of the subject.
    passages = [_described(source) for source in sources if source.word_count < LONGEST_PASSAGE_WORDS]
    for source in {hit.source.source: hit.source for hit in moments}.values():
        times = [hit.start for hit in moments if hit.source.source == source.source]
        passages += _spoken(library, source, (max(0, min(times) - AROUND_SECONDS), max(times) + AROUND_SECONDS))
    allowed = [p for p in passages if not library.is_banned(p.source, p.start, p.end)]
    whole = [p for p in allowed if len(p.text.split()) >= (FEWEST_WORDS_SAID if p.end else FEWEST_WORDS_TOLD)]
    return list({passage.text: passage for passage in whole}.values())


def _described(source: Source) -> Passage:
    """As many of its first sentences as make a passage."""
    words: list[str] = []
    for sentence in split_sentences(_SLUG.sub("", source.description)):
        if len(words) < PASSAGE_WORDS:
            words += sentence.split()
    return Passage(source, " ".join(words[:LONGEST_PASSAGE_WORDS]) or source.title)


def _spoken(library: Library, source: Source, span: tuple[float, float]) -> Iterator[Passage]:
    """Its clips, joined into passages that end with a sentence where they can."""
    said: list[dict[str, Any]] = []
    for clip in library.store.scroll(library.clips, Where([source.source], span)):
        said.append(clip.payload)
        text = " ".join(part["text"] for part in said)
        if len(text.split()) >= (PASSAGE_WORDS if is_ended(text) else LONGEST_PASSAGE_WORDS):
            yield Passage(source, text, said[0]["start"], said[-1]["end"])
            said = []
    if said:
        yield Passage(source, " ".join(part["text"] for part in said), said[0]["start"], said[-1]["end"])


def _relevance(library: Library, passages: Sequence[Passage], vectors: Floats, theme: Floats) -> Floats:
    """A passage counts for what it says, and as much for what its whole source is about."""
    numbers = np.array([passage.source.source for passage in passages])
    told = {point.id: point.vector for point in library.store.get(library.videos, sorted(set(numbers.tolist())))}
    relevance: Floats = vectors @ theme / 2
    for number, description in told.items():
        own = numbers == number
        about = [unit(vectors[own].mean(0)), *([] if description is None else [description])]
        relevance[own] += np.mean([vector @ theme for vector in about]) / 2
    return relevance


def _untimeliness(passages: Sequence[Passage], best: Iterable[int]) -> Floats:
    """If the best are all of about one time, what is far from it is about something else."""
    days = np.array([p.source.date[:10] or "NaT" for p in passages], "datetime64[D]")
    is_dated = ~np.isnat(days)
    central = days[[at for at in best if is_dated[at]]].astype(int)
    if not len(central):
        return np.zeros(len(passages), np.float32)
    middle = np.median(central)
    reach = max(FEWEST_DAYS, SPREADS * float(np.median(np.abs(central - middle))))
    costs: Floats = UNTIMELY_COST * (is_dated & (np.abs(days.astype(float) - middle) > reach))
    return costs


def _varied(passages: Sequence[Passage], vectors: Floats, relevance: Floats, limit: int, first: list[int]) -> list[int]:
    numbers = np.array([passage.source.source for passage in passages])
    is_speech = np.array([bool(passage.end) for passage in passages])
    is_free, likeness = relevance > relevance.max() - FURTHEST_SHORT, np.zeros(len(passages))
    chosen: list[int] = []
    while len(chosen) < limit and (is_free.any() or len(chosen) < len(first)):
        merit = relevance - SAMENESS * likeness + CONTINUITY * (is_speech & np.isin(numbers, numbers[chosen]))
        best = first[len(chosen)] if len(chosen) < len(first) else int(np.argmax(np.where(is_free, merit, -np.inf)))
        chosen.append(best)
        likeness = np.maximum(likeness, vectors @ vectors[best])
        is_free &= likeness < SAME_THING
        is_free[best] = False
    return chosen


def _in_order(chosen: Sequence[Passage]) -> list[Passage]:
    """Those with no date come last, the most relevant source first."""
    rank = {path: at for at, path in enumerate(dict.fromkeys(passage.source.path for passage in chosen))}
    return sorted(chosen, key=lambda p: (not p.source.date, p.source.date, rank[p.source.path], p.start))
