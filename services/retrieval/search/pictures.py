"""Ranking what is seen: SigLIP's match of sentence and frame, helped by the source's description."""

from collections.abc import Collection
from functools import lru_cache

from plotreel.models.encoder import Floats, encoder

from ..library import Library, Source, source_of
from ..store.base import Where
from .hits import Hit

# The similarity at which a picture is as likely to fit as not, and how fast the odds move with it.
EVEN_ODDS, STEEPNESS = 0.072, 60.0
# Descriptions this alike are unrelated. Above it they add to the odds, and can carry a shot alone.
UNRELATED, DESCRIPTION_WEIGHT = 0.3, 4.0
DESCRIBED = 3


@lru_cache(1024)
def picture_vector(model: str, text: str) -> Floats:
    """Kept, since a plot's sentences are searched as a draft and then again."""
    vector: Floats = encoder(model, "picture_text").embed([text])[0]
    return vector


def picture_hits(
    library: Library, where: Where, without: Collection[str], text: str, meaning: Floats, limit: int
) -> list[Hit]:
    store = library.store
    vector = picture_vector(library.picture_model, text)
    scores = dict(store.nearest(library.shots, vector, max(30, 3 * limit), where))
    described = "description" not in without
    for source, likeness in store.nearest(library.videos, meaning, DESCRIBED, where) if described else []:
        if likeness > UNRELATED:
            scores |= store.nearest(library.shots, vector, DESCRIBED, Where([source]))
    videos = {point.id: point for point in store.get(library.videos, list(set(map(source_of, scores))))}
    hits = []
    for shot in store.get(library.shots, list(scores)):
        if video := videos.get(source_of(shot.id)):
            log_odds = STEEPNESS * (scores[shot.id] - EVEN_ODDS)
            if described and video.vector is not None and (excess := float(video.vector @ meaning) - UNRELATED) > 0:
                log_odds = max(log_odds + DESCRIPTION_WEIGHT * excess, 2 * DESCRIPTION_WEIGHT * (excess - UNRELATED))
            hits.append(
                Hit(
                    Source(**video.payload),
                    shot,
                    shot.payload["start"],
                    shot.payload["end"],
                    log_odds,
                    "picture",
                )
            )
    return hits
