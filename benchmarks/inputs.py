"""Inputs for the benchmarks, built from the real data."""

import os
import shutil
import tarfile
from itertools import cycle
from pathlib import Path

from harness import data, timed
from imageio_ffmpeg import get_ffmpeg_exe

from plotreel.files import read_text
from plotreel.services.retrieval.captions import read_clips

TRANSCRIPTS, REEL_SECONDS = 300, 600
# H.264 with sound, in 480p and 720p.
REELS = "mixed/tv_v10_social.mp4", "mixed/tv_v16_weather.mp4", "mixed/w3c-keyboard.mp4", "open/cockatoo.mp4"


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
