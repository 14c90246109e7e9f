"""Telling a real person's name from an invented one, and finding the sources that name them."""

import re
from collections.abc import Sequence
from functools import cache

from plotreel.v1 import retrieval_pb2 as pb

from ..library import Library, Source, words_of
from .names import name_lists
from .speech import SpeechSearch

MOST_SOURCES = 200
# The log odds that a shot gains if its source's description names the person, and if its title or speaker does.
IN_DESCRIPTION, IN_TITLE = 2.0, 3.0


def _pattern(name: str) -> str:
    return r"\b" + r"\W+".join(re.findall(r"\w+", name.casefold())) + r"\b"


class People:
    def __init__(self, library: Library, speech: SpeechSearch, request: pb.SearchRequest) -> None:
        self.library, self.speech, self.request = library, speech, request
        self.is_real, self._naming = cache(self._is_real), cache(self._sources_naming)

    def _is_real(self, name: str, title: str) -> bool:
        """Which is to say that the library names that person."""
        if self.request.names == pb.NAMES_INVENTED:
            return False
        words, lists = name.casefold().split(), name_lists()
        common = words[0] in lists.given or words[0] in lists.surnames
        is_alone = len(words) == 1
        if is_alone and title and common:
            words.insert(0, title)
        phrase = " ".join(words)
        # A family's own titles call people by their first names.
        if self._naming(name) and not (is_alone and words[-1] in lists.surnames and not title):
            return True
        texts = self.speech.saying(phrase, 50)
        before = [word for text in texts for word in re.findall(rf"(\w*)\W*{_pattern(phrase)}", text.casefold())]
        if len(words) > 1 or not common or self.request.names != pb.NAMES_SCRIPT:
            return bool(before)
        # A first name that the library uses as a surname, such as Clinton, points to one person.
        return words[0] not in lists.surnames and 5 * sum(word in lists.given for word in before) > len(before)

    def _sources_naming(self, name: str) -> dict[int, float]:
        library, terms, pattern = self.library, dict.fromkeys(words_of(name), 1.0), re.compile(_pattern(name))
        if not (terms and library.has_shots) or "description" in self.request.without:
            return {}
        found = library.store.nearest(library.videos, terms, MOST_SOURCES, self.speech.where)
        gains = {}
        for point in library.store.get(library.videos, [number for number, _ in found]):
            source = Source(**point.payload)
            if pattern.search(source.told.casefold()):
                is_titled = pattern.search(f"{source.name}. {source.speaker}".casefold())
                gains[source.source] = IN_TITLE if is_titled else IN_DESCRIPTION
        return gains

    def sources_of(self, names: Sequence[str]) -> dict[int, float]:
        return {source: gain for name in names for source, gain in self._naming(name).items()}
