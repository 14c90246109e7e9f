"""Gathering footage that belongs together, for a writer to make a story of."""

from collections.abc import Sequence

import numpy as np

from plotreel.models.encoder import Floats, standardised, unit
from plotreel.v1.retrieval_pb2 import DescribeRequest, DescribeResponse

from ..library import Library, source_of
from ..search.names import new_names
from ..search.picture_model import PictureModel, picture_model
from ..store.base import Point, Where
from .descriptions import descriptions_of

# So many shots are told of, out of so many that the film may favour.
PHRASES, FEWEST_PHRASES, GATHERED = 9, 4, 14
CANDIDATES = 500
FEWEST_WORDS, MOST_WORDS = 5, 18
# Two pictures are the same view from this cosine, or from this one between what sets each apart from the rest.
SAME_VIEW, SAME_LOOK = 0.95, 0.8
# A story can be told of a shot that has this many others like it.
COMPANIONS, ALIKE_ENOUGH, VIDEOS_ALIKE_ENOUGH = 6, 0.45, 0.15
# Of the user's characters and events, against the genre.
SUBJECT_WEIGHT = 2.0
CHARACTERS = ["a man", "a woman", "children", "a family", "a wild animal", "a pet", "a bird", "people at work"]
PLACES = ["a landscape", "a city street", "a forest", "the sea", "a village", "a road", "a garden", "a building"]
DULL = [
    "a plate of food",
    "a close-up of hands",
    "a small object on a table",
    "a blurry picture",
    "a plain surface",
    "a news presenter",
    "a politician",
    "a face against a plain background",
    "a person standing in an empty room",
]
# A shorter shot cannot carry a line.
SHORTEST_SECONDS, LINE_SECONDS = 2.5, 6.5
# For the first shot, in standard deviations, beside suiting the genre.
COMPANY_WEIGHT, LUCK_WEIGHT = 1.5, 1.5
# In cosines.
STRANGER_COST, LASTING_REWARD, LUCK_REWARD = 0.4, 0.2, 0.03
PLACE_MARGIN, DULL_MARGIN = 0.005, 0.01
# A shot that is less like the rest than this is left out.
BELONGS = 0.0
# Characters who are this alike are the same ones.
ONE_CAST = 0.33
# How much likeness to a line already chosen counts against another.
SAMENESS = 4.0


def gather(library: Library, request: DescribeRequest) -> DescribeResponse:
    """Pictures come first, since they are what a viewer sees. Speech fills what they leave."""
    where, rng = library.scope(request.folder_uri, request.online_only), np.random.default_rng(request.seed)
    shots, is_journey = _belonging_together(library, where, request, rng) if library.has_shots else ([], False)
    seen = list(dict.fromkeys(filter(None, descriptions_of(library, shots[:PHRASES]))))
    said = _said(library, where, request.genre, FEWEST_PHRASES - len(seen), rng)
    return DescribeResponse(material=seen + said, shots=[shot.id for shot in shots], journey=is_journey)


def _nearest(library: Library, collection: str, theme: Floats, where: Where, count: int) -> list[Point]:
    found = library.store.get(collection, [id for id, _ in library.store.nearest(collection, theme, count, where)])
    return sorted(found, key=lambda point: point.id)


def _usable(library: Library, model: PictureModel, shots: list[Point]) -> list[Point]:
    """No lettering, nothing that is banned, and if there are enough others, nothing brief or dull."""
    sources = {s.source: s for s in library.sources(where=Where(list({source_of(shot.id) for shot in shots})))}
    usable = []
    for shot in (shot for shot in shots if source_of(shot.id) in sources):
        is_banned = library.is_banned(sources[source_of(shot.id)], shot.payload["start"], shot.payload["end"])
        if not is_banned and model.chance_of("lettered", np.asarray(shot.vector)) < 0.5:
            usable.append(shot)
    best = [shot for shot in usable if not (0 < _seconds(shot) < SHORTEST_SECONDS or _is_dull(model, shot))]
    return best if len(best) >= GATHERED else usable


def _best_match(model: PictureModel, texts: Sequence[str], pictures: Floats) -> Floats:
    best: Floats = (pictures @ model.vectors(texts).T).max(-1)
    return best


def _is_dull(model: PictureModel, shot: Point) -> bool:
    picture = np.asarray(shot.vector)
    return bool(_best_match(model, DULL, picture) > _best_match(model, [*CHARACTERS, *PLACES], picture) + DULL_MARGIN)


def _seconds(shot: Point) -> float:
    return float(shot.payload["shot_end"] - shot.payload["shot_start"])


def _theme(model: PictureModel, request: DescribeRequest) -> Floats:
    # Less what every film has, or each genre would get the same footage.
    theme = unit(model.vector(f"a scene from a {request.genre} story") - model.vector("a scene from a story"))
    if request.subjects:
        theme = theme + SUBJECT_WEIGHT * unit(model.vectors(request.subjects).mean(0) - model.any_sentence)
    return theme


class _Shots:
    """Arrays have a row for each shot, and those of pairs a column too."""

    def __init__(self, model: PictureModel, shots: Sequence[Point]) -> None:
        self.pictures = pictures = np.array([shot.vector for shot in shots])
        self.sources = np.array([source_of(shot.id) for shot in shots])
        self.seconds = np.array([_seconds(shot) for shot in shots])
        self.is_place = _best_match(model, PLACES, pictures) > _best_match(model, CHARACTERS, pictures) - PLACE_MARGIN
        # What sets each apart from the library at large.
        looks = unit(pictures - pictures.mean(0))
        starts = np.array([shot.payload["shot_start"] for shot in shots])
        same_source = self.sources[:, None] == self.sources
        same_take = same_source & (starts[:, None] == starts)
        self.same_view = same_take | (pictures @ pictures.T > SAME_VIEW) | (looks @ looks.T > SAME_LOOK)
        is_drawn = np.array([model.chance_of("drawn", picture) > 0.5 for picture in pictures])
        self.likeness = looks @ looks.T - (is_drawn[:, None] != is_drawn)
        # A place can stand behind any story, but faces from different videos are different people.
        is_filmed_character = ~self.is_place & (self.seconds > 0)
        self.likeness -= STRANGER_COST * (is_filmed_character[:, None] & is_filmed_character & ~same_source)
        # Videos need only go together. Otherwise a library's commonest subject would be in every film.
        self.alike_enough = np.where(self.seconds > 0, VIDEOS_ALIKE_ENOUGH, ALIKE_ENOUGH)
        self.belonging = np.where(same_source, self.likeness, np.minimum(self.likeness, self.alike_enough))

    def gathered(self, theme: Floats, rng: np.random.Generator) -> list[int]:
        """One that suits the theme, and then those that are most like what has been gathered, but show other views."""
        near = np.where(self.same_view, 0, self.likeness.clip(0, self.alike_enough) / self.alike_enough)
        company = np.sort(near)[:, -COMPANIONS:].mean(1)
        # By source, or a long video would have as many chances as it has shots.
        luck = rng.gumbel(size=len(company))[np.unique(self.sources, return_inverse=True)[1]]
        merit = standardised(self.pictures @ theme) + COMPANY_WEIGHT * standardised(company) + LUCK_WEIGHT * luck
        lasting = np.minimum(self.seconds / LINE_SECONDS, 1)
        rewards = np.where(self.seconds > 0, LASTING_REWARD * lasting + LUCK_REWARD * luck, LASTING_REWARD)
        chosen = [int(np.argmax(merit))]
        while len(chosen) < GATHERED and (is_free := ~self.same_view[chosen].any(0)).any():
            belonging = np.where(is_free, (self.belonging[chosen[0]] + self.belonging[chosen].mean(0)) / 2, -np.inf)
            if belonging.max() < BELONGS and len(chosen) >= FEWEST_PHRASES:
                break
            chosen.append(int(np.argmax(belonging + rewards)))
        return chosen

    def has_cast(self, chosen: Sequence[int]) -> bool:
        first, others = chosen[0], list(chosen[1:PHRASES])
        return bool(others and self.likeness[first, others].mean() > ONE_CAST and self.is_place[others].mean() < 0.5)


def _belonging_together(
    library: Library, where: Where, request: DescribeRequest, rng: np.random.Generator
) -> tuple[list[Point], bool]:
    """The shots, and whether they show no character twice."""
    model = picture_model(library.picture_model)
    theme = _theme(model, request)
    points = _usable(library, model, _nearest(library, library.shots, theme, where, CANDIDATES))
    if not points:
        return [], False
    shots = _Shots(model, points)
    chosen = shots.gathered(theme, rng)
    return [points[at] for at in chosen], not shots.has_cast(chosen)


def _said(library: Library, where: Where, genre: str, count: int, rng: np.random.Generator) -> list[str]:
    """Lines that suit the genre and name no one, from different sources and unlike each other."""
    if count <= 0:
        return []
    theme = library.embedder.embed([f"What happens in a {genre} story"])[0]
    clips = [
        clip
        for clip in _nearest(library, library.clips, theme, where, 2 * CANDIDATES)
        if FEWEST_WORDS <= len(clip.payload["text"].split()) <= MOST_WORDS and not new_names("", clip.payload["text"])
    ]
    if not clips:
        return []
    vectors, sources = np.array([clip.vector for clip in clips]), np.array([source_of(clip.id) for clip in clips])
    merit = standardised(vectors @ theme) + LUCK_WEIGHT * rng.gumbel(size=len(clips))
    likeness, lines = np.zeros(len(clips)), list[str]()
    while len(lines) < count and np.isfinite(likeness).any():
        best = int(np.argmax(merit - SAMENESS * likeness))
        lines.append(clips[best].payload["text"].lower())
        alike = vectors @ vectors[best]
        likeness = np.where(alike > SAME_VIEW, np.inf, np.maximum(likeness, alike + (sources == sources[best])))
    return lines
