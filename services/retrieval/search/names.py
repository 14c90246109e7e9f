"""Finding people's names, and telling their likely gender."""

import calendar
import re
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

import pycountry

from plotreel.models.encoder import encoder
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings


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
        # The longer lists hold such rare names as Friend and Love.
        for name in (men | women) - (frozenset() if names is lists[0] else _ordinary_words()):
            gender = "man" if name in men else "woman"
            given.setdefault(name, "person" if name in men and name in women else gender)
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


_WORD = re.compile(r"[^\W\d_]+(?:['’](?![sdm]\b|t\b|ll\b|re\b|ve\b)[^\W\d_]+)?", re.IGNORECASE)


@load_once
def _ordinary_words() -> frozenset[str]:
    """Words that English writes in lower case: the tagger's vocabulary has "will", but "John" and no "john"."""
    vocabulary = encoder(settings().name_tagger, "tags").tokenizer.get_vocab()
    return frozenset(word for word in vocabulary if word.islower() and word.isalpha())


@load_once
def _places_and_months() -> frozenset[str]:
    places = [*pycountry.countries, *(state for state in pycountry.subdivisions if state.country_code == "US")]
    return frozenset(name.casefold() for name in [*(place.name for place in places), *calendar.month_name, "America"])


def could_be_name(word: str) -> bool:
    """Errs towards yes, and needs no capitals: captions often have none, or nothing else."""
    return word.casefold() not in _ordinary_words()


def names_anyone(text: str) -> bool:
    """In lower case, where the only sign is a word that the tagger knows with a capital, and not without."""
    tokenizer = encoder(settings().name_tagger, "tags").tokenizer
    words = _WORD.findall(text)
    return any(could_be_name(word) and tokenizer.token_to_id(word.capitalize()) is not None for word in words)


def new_names(first: str, second: str) -> list[str]:
    known, lists = {word.casefold() for word in _WORD.findall(first)}, name_lists()
    fresh = [word for word in _WORD.finditer(second) if word[0].casefold() not in known]
    return [
        word[0]
        for word in fresh
        if could_be_name(word[0])
        or (word[0].istitle() and word.start() and len(word[0]) > 1)
        or word[0].casefold() in lists.given
    ]


def to_genders(text: str) -> str:
    """Lower case, with each person's name as "man" or "woman" (thesis 2.2.5)."""
    text, lists = text.casefold(), name_lists()
    words = list(_WORD.finditer(text))
    result, copied = "", 0
    for word, after in zip(words, [*words[1:], None], strict=False):
        if word.start() < copied or word[0] not in lists.given or word[0] in _places_and_months():
            continue
        next_door = after and text[word.end() : after.start()] == " "
        # "Bill" and "Mark" are names only before a surname.
        if after and next_door and could_be_name(after[0]) and _is_surname(after[0]):
            end = after.end()
        elif could_be_name(word[0]):
            end = word.end()
        else:
            continue
        result, copied = result + text[copied : word.start()] + lists.given[word[0]], end
    return result + text[copied:]


def _is_surname(word: str) -> bool:
    """Asked of a rare word after a first name. If it is not a surname, it is mostly a verb or an adverb."""
    capitalised = encoder(settings().name_tagger, "tags").tokenizer.token_to_id(word.capitalize()) is not None
    return capitalised or word in name_lists().surnames or not word.endswith(("ed", "ing", "s", "ly"))
