"""Ranking what is seen: SigLIP's match of sentence and frame, helped by what is told of the source."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from plotreel.models.encoder import Floats, unit
from plotreel.v1.retrieval_pb2 import Look, Query

from ..library import Library, Source, source_of
from ..store import open_store
from ..store.base import Point, Where
from .hits import Hit
from .picture_model import STEEPNESS, PictureModel, chance, picture_model

# Descriptions this alike are unrelated. Above it they add to the odds, and can carry a shot alone.
UNRELATED, DESCRIPTION_WEIGHT = 0.3, 4.0
DESCRIBED = 3
# In a film: the weight of the story and of the lines beside, and the discount for matching any sentence.
STORY_WEIGHT, BESIDE_WEIGHT, DISCOUNT = 0.25, 0.6, 0.5
NEAREST_SUBJECTS, STYLE_SAMPLES = 4, 16
# In log odds. The model reads, so a word on a slide would pass for the thing itself.
LETTERING_COST = 4.0
# In log odds. Such a shot may fit, but one without is better.
SUBTITLES_COST = 4.0
# In log odds, for a shot that the story was written for.
FAVOUR = 6.0
_ASKS_FOR_LETTERING = re.compile(r"(?i)\b(?:sign|slide|screen|text|word|title|logo|chart|map|page|poster|headline)s?\b")
_ASKS_FOR_DRAWING = re.compile(r"(?i)\b(?:cartoon|animat(?:ed|ion)|drawing|illustration|painting|video game|diagram)")


@lru_cache(4096)
def _drawn_as_a_whole(model: PictureModel, shots: str, source: int, digest: str) -> float:
    """An animated film's meadows pass for real ones, so it is known by the quarter of it that looks most drawn."""
    ids = [shot.id for shot in open_store().scroll(shots, Where([source]))]
    samples = open_store().get(shots, ids[:: len(ids) // STYLE_SAMPLES + 1])
    chances = [model.chance_of("drawn", shot.vector) for shot in samples if shot.vector is not None]
    return float(np.quantile(chances or [0], 0.75, method="higher"))


class PictureSearch:
    """For one query. `text` is that query as it is matched."""

    def __init__(self, library: Library, query: Query, text: str, favoured: Sequence[Point] = ()) -> None:
        self.library, self.query = library, query
        self.favoured = favoured if query.story else ()
        self.model = model = picture_model(library.picture_model)
        self.vector = model.vector(text)
        self.abstractness = model.abstractness(self.vector)
        # What the film adds to the query's vector.
        self.lean = np.zeros_like(self.vector)
        if query.story:
            story = model.vectors(query.story)
            concrete = story[[model.abstractness(text) < 0.5 for text in story]]
            self.subjects = concrete[:NEAREST_SUBJECTS] if len(concrete) else story
            self.lean += STORY_WEIGHT * (story.mean(0) - model.any_sentence) - DISCOUNT * model.any_sentence
            # What abstract words match is chance, so the subjects beside them take their place.
            self.lean += BESIDE_WEIGHT * self.abstractness * (self.subjects.mean(0) - self.vector)

    def hits(self, where: Where, meaning: Floats | None, named: Mapping[int, float], limit: int) -> list[Hit]:
        """`named` gives the log odds that some sources gain for naming someone in the query."""
        library, store = self.library, self.library.store
        leaning = self.vector + self.lean
        found = dict(store.nearest(library.shots, leaning, max(30, 3 * limit), where))
        for source, likeness in [] if meaning is None else store.nearest(library.videos, meaning, DESCRIBED, where):
            if likeness > UNRELATED:
                found |= store.nearest(library.shots, leaning, DESCRIBED, Where([source]))
        if named:
            found |= store.nearest(library.shots, leaning, limit, Where(list(named)))
        if self.favoured:
            alike = leaning + np.mean([shot.vector for shot in self.favoured], 0)
            found |= store.nearest(library.shots, alike, 2 * len(self.favoured), where)
            found |= {
                shot.id: 0 for shot in self.favoured if where.sources is None or source_of(shot.id) in where.sources
            }
        videos = {point.id: point for point in store.get(library.videos, list(set(map(source_of, found))))}
        shots = [shot for shot in store.get(library.shots, list(found)) if source_of(shot.id) in videos]
        if not shots:
            return []
        pictures = np.array([shot.vector for shot in shots])
        # About their mean, so that pictures as a whole neither gain nor lose against speech.
        leans = STEEPNESS * (pictures - pictures.mean(0)) @ self.lean + self._favour(pictures)
        if self.query.story:
            leans -= SUBTITLES_COST * self.model.subtitled(pictures)
        hits = []
        for shot, seen, lean in zip(shots, self._log_odds(pictures), leans, strict=True):
            video = videos[source_of(shot.id)]
            log_odds = float(seen) + named.get(video.id, 0)
            excess = 0 if meaning is None or video.vector is None else float(video.vector @ meaning) - UNRELATED
            if excess > 0:
                log_odds = max(log_odds + DESCRIPTION_WEIGHT * excess, 2 * DESCRIPTION_WEIGHT * (excess - UNRELATED))
            span = shot.payload["start"], shot.payload["end"]
            hits.append(
                Hit(Source(**video.payload), shot, *span, log_odds, "picture", lean=float(lean), picture=shot.vector)
            )
        return hits

    def _favour(self, pictures: Floats) -> Floats:
        if not self.favoured:
            return np.zeros(len(pictures), np.float32)
        middle = pictures.mean(0)
        likeness = unit(pictures - middle) @ unit(np.array([shot.vector for shot in self.favoured]) - middle).T
        favour: Floats = FAVOUR * np.maximum(likeness.max(1), 0)
        return favour

    def _log_odds(self, pictures: Floats) -> Floats:
        """In the model's own order, at the level that its best deserves."""
        log_odds: Floats = STEEPNESS * pictures @ self.vector
        log_odds += max(self.model.log_odds(self.vector, picture) for picture in pictures) - log_odds.max()
        if self.query.story and not _ASKS_FOR_LETTERING.search(self.query.text):
            log_odds -= LETTERING_COST * np.array([self.model.chance_of("lettered", picture) for picture in pictures])
        return log_odds

    def look(self, hit: Hit) -> Look:
        picture = hit.main_picture(self.library)
        if picture is None:
            return Look()
        look = Look(vector=np.round(127 * picture / np.abs(picture).max()).astype(np.int8).tobytes(), lean=hit.lean)
        look.on_subject = chance(self.model.log_odds(self.subjects[np.argmax(self.subjects @ picture)], picture))
        if not _ASKS_FOR_DRAWING.search(self.query.text):
            source = hit.source
            whole = _drawn_as_a_whole(self.model, self.library.shots, source.source, source.digest)
            look.drawn = max(self.model.chance_of("drawn", picture), whole)
        return look
