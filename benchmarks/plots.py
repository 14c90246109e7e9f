"""Plots and the convergence loop. Name the parts to run, or none for all."""

import json
import re
import time

from faker.providers.person.en_US import Provider
from harness import baseline, data, plotreel, run_parts, server_peak_mb, show
from inputs import unpack
from plotreel.services.evaluate import loop as table_6
from plotreel.services.evaluate.plots import THESIS_GENRES, measure, write
from plotreel.services.plotgen.prose import whole_sentences

from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief, Plot
from plotreel.v1.timeline_pb2 import RenderSettings

TOKENS = 200


def rows_of(*arguments):
    run = plotreel(*arguments, "--json")
    for row in run.rows():
        show(arguments[0], **row)
    show(arguments[0], seconds=run.seconds, peak_mb=run.peak_mb)


def genre(work, client):
    rows_of("evaluate", "plots", "--seed", 100)


def steering(work, client):
    rows_of("evaluate", "plots", "--preset", "thesis", "--count", 8, "--tokens", 64, "--seed", 100)


def pplm(work, client):
    client.plot("crime", preset=PRESET_THESIS, tokens=2)
    published = baseline("published_pplm", "crime", TOKENS)
    [theirs] = published.rows()
    show("published", seconds=theirs["seconds"], peak_mb=published.peak_mb)
    groups = {"published": [Plot(genre="crime", sentences=whole_sentences(theirs["text"]))]}
    for count in (1, 8):
        began = time.monotonic()
        groups[f"batch of {count}"] = client.plot("crime", count, preset=PRESET_THESIS, tokens=TOKENS, seed=0)
        seconds = (time.monotonic() - began) / count
        show(
            f"batch of {count}",
            seconds_a_plot=seconds,
            speed_up=theirs["seconds"] / seconds,
            server_peak_mb=server_peak_mb(),
        )
    print(groups["batch of 1"][0].sentences)
    for row in measure(client, groups)[0]:
        show("quality", **row)


def training(work, client):
    options = (
        "--model",
        "openai-community/gpt2",
        "--low-rank",
        16,
        "--steps",
        60,
        "--max-tokens",
        128,
        "--validation-plots",
        50,
    )
    rows_of("train", "plot", data() / "plots.csv.xz", *options)
    for plot in client.plot("any", 3, writer="plots", start="The film", sentences=4, seed=0):
        print(" ".join(plot.sentences))


def names_in_the_news(client):
    """By another route than the guard's: first names, and words that the descriptions only ever capitalise."""
    described = " ".join(source.description for source in client.library("news").sources)
    capitalised = re.findall(r"(?<=[a-z] )[A-Z][a-z]{2,}", described)
    return {word.lower() for word in [*capitalised, *Provider.first_names]} - set(described.split())


def news(work, client):
    """Whole default plots, written for the news. A plot has up to two made-up first names of its own."""
    client.index(unpack("news", work), "news")
    names = names_in_the_news(client)
    for seed, kind in enumerate(["crime", "romance", "drama", "action"], 100):
        options = {"library": "news", "settings": RenderSettings(audio="original"), "plan_only": True}
        scenes = client.make(None, genre=Brief(genre=kind, seed=seed), **options).timeline.scenes
        words = re.findall(r"\w+", " ".join(scene.text for scene in scenes).lower())
        show(kind, weak=sum(scene.weak for scene in scenes), flagged=sorted(set(words) & names))
        print(*(scene.text for scene in scenes))


def loop(work, client):
    client.index(folder := unpack("news", work), "news")
    plots = write(client, Brief(seed=100), THESIS_GENRES[:2], 2)
    names = names_in_the_news(client)
    for label, preset in (("default", None), ("thesis", PRESET_THESIS)):
        scenes = [scene for plot in plots for scene in table_6.plan(client, plot, "news", preset)]
        for row in table_6.table_6(client, {"all": scenes}, "news")[::2]:
            show(label, **row)
        new = [set(re.findall(r"\w+", s.text.lower())) - set(re.findall(r"\w+", s.script_text.lower())) for s in scenes]
        show(
            label,
            sentences=len(scenes),
            rewritten=sum(s.text != s.script_text for s in scenes),
            gained_a_name=sum(bool(n & names) for n in new),
        )
    fresh = client.plot("crime", seed=200)[0]
    (work / "plot.txt").write_text("\n".join(fresh.sentences))
    began = time.monotonic()
    table_6.plan(client, fresh, "news", None)
    seconds = time.monotonic() - began
    written = baseline("thesis_loop", folder, work / "plot.txt")
    theirs = json.loads(written.output)["seconds"]
    show(
        "loop",
        seconds=seconds,
        as_written_seconds=theirs,
        speed_up=theirs / seconds,
        as_written_peak_mb=written.peak_mb,
    )


if __name__ == "__main__":
    run_parts(genre, pplm, steering, loop, news, training, connect=True)
