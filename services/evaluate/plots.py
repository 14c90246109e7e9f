"""The thesis's tables about plots: Tables 3 and 4."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plotreel.client import Client
from plotreel.presets import with_preset
from plotreel.text.corpus import GENRES, genre_name, read_corpus
from plotreel.text.sentences import split_sentences
from plotreel.v1.common_pb2 import Progress
from plotreel.v1.plotgen_pb2 import Brief, PerplexityRequest, Plot

from .measures import Tables, distinct, mean, tokens

THESIS_GENRES = ("crime", "romance", "sci-fi")
# The same for every row, and never fine-tuned.
SCORER = "openai-community/gpt2-medium"
# A plot is "very genre relevant" if the judge gives its genre this chance, and "neither" is below the other.
VERY, HARDLY = 0.5, 1 / len(GENRES)


def write(client: Client, brief: Brief, genres: Sequence[str], count: int) -> list[Plot]:
    plots: list[Plot] = []
    for number, genre in enumerate(genres):
        one = Brief()
        one.CopyFrom(brief)
        one.genre, one.seed = genre, (brief.seed + number) % 2**32
        plots += client.plot(one, count)
    return plots


def _human(corpus: Path, genres: Sequence[str], count: int, sentences: int) -> list[Plot]:
    """As many, and as long, as the written ones: both measures of variety fall as text grows."""
    films = read_corpus(corpus)
    random.Random(0).shuffle(films)
    chosen = [(genre, [film for film in films if genre in film.genres][:count]) for genre in genres]
    return [
        Plot(genre=genre, sentences=split_sentences(film.plot)[:sentences]) for genre, some in chosen for film in some
    ]


def measure(
    client: Client, groups: dict[str, list[Plot]]
) -> tuple[list[dict[str, Any]], dict[str, list[dict[str, float]]]]:
    """Table 3's rows, and the judge's chances for each plot of each group."""
    from .judge import Judge

    judge, rows = Judge(), []
    labels = list(dict.fromkeys([*GENRES, *(plot.genre for plots in groups.values() for plot in plots)]))
    chances: dict[str, list[dict[str, float]]] = {name: [] for name in groups}
    for name, plots in groups.items():
        texts = [" ".join(plot.sentences) for plot in plots]
        for text in texts:
            client.on_progress(Progress(stage=f"Judging the {name} plots", done=len(chances[name]), total=len(texts)))
            chances[name].append(judge.chances(text, labels))
        scored = client.stubs.plotgen.Perplexity(PerplexityRequest(texts=texts, model=SCORER, precision="float32"))
        hits = [max(odds, key=odds.__getitem__) == plot.genre for odds, plot in zip(chances[name], plots, strict=True)]
        rows.append(
            {
                "plots": name,
                "count": len(plots),
                "perplexity": mean(scored.perplexities, 1),
                **{f"distinct_{n}": distinct(texts, n) for n in (1, 2, 3)},
                "sentence_length": mean((len(tokens(s)) for plot in plots for s in plot.sentences), 1),
                "genre_model_judged": mean(hits),
            }
        )
    return rows, chances


def evaluate_plots(
    client: Client, brief: Brief, genres: Sequence[str], count: int, corpus: Path | None = None
) -> Tables:
    brief = with_preset(brief)
    steered = brief.HasField("steering")
    genres = [genre_name(genre) for genre in genres] or (THESIS_GENRES if steered else GENRES)
    groups = {"steered" if steered else "written": write(client, brief, genres, count)}
    if steered:
        brief.steering.iterations = 0
        groups["unsteered"] = write(client, brief, genres, count)
    if corpus and (human := _human(corpus, genres, count, brief.sentences or 8)):
        groups["human"] = human
    rows, chances = measure(client, groups)
    tables = {"Table 3": rows}
    if steered:
        fits = {name: [odds[p.genre] for odds, p in zip(chances[name], groups[name], strict=True)] for name in groups}
        tables["Table 4 (model-judged)"] = [
            {
                "plots": own,
                "genre_control": mean(
                    a >= VERY or a > max(b, HARDLY) for a, b in zip(fits[own], fits[other], strict=True)
                ),
            }
            for own, other in (("steered", "unsteered"), ("unsteered", "steered"))
        ]
    return tables
