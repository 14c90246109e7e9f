"""Telling which sources are another's footage over again: proxies, thumbnails, Live Photos and recorders' files."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

import numpy as np

from plotreel.models.encoder import Floats

from ..library import Library, Source
from ..store.base import Where
from .scan import folded

# What is added to the name of a file that is made from another. Sony's cameras add S03.
_MADE_FROM = re.compile(r"(?:[ _.-]+(?:proxy|prox|px|low?-?res|preview|small|\d{3,4}p|copy(?: \d+)?)|(?<=\d)s03)+$")
_PROXY = re.compile(r"(?i)proxy|proxies|optimi[sz]ed media|transcoded media")
SAME_LENGTH_SECONDS, LIVE_PHOTO_SECONDS = 0.25, 4.0
# The cosine between two pictures of the same moment.
SAME_PICTURE = 0.9
MOST_SAMPLES = 200
# A recorder's file is a source of its own unless videos hold this share of it.
MOSTLY = 0.8


def _stem(source: Source) -> str:
    return _MADE_FROM.sub("", folded(PurePosixPath(source.path).stem))


def _is_proxy(source: Source) -> bool:
    return bool(_PROXY.search("/".join(PurePosixPath(source.path).parts[-3:])))


def _merit(source: Source) -> tuple[int, bool, int, int]:
    """A photo ranks above the moment of film that a phone takes with it, and below a video that it is a frame of."""
    kind = 1 if source.kind == "photo" else 2 * (source.duration > LIVE_PHOTO_SECONDS)
    return kind, not _is_proxy(source), source.pixels, -len(source.path)


def _pictures(library: Library, source: Source) -> Floats:
    ids = [shot.id for shot in library.store.scroll(library.shots, Where([source.source]))]
    return np.array([shot.vector for shot in library.store.get(library.shots, ids[:MOST_SAMPLES])])


def _could_be_twins(a: Source, b: Source) -> bool:
    """With `a` as the lesser. Cameras use the same names over again, so one in another folder needs another sign."""
    paths = PurePosixPath(a.path), PurePosixPath(b.path)
    is_beside = paths[0].parent == paths[1].parent
    if a.kind != b.kind:
        # A brief video is no Live Photo if the photo is only a thumbnail.
        return is_beside and (a.kind == "photo" or b.pixels >= a.pixels)
    is_made_from = is_beside or paths[0].stem != paths[1].stem or _is_proxy(a) != _is_proxy(b)
    return is_made_from and abs(a.duration - b.duration) <= SAME_LENGTH_SECONDS


def _shows_the_same(pictures: Floats, original: Floats) -> bool:
    return bool(len(pictures) and len(original) and np.median((pictures @ original.T).max(1)) >= SAME_PICTURE)


def picture_originals(library: Library, sources: Sequence[Source], changed: Collection[int]) -> dict[int, str]:
    """The digest of each one's original, or nothing, for the namesakes of those that have changed."""
    namesakes: dict[str, list[Source]] = defaultdict(list)
    for source in sorted(sources, key=_merit, reverse=True):
        if source.kind in ("video", "photo"):
            namesakes[_stem(source)].append(source)
    originals = {}
    for group in namesakes.values():
        if not (library.has_shots and any(source.source in changed for source in group)):
            continue
        distinct: list[Source] = []
        for source in group:
            others = [other for other in distinct if other.digest != source.digest and _could_be_twins(source, other)]
            twins = (o for o in others if _shows_the_same(_pictures(library, source), _pictures(library, o)))
            original = next(twins, None)
            originals[source.source] = original.digest if original else ""
            if not original:
                distinct.append(source)
    return originals


def sound_originals(sources: Sequence[Source]) -> dict[int, str]:
    """For each sound file, the digest of a video that it is the sound of, or nothing."""
    spans: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for video in sources:
        for path, _, offset in video.recorders:
            spans[path].append((offset, offset + video.duration, video.digest))
    originals = {}
    for sound in (source for source in sources if source.kind == "sound"):
        held = reached = 0.0
        for start, end, _ in sorted(spans[sound.path]):
            held += max(0, min(end, sound.duration) - max(start, reached))
            reached = max(reached, end)
        originals[sound.source] = min(spans[sound.path])[2] if held and held >= MOSTLY * sound.duration else ""
    return originals
