"""Rendering, beside MoviePy and beside x264 alone. Name the parts to run, or none for all."""

import shutil
import sys
import time

from harness import baseline, data, plotreel, scratch, show, timed
from imageio_ffmpeg import get_ffmpeg_exe

from plotreel import Client, save_timeline
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

# All are 16:9, so that MoviePy has no fitting to do.
SOURCES = (
    "big-buck-bunny-0-30.webm big-buck-bunny-voiceover.mp4 bug.mp4 flower.webm oa4_rocket_launch.webm "
    "pexels_impact-care.mp4 pexels_impact-feed.mp4 pexels_impact-hero.mp4 pexels_squirrel.mp4 "
    "pexels_wolfgang-langer.mp4 pixabay_scooters.mp4 intel_car-detection.mp4"
).split()


def film(count=12, seconds=4.0, **settings):
    scenes = []
    for n in range(count):
        start = 0.4 + 0.04 * (n // 12)
        clip, other = (
            Clip(path=str(data() / "footage/open" / SOURCES[at % 12]), start_seconds=start, end_seconds=start + seconds)
            for at in (n, n + 5)
        )
        scenes.append(Scene(text=f"Scene {n + 1} goes by as the morning moves on.", clip=clip, alternatives=[other]))
    return Timeline(scenes=scenes, settings=RenderSettings(fps="25", **settings))


def from_cold(work, timeline):
    shutil.rmtree(work / "home/renders", ignore_errors=True)
    save_timeline(timeline, work / "film.json")
    return plotreel("render", work / "film.json", "-o", work / "film.mp4")


def moviepy(work):
    for width, height in ((1280, 720), (1920, 1080)):
        full = from_cold(work, film(width=width, height=height, music=str(data() / "music/calm_acoustic_1.opus")))
        ours = from_cold(work, film(width=width, height=height, audio="original"))
        theirs = baseline("moviepy_film", work / "film.json", work / "moviepy.mp4")
        timed(get_ffmpeg_exe(), "-y", "-i", work / "film.mp4", raw := work / "frames.y4m")
        alone = timed(
            get_ffmpeg_exe(), "-i", raw, "-c:v", "libx264", "-preset", "veryfast", "-crf", 21, "-f", "null", "-"
        )
        raw.unlink()
        for name, run in {
            "MoviePy": theirs,
            "plotreel": ours,
            "with narration and music": full,
            "x264 alone": alone,
        }.items():
            show(f"{height}p, {name}", seconds=run.seconds, speed_up=theirs.seconds / run.seconds, peak_mb=run.peak_mb)


def swap(work):
    timeline, times = film(), []
    with Client() as client:
        client.render(film(1, 1, width=64, height=64), work / "warm.mp4")
        for change in (lambda: timeline, lambda: client.swap(timeline, 6)):
            began = time.monotonic()
            client.render(change(), work / "film.mp4")
            times.append(time.monotonic() - began)
    show("swap, warm", first=times[0], again=times[1], speed_up=times[0] / times[1])
    first = from_cold(work, timeline).seconds
    again = plotreel("swap", work / "film.json", 6, "-o", work / "film.mp4").seconds
    show("swap, cold command line", first=first, again=again, speed_up=first / again)


def scenes(work):
    for count in (20, 200):
        run = from_cold(work, film(count, 1.0, width=640, height=360, audio="original"))
        show(f"{count} scenes", seconds=run.seconds, peak_mb=run.peak_mb)


for part in (moviepy, swap, scenes):
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        with scratch() as folder:
            part(folder)
