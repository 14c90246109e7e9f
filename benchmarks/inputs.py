"""Inputs for the benchmarks, built from the real data."""

import os
import shutil
import tarfile
from itertools import cycle
from pathlib import Path

import pysubs2
from harness import data, timed
from imageio_ffmpeg import get_ffmpeg_exe
from plotreel.services.retrieval.captions import read_clips

from plotreel.text.corpus import read_corpus
from plotreel.text.reading import read_text
from plotreel.text.sentences import split_sentences
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

TRANSCRIPTS, REEL_SECONDS = 300, 600
# H.264 with sound, in 480p and 720p.
REELS = "mixed/tv_v10_social.mp4", "mixed/tv_v16_weather.mp4", "mixed/w3c-keyboard.mp4", "open/cockatoo.mp4"
# All are 16:9, so that MoviePy has no fitting to do.
SOURCES = (
    "big-buck-bunny-0-30.webm big-buck-bunny-voiceover.mp4 bug.mp4 flower.webm oa4_rocket_launch.webm "
    "pexels_impact-care.mp4 pexels_impact-feed.mp4 pexels_impact-hero.mp4 pexels_squirrel.mp4 "
    "pexels_wolfgang-langer.mp4 pixabay_scooters.mp4 intel_car-detection.mp4"
).split()


def ffmpeg(*arguments):
    return timed(get_ffmpeg_exe(), "-y", *arguments)


def unpack(library, folder):
    with tarfile.open(data() / "libraries" / f"{library}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / library


def looped(clip, seconds, target):
    target.parent.mkdir(exist_ok=True)
    ffmpeg("-stream_loop", -1, "-i", clip, "-t", seconds, "-c", "copy", target)
    return target


def news_over_footage(work: Path):
    """News transcripts from all through the archive, each beside a real clip that is looped to outlast it."""
    (folder := work / "laid").mkdir()
    reels = cycle([looped(data() / "footage" / name, REEL_SECONDS, work / name) for name in REELS])
    every = sorted(unpack("news", work).glob("*.ttml"))[::6]
    fitting = [file for file in every if (clips := read_clips(read_text(file))) and clips[-1].end < REEL_SECONDS]
    for file, reel in zip(fitting[:TRANSCRIPTS], reels, strict=False):
        name = file.name.partition(".")[0]
        os.link(reel, folder / f"{name}.mp4")
        for sidecar in (file, file.with_name(f"{name}.info.json")):
            shutil.copy(sidecar, folder)
    return folder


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


def reel(seconds, height, target, *options):
    """The start of each source, end to end."""
    clips = [part for name in SOURCES for part in ("-t", seconds, "-i", data() / "footage/open" / name)]
    scaled = "".join(f"[{n}:v]fps=25,scale={height * 16 // 9}:{height},setsar=1[v{n}];" for n in range(len(SOURCES)))
    joined = "".join(f"[v{n}]" for n in range(len(SOURCES))) + f"concat={len(SOURCES)}"
    ffmpeg(*clips, "-filter_complex", scaled + joined, "-an", "-pix_fmt", "yuv420p", *options, target)
    return target


def long_video(minutes, work):
    """A folder with one 1080p video: a minute of twelve real clips, over and over."""
    if not (minute := work / "minute.mp4").exists():
        reel(5, 1080, minute, "-preset", "veryfast")
    return looped(minute, 60 * minutes, work / f"minutes-{minutes}/long.mp4").parent


def film_sentences():
    """From Wikipedia's plots, and of the length that a narrator's lines have."""
    plots = read_corpus(data() / "plots.csv.xz")[-300:]
    return [sentence for plot in plots for sentence in split_sentences(plot.plot) if 6 <= len(sentence.split()) <= 14]


def short_transcripts(transcripts, folder):
    """The first ten clips of each, as SRT."""
    folder.mkdir()
    for file in transcripts:
        subtitles = pysubs2.SSAFile()
        for start, end, text in read_clips(read_text(file))[:10]:
            subtitles.append(pysubs2.SSAEvent(round(1000 * start), round(1000 * end), text))
        subtitles.save(str(folder / f"{file.stem}.srt"))
    return folder
