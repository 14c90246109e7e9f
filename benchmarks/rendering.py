"""Rendering, beside MoviePy. Name the parts to run, or none for all."""

import re
import subprocess

from harness import clocked, data, forget_renders, moviepy_baseline, plotreel, run_parts, show
from imageio_ffmpeg import get_ffmpeg_exe
from inputs import ffmpeg, film, reel
from plotreel.services.render.picture import X264

from plotreel import Client, save_timeline


def from_cold(work, timeline):
    forget_renders()
    save_timeline(timeline, work / "film.json")
    return plotreel("render", work / "film.json", "-o", work / "film.mp4")


def encoders(work, height):
    """x264 alone, on the same real frames, already decoded and scaled: at the usual settings, and at plotreel's."""
    raw = reel(4, height, work / "frames.y4m")
    for name, codec in {"veryfast": {"preset": "veryfast", "crf": 21}, "as plotreel sets it": X264}.items():
        run = ffmpeg("-i", raw, *(part for key in codec for part in (f"-{key}", codec[key])), alone := work / "x.mp4")
        compare = [get_ffmpeg_exe(), "-i", alone, "-i", raw, "-lavfi", "ssim", "-f", "null", "-"]
        ssim = re.findall(r"All:(\S+)", subprocess.run(compare, capture_output=True, text=True).stderr)[-1]
        show(f"{height}p, x264 {name}", seconds=run.seconds, ssim=ssim, mb=alone.stat().st_size / 1e6)
    raw.unlink()


def moviepy(work):
    for width, height in ((1280, 720), (1920, 1080)):
        full = from_cold(work, film(width=width, height=height, music=str(data() / "music/calm_acoustic_1.opus")))
        ours = from_cold(work, film(width=width, height=height, audio="original"))
        theirs = moviepy_baseline(work / "film.json", work / "moviepy.mp4")
        for name, run in {"MoviePy": theirs, "plotreel": ours, "with narration and music": full}.items():
            show(f"{height}p, {name}", seconds=run.seconds, speed_up=theirs.seconds / run.seconds, peak_mb=run.peak_mb)
        encoders(work, height)


def swap(work):
    timeline = film()
    with Client() as client:
        client.render(film(1, 1, width=64, height=64), work / "warm.mp4")
        _, first = clocked(lambda: client.render(timeline, work / "film.mp4"))
        _, again = clocked(lambda: client.render(client.swap(timeline, 6), work / "film.mp4"))
    show("swap, warm", first=first, again=again, speed_up=first / again)
    first = from_cold(work, timeline).seconds
    again = plotreel("swap", work / "film.json", 6, "-o", work / "film.mp4").seconds
    show("swap, cold command line", first=first, again=again, speed_up=first / again)


run_parts(moviepy, swap)
