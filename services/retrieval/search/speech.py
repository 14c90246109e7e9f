"""Ranking what is said: meaning, words, neighbouring clips and the description, then a reranker."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plotreel.models.encoder import Floats, encoder, unit
from plotreel.runtime.settings import settings

from ..library import Library, Source, source_of, words_of
from ..store.base import Point, Where
from .hits import Hit
from .translingual import Translingual

# Each signal's part in a clip's evidence. docs/search.md says how these were set.
WEIGHTS = {
    "meaning": 2.5,
    "meaning nearby": 2.0,
    "words nearby": 0.8,
    "words around": 1.6,
    "words in the video": 0.8,
    "description": 0.7,
    "length": 0.25,
    "name": 2.0,
    "reranker": 0.4,
}
# The evidence at which a clip is as likely to fit as not.
EVEN_ODDS = 3.0

SEEDS = 30
NEIGHBOURS = 6
RERANKED = 16
NEARBY_SECONDS, AROUND_SECONDS = 10.0, 30.0
LONGEST_SPAN_SECONDS = 25.0
CROWDING = 2.0


@dataclass
class Pool:
    """The clips near any first match, in order of id, which is their order in each source."""

    points: list[Point]
    source: NDArray[np.int64]
    middle: Floats

    def kernel(self, rows: Sequence[int], seconds: float) -> Floats:
        """How near each clip is to each of `rows`: 1 for itself, and 0 in another source."""
        same = self.source[rows, None] == self.source
        near: Floats = (same * np.exp(-np.abs(self.middle[rows, None] - self.middle) / seconds)).astype(np.float32)
        return near

    def beside(self, row: int, step: int) -> Point | None:
        at = row + step
        return (
            self.points[at] if 0 <= at < len(self.points) and self.points[at].id == self.points[row].id + step else None
        )


class SpeechSearch:
    def __init__(self, library: Library, where: Where, without: Collection[str], rerank: int = RERANKED) -> None:
        self.library, self.store, self.where, self.without = library, library.store, where, without
        self.rerank = rerank
        self.size = self.store.count(library.clips)
        self._rarities: dict[int, float] = {}

    def rarity(self, term: int) -> float:
        """BM25's inverse document frequency, which Qdrant keeps and reveals only through scores."""
        if term not in self._rarities:
            self._rarities[term] = math.log(2 * self.size + 2)
            for point, score in self.store.nearest(self.library.clips, {term: 1.0}, 1):
                for found in self.store.get(self.library.clips, [point]):
                    self._rarities[term] = score / (found.words or {})[term]
        return self._rarities[term]

    def saying(self, phrase: str, limit: int) -> list[str]:
        """The text of the clips that best match some words."""
        terms = dict.fromkeys(words_of(phrase), 1.0)
        ids = [point for point, _ in self.store.nearest(self.library.clips, terms, limit, self.where)] if terms else []
        return [point.payload["text"] for point in self.store.get(self.library.clips, ids)]

    def hits(
        self, text: str, vector: Floats, names: Sequence[str], limit: int, foreign: Translingual | None
    ) -> list[Hit]:
        terms = [] if "words" in self.without else list(words_of(text))
        surnames = [term for name in names for term in words_of(name.split()[-1])]
        searches: list[Floats | dict[int, float]] = [vector]
        if terms:
            searches.append(dict.fromkeys(terms, 1.0))
        if surnames:
            searches.append(dict.fromkeys(terms, 1.0) | dict.fromkeys(surnames, 5.0))
        count = max(SEEDS, 2 * limit)
        seeds = {p for query in searches for p, _ in self.store.nearest(self.library.clips, query, count, self.where)}
        videos = {p.id: p for p in self.store.get(self.library.videos, list(set(map(source_of, seeds))))}
        ids = {
            seed + step for seed in seeds if source_of(seed) in videos for step in range(-NEIGHBOURS, NEIGHBOURS + 1)
        }
        points = sorted(
            self.store.get(self.library.clips, [i for i in ids if source_of(i) in videos]), key=lambda p: p.id
        )
        if not points:
            return []
        pool = Pool(
            points,
            np.array([source_of(point.id) for point in points]),
            np.array([(point.payload["start"] + point.payload["end"]) / 2 for point in points]),
        )
        rows = [row for row, point in enumerate(points) if not seeds.isdisjoint(range(point.id - 1, point.id + 2))]
        signals = self._signals(pool, rows, videos, vector, terms, surnames)
        evidence = np.sum([WEIGHTS[name] * signal for name, signal in signals.items()], 0)
        order = np.argsort(-evidence, kind="stable")
        rows, evidence = [rows[at] for at in order], evidence[order]
        sources = {number: Source(**point.payload) for number, point in videos.items()}
        if "reranker" not in self.without:
            evidence += WEIGHTS["reranker"] * self._reranked(text, pool, rows, sources, foreign)
        return self._spans(pool, rows, evidence, sources, limit)

    def _signals(
        self,
        pool: Pool,
        rows: list[int],
        videos: dict[int, Point],
        vector: Floats,
        terms: list[int],
        surnames: list[int],
    ) -> dict[str, Floats]:
        def holding(points: Sequence[Point], wanted: list[int]) -> Floats:
            return np.array([[term in (point.words or ()) for term in wanted] for point in points], np.float32)

        clips = [pool.points[row] for row in rows]
        owners = [videos[source_of(clip.id)] for clip in clips]
        vectors, said = np.array([point.vector for point in pool.points]), holding(pool.points, terms)
        # Words count by their share of the query's rarity, so that the scale is the same for every query.
        shares = np.array([self.rarity(term) for term in terms], np.float32)
        shares /= max(float(shares.sum()), 1e-9)
        alone = "neighbours" in self.without
        nearby, around = (pool.kernel(rows, 1e-3 if alone else seconds) for seconds in (NEARBY_SECONDS, AROUND_SECONDS))
        signals = {
            "meaning": vectors[rows] @ vector,
            "meaning nearby": unit(nearby @ vectors) @ vector,
            "words nearby": np.minimum(nearby @ said, 1) @ shares,
            "words around": np.minimum(around @ said, 1) @ shares,
            "words in the video": holding(clips if alone else owners, terms) @ shares,
            "length": np.log1p([clip.payload["end"] - clip.payload["start"] for clip in clips]),
        }
        if "description" not in self.without:
            signals["description"] = np.array([0 if o.vector is None else o.vector @ vector for o in owners])
        if surnames:
            signals["name"] = holding(clips, surnames).mean(1)
        return signals

    def _reranked(
        self, text: str, pool: Pool, rows: list[int], sources: dict[int, Source], foreign: Translingual | None
    ) -> Floats:
        """The best few are read with their neighbours and title. The rest count as the worst of those."""
        passages = []
        for row in rows[: self.rerank]:
            steps = (0,) if "neighbours" in self.without else (-1, 0, 1)
            said = " ".join(point.payload["text"] for step in steps if (point := pool.beside(row, step)))
            title = "" if "description" in self.without else sources[int(pool.source[row])].title
            passages.append((text, f"{title}. {said}" if title else said))
        if foreign:
            scores = foreign.rerank(text, [pool.points[row].payload["text"] for row in rows[: 2 * self.rerank]])
        else:
            scores = encoder(settings().reranker, "pairs").encode(passages)[:, 0]
        return np.pad(scores, (0, len(rows) - len(scores)), constant_values=scores.min())

    def _spans(
        self, pool: Pool, rows: list[int], evidence: Floats, sources: dict[int, Source], limit: int
    ) -> list[Hit]:
        """Picks the moments with most evidence in and near them, and lets each run on while the evidence holds."""
        odds = np.exp(evidence - evidence.max())
        support = np.log(pool.kernel(rows, NEARBY_SECONDS)[:, rows] @ odds) + evidence.max()
        free = dict(zip(rows, evidence, strict=True))
        hits: list[Hit] = []
        picked: list[int] = []
        for at in np.argsort(-support, kind="stable"):
            row = rows[at]
            if row not in free:
                continue
            span, own = [pool.points[row]], free.pop(row)
            while (after := pool.beside(row, len(span))) and free.get(row + len(span), -np.inf) > own - 0.3:
                if (
                    after.payload["end"] - span[0].payload["start"] > LONGEST_SPAN_SECONDS
                    or after.payload["start"] - span[-1].payload["end"] > 2
                ):
                    break
                del free[row + len(span)]
                span.append(after)
            text = " ".join(point.payload["text"] for point in span)
            start, end = span[0].payload["start"], span[-1].payload["end"]
            log_odds = min(float(support[at]), float(own) + 1) - EVEN_ODDS
            # The clips around a match share its evidence. They make way for other moments.
            log_odds -= CROWDING * float(pool.kernel([row], AROUND_SECONDS)[0, picked].max(initial=0))
            picked.append(row)
            hits.append(Hit(sources[int(pool.source[row])], span[0], start, end, log_odds, "speech", text))
            if len(hits) == 4 * limit:
                break
        return hits
