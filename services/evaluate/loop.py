"""The thesis's Table 6: what each iteration of the convergence loop does."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from plotreel.client import Client
from plotreel.errors import BadInput
from plotreel.runtime.extras import needing
from plotreel.storage.files import atomic
from plotreel.text.reading import read_text
from plotreel.v1.orchestrator_pb2 import Matching
from plotreel.v1.plotgen_pb2 import Brief, Plot
from plotreel.v1.retrieval_pb2 import NAMES_INVENTED
from plotreel.v1.timeline_pb2 import RenderSettings, Scene

from .measures import Tables, mean, similarities, tokens
from .plots import write

ITERATIONS = 8
CURVES = {
    "to_description": "Sentence to description",
    "to_subtitle": "Sentence to subtitle (circular: it holds the subtitle)",
    "subtitle_to_first": "Subtitle to the first sentence",
    "sentence_to_first": "Sentence to the first sentence",
}


def _read_plots(path: Path) -> list[Plot]:
    try:
        return [json_format.Parse(line, Plot()) for line in read_text(path).split("\n") if line.strip()]
    except json_format.ParseError as error:
        raise BadInput(f"{path} must hold what `plotreel plot --json` prints.") from error


def plan(client: Client, plot: Plot, library: str, preset: Any) -> list[Scene]:
    options = {"library": library, "preset": preset, "rewrite": True, "plan_only": True}
    matching = Matching() if preset else Matching(names=NAMES_INVENTED)
    script = "\n\n".join(plot.sentences)
    return list(
        client.make(
            None, script=script, matching=matching, settings=RenderSettings(audio="original"), **options
        ).timeline.scenes
    )


def table_6(client: Client, scenes: dict[str, list[Scene]], library: str) -> list[dict[str, Any]]:
    """A sentence that has stopped counts as it stood then."""
    descriptions = {source.path: source.description or source.title for source in client.library(library).sources}
    rows: list[dict[str, Any]] = []
    for number in range(1, ITERATIONS + 1):
        for genre, some in {**scenes, "average": list(chain(*scenes.values()))}.items():
            steps = [(scene.script_text, scene.iterations[min(number, len(scene.iterations)) - 1]) for scene in some]
            pairs = {
                "to_description": [(step.text, descriptions.get(step.clip.path, "")) for _, step in steps],
                "to_subtitle": [(step.text, step.clip.text) for _, step in steps],
                "subtitle_to_first": [(first, step.clip.text) for first, step in steps],
                "sentence_to_first": [(first, step.text) for first, step in steps],
            }
            rows.append({"iteration": number, "genre": genre, **pairs})
            rows[-1]["subtitle_tokens"] = mean((len(tokens(step.clip.text)) for _, step in steps), 1)
            rows[-1]["clip_seconds"] = mean((step.clip.end_seconds - step.clip.start_seconds for _, step in steps), 1)
    every = [pair for row in rows for curve in CURVES for pair in row[curve]]
    cosine = dict(zip(every, similarities(client, every, library), strict=True))
    return [row | {curve: mean(cosine[pair] for pair in row[curve] if pair[1]) for curve in CURVES} for row in rows]


def _draw(rows: list[dict[str, Any]], chart: Path) -> None:
    with needing("plot", "A chart"):
        from matplotlib.figure import Figure

    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    averages = [row for row in rows if row["genre"] == "average"]
    for curve, label in CURVES.items():
        axes.plot([row["iteration"] for row in averages], [row[curve] for row in averages], "o-", label=label)
    axes.set(xlabel="Iteration", ylabel="Mean cosine similarity", ylim=(0, 1.03), title="Convergence")
    axes.legend(loc="lower right")
    with atomic(chart) as draft:
        figure.savefig(draft)


def evaluate_loop(
    client: Client,
    brief: Brief,
    genres: Sequence[str],
    count: int,
    library: str,
    plots: Path | None = None,
    chart: Path | None = None,
) -> Tables:
    if chart and chart.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput("The chart's name must end in .png, .svg or .pdf.")
    client.library(library)
    scenes: dict[str, list[Scene]] = {}
    for plot in _read_plots(plots) if plots else write(client, brief, genres or ("crime", "romance"), count):
        scenes.setdefault(plot.genre, []).extend(plan(client, plot, library, brief.preset))
    rows = table_6(client, scenes, library)
    if chart:
        _draw(rows, chart)
    every = [scene for some in scenes.values() for scene in some]
    outcomes = Counter(f"stopped: {scene.stop_reason}" for scene in every)
    outcomes.update("rewritten" for scene in every if scene.text != scene.script_text)
    outcomes.update(note for scene in every for note in scene.iterations[-1].departures)
    return {
        "Table 6": rows,
        "Outcomes": [{"outcome": outcome, "sentences": n} for outcome, n in outcomes.most_common()],
    }
