"""Finding people's names, and telling their likely gender."""

import re
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from plotreel.models.encoder import encoder
from plotreel.models.hub import load_once
from plotreel.settings import settings


class NameLists(NamedTuple):
    # "man", "woman", or "person" for a name that both bear.
    given: dict[str, str]
    surnames: frozenset[str]


@load_once
def name_lists() -> NameLists:
    """From Faker. The first list to hold a name decides its gender."""
    lists = [import_module(f"faker.providers.person.{locale}").Provider for locale in ("en_US", "en", "en_IN", "es_ES")]
    given: dict[str, str] = {}
    for names in lists:
        men, women = (
            {name.casefold() for name in group} for group in (names.first_names_male, names.first_names_female)
        )
        for name in men | women:
            given.setdefault(name, "person" if name in men and name in women else "man" if name in men else "woman")
    return NameLists(given, frozenset(name.casefold() for name in lists[0].last_names))


@lru_cache(4096)
def name_spans(sentence: str) -> list[tuple[int, int]]:
    """Where the names are. The tagger needs ordinary capitals, as scripts and plots have."""
    if not any(map(str.isupper, sentence)):
        return []
    tagger = encoder(settings().name_tagger, "tags")
    encoding = tagger.tokenizer.encode(sentence)
    labels = [tagger.facts["labels"][label] for label in tagger.run_tokens([encoding])[0].argmax(-1)]
    starts = {
        start for (start, end), label in zip(encoding.offsets, labels, strict=True) if end and label.endswith("PER")
    }
    spans: list[tuple[int, int]] = []
    for word in re.finditer(r"\w+(?:[-'’](?!s\b)\w+)*", sentence):
        if word.start() in starts and word[0][0].isupper():
            joins = spans and re.search(r"(?:\b\w\.)? (?:(?:van|von|de|bin|al) )?$", sentence[: word.start()])
            if joins and joins.start() <= spans[-1][1]:
                spans[-1] = spans[-1][0], word.end()
            else:
                spans.append(word.span())
    return spans
