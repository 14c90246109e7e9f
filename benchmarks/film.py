"""The standard job: a genre to an 8-sentence, 720p film of 48 s, beside the thesis as written."""

from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from harness import baseline, clocked, data, forget_renders, moviepy_baseline, plotreel, run_parts, server_peak_mb, show
from inputs import news_over_footage

from plotreel import Client, save_timeline
from plotreel.text.sentences import split_sentences
from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

SENTENCES, SECONDS, TOKENS = 8, 48, 150
GENRES = "crime", "romance", "sci-fi"


def as_written(work, news):
    """The three baselines, one after another. Their imports and the loading of their models are not counted."""
    [plot] = baseline("published_pplm", "crime", TOKENS).rows()
    (work / "plot.txt").write_text("\n".join(islice(cycle(split_sentences(plot["text"])), SENTENCES)))
    [loop] = (looping := baseline("thesis_loop", news, work / "plot.txt")).rows()
    timeline = Timeline(settings=RenderSettings(width=1280, height=720))
    for found in loop["clips"]:
        video = news / f"{Path(found['captions']).name.partition('.')[0]}.mp4"
        clip = Clip(path=str(video), start_seconds=found["start"], end_seconds=found["start"] + SECONDS / SENTENCES)
        timeline.scenes.append(Scene(text=found["text"], clip=clip))
    save_timeline(timeline, work / "written.json")
    [render] = moviepy_baseline(work / "written.json", work / "written.mp4").rows()
    stages = {"plot": plot["seconds"], "loop": loop["seconds"], "render": render["seconds"]}
    show("as written", seconds=sum(stages.values()), **stages, loop_peak_mb=looping.peak_mb)
    return sum(stages.values())


def warm(name, client, work, genre, seed, **options):
    forget_renders()
    brief = Brief(genre=genre, sentences=SENTENCES, seed=seed)
    result, seconds = clocked(lambda: client.make(work / "film.mp4", genre=brief, **options))
    show(
        f"{name}, {genre}",
        seconds=seconds,
        film_seconds=result.film.duration_seconds,
        words=len(" ".join(result.plot.sentences).split()),
        weak=sum(scene.weak for scene in result.timeline.scenes),
        **{stage.stage: stage.seconds for stage in result.stages},
    )
    return seconds


def measure(work, news):
    times, look = {}, RenderSettings(length_seconds=SECONDS)
    with Client() as client:
        warm("warming up", client, work, "western", 0, settings=look)
        times["default"] = [warm("default", client, work, genre, 301, settings=look) for genre in GENRES]
        show("default", server_peak_mb=server_peak_mb())
    for genre in GENRES[:2]:
        forget_renders()
        options = "--genre", genre, "--sentences", SENTENCES, "--length", SECONDS, "--seed", 301
        run = plotreel("make", *options, "-o", work / "film.mp4")
        show(f"cold, {genre}", seconds=run.seconds, peak_mb=run.peak_mb)
    with Client() as client:
        client.make(None, genre=Brief(genre="crime", tokens=12), preset=PRESET_THESIS, plan_only=True)
        times["preset"] = [warm("preset", client, work, genre, 301, preset=PRESET_THESIS) for genre in GENRES[:2]]
        show("preset", server_peak_mb=server_peak_mb())
    written = as_written(work, news)
    for name, seconds in times.items():
        show(name, mean=mean(seconds), slowest=max(seconds), speed_up=written / mean(seconds))


def standard(work):
    plotreel("index", data() / "footage")
    # Looking through 50 hours of looped pictures would take most of a day, and find the same few shots.
    plotreel("index", news := news_over_footage(work), "--no-pictures")
    measure(work, news)


if __name__ == "__main__":
    run_parts(standard)
