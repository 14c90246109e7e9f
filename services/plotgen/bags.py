"""Bags of words, PPLM's attribute model (thesis 2.1.2)."""

import math
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.text.corpus import genre_name

STEP_SIZE, STEP_SIZES = 0.04, {"romance": 0.035}


class Bag(NamedTuple):
    genre: str
    entries: Sequence[str]
    weight: float


@cache
def built_in() -> dict[str, list[str]]:
    bags = tomllib.loads(files(__package__).joinpath("bags.toml").read_text())
    return {genre: [entry.strip() for entry in entries.split(",")] for genre, entries in bags.items()}


def bags_for(genres: str, own: Sequence[str]) -> list[Bag]:
    """`genres` is one, or a mix such as "crime:2,romance". The weights come back summing to 1.

    The user's own bag serves a single genre, or in a mix each genre that has no bag.
    """
    parts, bags = genres.split(","), []
    for part in parts:
        name, _, number = part.partition(":")
        genre, weight = genre_name(name), math.nan
        with suppress(ValueError):
            weight = float(number or 1)
        if not 0 < weight < math.inf:
            raise BadInput(f"The weight in {part!r} must be a number above 0, as in crime:2,romance:1.")
        entries = own if own and len(parts) == 1 else built_in().get(genre, own)
        if not entries:
            raise BadInput(
                f"There is no bag of words for {genre!r}. Give one with --bag, or use {', '.join(built_in())}.",
                "NO_BAG",
            )
        bags.append(Bag(genre, entries, weight))
    return [bag._replace(weight=bag.weight / sum(bag.weight for bag in bags)) for bag in bags]


def step_size(bags: Sequence[Bag]) -> float:
    return sum(bag.weight * STEP_SIZES.get(bag.genre, STEP_SIZE) for bag in bags)


def wanted_tokens(entries: Sequence[Sequence[int]], text: Sequence[int]) -> list[int]:
    """The tokens that start an entry, and those that go on with one that `text` has begun."""
    return sorted({entry[at] for entry in entries for at in range(len(entry)) if not at or text[-at:] == entry[:at]})
