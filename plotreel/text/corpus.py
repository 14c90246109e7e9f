"""Plots in the columns of the Wikipedia Movie Plots corpus (thesis 2.2.1)."""

import re
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.storage.places import Place

from .tables import read_table

# The genres of the thesis's Table 1.
GENRES = ("action", "comedy", "crime", "drama", "horror", "romance", "sci-fi", "western")


class Film(NamedTuple):
    year: int
    genres: tuple[str, ...]
    plot: str


def genre_name(text: str) -> str:
    """One spelling for the genres that have several."""
    text = re.sub(r"science[ -]fiction|sci[ -]?fi", "sci-fi", " ".join(text.casefold().split()))
    return text.replace("romantic", "romance")


def read_corpus(path: Place) -> list[Film]:
    """Films of unknown genre are dropped, as in the thesis."""
    films = []
    for _, row in read_table(path, {"genre": [], "plot": [], "release year": ["year"]}, required=["genre", "plot"]):
        if row["plot"] and (genre := genre_name(row["genre"])) not in ("", "unknown"):
            year = re.search(r"\d{4}", row.get("release year", ""))
            plot = " ".join(re.sub(r"\[\d+\]", "", row["plot"]).split())
            films.append(Film(int(year[0]) if year else 0, tuple(g for g in GENRES if g in genre) or ("other",), plot))
    if not films:
        raise BadInput(f"{path} has no plot with a known genre.", "BAD_TABLE")
    return films
