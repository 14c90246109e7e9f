"""Telling a writer what a library holds: what some of its shots show, and what is said in it."""

import re
from contextlib import suppress

import numpy as np
from PIL import Image

from plotreel.errors import BadInput
from plotreel.media import decoding
from plotreel.media.probing import probe
from plotreel.models.describer import describe
from plotreel.models.encoder import Floats
from plotreel.models.hub import announce
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.places import place

from .library import Library, source_of
from .search.names import new_names
from .search.picture_model import picture_model
from .store.base import Point, Where

PHRASES, FEWEST_PHRASES = 12, 8
CANDIDATES = 200
FEWEST_WORDS, MOST_WORDS = 5, 18
SIDE = 512
# How much likeness to a phrase already chosen counts against another, beside its fit in standard deviations.
SAMENESS = 4.0


def material(library: Library, where: Where, genre: str) -> list[str]:
    """Pictures come first, since they are what a viewer sees. Speech fills what they leave."""
    seen = _seen(library, where, genre) if library.has_shots else []
    return list(dict.fromkeys(seen + _said(library, where, genre, FEWEST_PHRASES - len(seen))))


def _varied(points: list[Point], theme: Floats, count: int) -> list[Point]:
    """Those nearest the theme, from different sources and unlike each other."""
    if not points:
        return []
    points = sorted(points, key=lambda point: point.id)
    vectors = np.array([point.vector for point in points])
    fit = vectors @ theme / ((vectors @ theme).std() + 1e-9)
    sources, likeness = np.array([source_of(point.id) for point in points]), np.zeros(len(points))
    chosen: list[Point] = []
    while len(chosen) < count and np.isfinite(likeness).any():
        best = int(np.argmax(fit - SAMENESS * likeness))
        chosen.append(points[best])
        alike = vectors @ vectors[best]
        likeness = np.where(alike > 0.92, np.inf, np.maximum(likeness, alike + (sources == sources[best])))
    return chosen


def _nearest(library: Library, collection: str, theme: Floats, where: Where, count: int) -> list[Point]:
    return library.store.get(collection, [point for point, _ in library.store.nearest(collection, theme, count, where)])


def _said(library: Library, where: Where, genre: str, count: int) -> list[str]:
    if count <= 0:
        return []
    theme = library.embedder.embed([f"What happens in a {genre} story"])[0]
    clips = [
        clip
        for clip in _nearest(library, library.clips, theme, where, 5 * CANDIDATES)
        if FEWEST_WORDS <= len(clip.payload["text"].split()) <= MOST_WORDS and not new_names("", clip.payload["text"])
    ]
    return [clip.payload["text"].lower() for clip in _varied(clips, theme, count)]


def _seen(library: Library, where: Where, genre: str) -> list[str]:
    model = picture_model(library.picture_model)
    theme = model.vector(f"a scene from a {genre} movie")
    shots = _varied(_nearest(library, library.shots, theme, where, CANDIDATES), theme, PHRASES)
    if fresh := [shot for shot in shots if "shows" not in shot.payload]:
        _describe(library, fresh)
    # A description that would not find its own shot again is wrong, or too vague to help.
    phrases = [(_phrase(shot.payload.get("shows", "")), np.asarray(shot.vector)) for shot in shots]
    return [phrase for phrase, vector in phrases if phrase and model.log_odds(model.vector(phrase), vector) > 0]


def _phrase(description: str) -> str:
    """Its first clause, without a preamble, and cut before any name or quoted lettering."""
    frame = "image|picture|photo|photograph|view|shot|close-up"
    preamble = rf"(?i)^.{{0,40}}\b(?:{frame})\W+(?:we can see|shows|depicts|features|of) "
    bare = re.sub(preamble, "", description.strip())
    clause = re.split(r'[.,!?\n"]|(?<=\s)[A-Z]| with .* in the background', bare)[0].lower()
    # "A white object" is what the describer says when it cannot tell.
    vague = re.search(r"\b(?:objects?|blurr\w+|image|background)\b", clause)
    words = clause.split()
    return " ".join(words[:MOST_WORDS]) if len(words) > 1 and not vague else ""


def _describe(library: Library, shots: list[Point]) -> None:
    """Each description is kept with its shot, so this is done once."""
    paths = {
        source.source: place(source.path) for source in library.sources(where=Where([source_of(s.id) for s in shots]))
    }

    def still(shot: Point) -> Image.Image | None:
        with suppress(BadInput, KeyError):
            middle = (shot.payload["start"] + shot.payload["end"]) / 2
            return decoding.still(probe(paths[source_of(shot.id)]), middle, SIDE, SIDE)
        return None

    with announce("Looking at the footage"):
        pictured = [(shot, image) for shot, image in zip(shots, tasks.parallel(still, shots), strict=True) if image]
        descriptions = describe(settings().describer, [image for _, image in pictured]) if pictured else []
    for (shot, _), description in zip(pictured, descriptions, strict=True):
        shot.payload["shows"] = description
        library.store.set_payload(library.shots, shot.id, {"shows": description})
    library.store.flush()
