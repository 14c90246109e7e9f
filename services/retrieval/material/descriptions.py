"""What a shot shows, in a phrase that has been checked against its picture and names no one."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from plotreel.errors import BadInput
from plotreel.media.probing import probe
from plotreel.media.stills import still
from plotreel.models.hub import announce
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.places import place
from plotreel.text.sentences import split_sentences
from plotreel.v1.timeline_pb2 import Span

from ..library import Library, Source, source_of
from ..search.names import names_anyone
from ..search.picture_model import picture_model
from ..store.base import Point, Where

# In a shot's payload. It is empty if nothing true was found to say.
KEPT_AS, TOLD_AS = "phrase", "phrase_told"
SIDE = 512
FEWEST_WORDS, MOST_WORDS = 3, 20
# In log odds. Short phrases score low, even when they are true.
LEAST_FIT = -0.5
_FRAME = "image|picture|photo|photograph|view|shot|close-up|scene|illustration|drawing|painting|cartoon"
_PREAMBLE = re.compile(rf"(?i)^(?:.{{0,30}}\b(?:{_FRAME})(?:\W+(?:we can see|shows|depicts|features|is of|of)|,) )?")
_FILLER = re.compile(r"(?i)^there (?:is|are) |\b(?:cartoon|animated|illustrated) |,? looking at the camera")
# A story is not to be cast by skin colour, which the describer is apt to guess at.
_RACE = re.compile(
    r"(?i)\b(?:black|white|brown|asian|african|indian|caucasian) (?=(?:wo)?m[ae]n|boy|girl|child|pe[or])"
)
# A name, quoted lettering, an aside, or what is merely behind.
_END = re.compile(r"""[.!?\n"“(]|(?<=[\s-])[A-Z]|,? (?:with|and|against) [^,]*background""")
_DANGLING = re.compile(r"(?:,|\s+(?:an?|the|and|or|of|to|with|in|on|at|is|are|that|says|reads|named|called))+$")
# "A white object" is what the describer says when it cannot tell.
_VAGUE = re.compile(r"\b(?:objects?|blurr\w+|image|background|text|logo|scene)\b")
# A title that starts otherwise may start with a name.
_DESCRIBES = re.compile(r"(?i)(?:an?|the|two|three|four|five|some|several|many|people|children|men|women) ")


def shots_in(library: Library, spans: Sequence[Span]) -> list[Point | None]:
    """The one in the middle of each."""
    shots: list[Point | None] = []
    for span in spans:
        where = library.sources_at(span.path)
        is_photo = any(source.kind == "photo" for source in library.sources(where=where))
        during = where if is_photo else where._replace(span=(span.start_seconds, span.end_seconds))
        ids = [shot.id for shot in library.store.scroll(library.shots, during)] if library.has_shots else []
        shots += library.store.get(library.shots, [ids[len(ids) // 2]]) if ids else [None]
    return shots


def describe_spans(library: Library, spans: Sequence[Span]) -> list[str]:
    shots = shots_in(library, spans)
    descriptions = iter(descriptions_of(library, [shot for shot in shots if shot]))
    return [next(descriptions) if shot else "" for shot in shots]


def descriptions_of(library: Library, shots: Sequence[Point]) -> list[str]:
    """Each is kept with its shot, so the work is done once."""
    numbers = [source_of(shot.id) for shot in shots]
    sources = {source.source: source for source in library.sources(where=Where(numbers))}
    known = [(shot, sources[number]) for shot, number in zip(shots, numbers, strict=True) if number in sources]
    fresh = [(shot, source) for shot, source in known if not _is_described(shot, source)]
    if fresh:
        _describe(library, fresh)
        library.store.flush()
    return [shot.payload.get(KEPT_AS, "") for shot in shots]


def _told(source: Source) -> int:
    return zlib.crc32(f"{source.title}{source.description}".encode())


def _is_described(shot: Point, source: Source) -> bool:
    """Since the user last changed what is told of its source."""
    return shot.payload.get(TOLD_AS) == _told(source)


def _describe(library: Library, shots: Sequence[tuple[Point, Source]]) -> None:
    """The user's own words come first. The describer looks only at the shots that those say nothing true of."""
    untold = []
    for shot, source in shots:
        texts = [source.title, *split_sentences(source.description)[:2]]
        told = _truest(library, shot, list(filter(_DESCRIBES.match, texts)))
        if told:
            _keep(library, shot, source, told)
        else:
            untold.append((shot, source))
    stills = tasks.parallel(lambda pair: _still(*pair), untold)
    pictured = [(shot, source, still) for (shot, source), still in zip(untold, stills, strict=True) if still]
    if not pictured:
        return
    with announce("Looking at the footage"):
        # Only this needs torch.
        from plotreel.models.describer import describe

        seen = describe(settings().describer, [still for *_, still in pictured])
    for (shot, source, _), description in zip(pictured, seen, strict=True):
        _keep(library, shot, source, _truest(library, shot, [description]))


def _keep(library: Library, shot: Point, source: Source, description: str) -> None:
    shot.payload[KEPT_AS] = description
    library.store.set_payload(library.shots, shot.id, {KEPT_AS: description, TOLD_AS: _told(source)})


def _still(shot: Point, source: Source) -> Image.Image | None:
    with suppress(BadInput):
        middle = (shot.payload["start"] + shot.payload["end"]) / 2
        return still(probe(place(source.path)), middle, SIDE, SIDE)
    return None


def _truest(library: Library, shot: Point, texts: Sequence[str]) -> str:
    """A phrase that would not find its own shot again is wrong, or too vague to help."""
    model, picture = picture_model(library.picture_model), np.asarray(shot.vector)
    phrases = [phrase for phrase in map(phrase_of, texts) if phrase and not names_anyone(phrase)]
    odds = {phrase: model.log_odds(model.vector(phrase), picture) for phrase in phrases}
    return max((phrase for phrase in odds if odds[phrase] > LEAST_FIT), key=odds.__getitem__, default="")


def phrase_of(description: str) -> str:
    """Its first sentence without a preamble, as far as its clauses are short and clear."""
    bare = _RACE.sub("", _FILLER.sub("", _PREAMBLE.sub("", description.strip())))
    if bare[:1].isupper() and not description.strip().startswith(bare[:10]) and not _DESCRIBES.match(bare):
        return ""
    clauses: list[str] = []
    for clause in _END.split(bare)[0].lower().split(", "):
        if _VAGUE.search(clause) or len(" ".join([*clauses, clause]).split()) > MOST_WORDS:
            break
        clauses.append(clause)
    phrase = _DANGLING.sub("", ", ".join(clauses).strip())
    is_whole = (
        len(phrase.partition(",")[0].split()) >= 2
        and len(phrase.split()) >= FEWEST_WORDS
        and not phrase.startswith(("and ", "it ", "which "))
    )
    return phrase if is_whole else ""
