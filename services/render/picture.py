"""Encoding one segment of the picture."""

import threading
from contextlib import ExitStack, nullcontext
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from plotreel.errors import PlotreelError
from plotreel.media import decoding
from plotreel.media.decoding import Stream
from plotreel.media.probing import Media
from plotreel.runtime.settings import settings
from plotreel.storage.cache import name_for
from plotreel.storage.places import place, stamp

from .fitting import fitted
from .push_in import push_in
from .segments import Canvas, Segment
from .workspace import Workspace

CARD_COLOUR = "0x101216"

# The share of a segment's frames that may fail to decode.
MOST_DAMAGE = 0.1

# Pieces are joined by copy, so they must all have the same headers.
X264_DRAFT = {"vcodec": "libx264", "preset": "ultrafast", "crf": 28, "x264-params": "stitchable=1"}
# With veryfast's look-ahead put back, superfast gives nearly its quality and size.
X264 = X264_DRAFT | {"preset": "superfast", "crf": 21, "x264-params": "stitchable=1:mbtree=1:rc-lookahead=10"}
NVENC = {"vcodec": "h264_nvenc", "preset": "p4", "rc": "vbr", "cq": 23, "b:v": 0}
# Shared by all the films that this process is rendering.
_encoders = threading.Semaphore(settings().threads)
# A consumer card allows about eight at once, to all the programs on the machine together.
_nvenc_sessions = threading.Semaphore(4)


@cache
def nvenc_works() -> bool:
    """Listed is not enough: ffmpeg has the encoder whether or not there is a driver and a GPU."""
    try:
        decoding.run(
            ffmpeg.input("color=size=256x256:duration=0.2", format="lavfi").output("-", format="null", **NVENC),
            30,
        )
    except PlotreelError:
        return False
    return True


def codec_for(canvas: Canvas) -> dict[str, Any]:
    suits_nvenc = min(canvas.size) >= 256 and max(canvas.size) <= 4096
    if canvas.may_use_gpu and settings().device != "cpu" and suits_nvenc and nvenc_works():
        return NVENC
    return X264_DRAFT if canvas.look.draft else X264


def moving(segment: Segment, canvas: Canvas, skip: int, frames: int, feeds: ExitStack, threads: int) -> Stream:
    """`frames` frames of a segment, from `skip` frames into it, at the film's size and rate."""
    rate, media = str(canvas.rate), segment.media
    if media is None:
        card = ffmpeg.input(f"color={CARD_COLOUR}:size=16x16:rate={rate}", format="lavfi").filter("trim", end_frame=1)
        picture = decoding.standard(card, Media(Path(), 16, 16, tagged_colours=False), *canvas.size)
        picture = picture.filter("loop", loop=-1, size=1)
    elif media.is_photo:
        raw = {"format": "rawvideo", "pix_fmt": "yuv420p", "s": "{}x{}".format(*canvas.size), "framerate": rate}
        picture = decoding.tagged(feeds.enter_context(decoding.feed(push_in(segment, canvas, skip, frames), **raw)))
    else:
        picture = decoding.picture_at(canvas.rate, media, canvas.seconds(segment.first + skip), threads=threads)
        first, last = canvas.window(segment, skip), canvas.window(segment, skip + frames)
        picture = fitted(picture, canvas.frame_of(segment), first, last, canvas.size, frames)
    return picture.filter("trim", end_frame=frames).filter("settb", str(1 / canvas.rate)).filter("setpts", "N")


def _identity(segment: Segment | None, canvas: Canvas) -> object:
    if segment is None:
        return None
    source = None
    if segment.media:
        frame, windows = canvas.frame_of(segment), [canvas.window(segment, number) for number in (0, segment.frames)]
        source = stamp(segment.media.path), frame.fit, np.round([frame.picture, *windows], 6).tolist()
    return source, segment.first, segment.frames, segment.held_frames, segment.shot_frames


def name_of(segment: Segment, canvas: Canvas) -> str:
    """In the cache. It comes from all that an encoded segment depends on."""
    look = canvas.look
    shape = (
        look.width,
        look.height,
        canvas.size,
        look.fps,
        look.fit,
        look.font and stamp(place(look.font)),
        codec_for(canvas),
    )
    # As floats, which is how another replica is told them.
    text_lines = [(text_line.text, *map(float, astuple(text_line)[1:])) for text_line in segment.text_lines]
    recipe = (
        _identity(segment, canvas),
        _identity(segment.before, canvas),
        segment.fade,
        segment.from_black,
        segment.to_black,
        text_lines,
        shape,
    )
    return name_for(recipe, [part.media.path for part in (segment, segment.before) if part and part.media], ".mp4")


def _composed(segment: Segment, canvas: Canvas, scratch: Path, feeds: ExitStack, threads: int) -> Stream:
    """With its text and its fades."""
    picture = moving(segment, canvas, 0, segment.frames, feeds, threads)
    if segment.before:
        outgoing = moving(segment.before, canvas, segment.before.frames, segment.fade, feeds, threads)
        pair = [stream.filter("fps", str(canvas.rate)) for stream in (outgoing, picture)]
        picture = ffmpeg.filter(pair, "xfade", duration=f"{canvas.seconds(segment.fade):.6f}", offset=0)
    if segment.text_lines:
        script, fonts = canvas.lettering.script(segment.text_lines)
        # Fixed names in the working folder keep every path and all text out of the filter graph.
        (scratch / "text.ass").write_text(script, encoding="utf-8")
        (scratch / "fonts").mkdir()
        for number, font in enumerate(fonts):
            (scratch / "fonts" / f"{number}.ttf").symlink_to(font.path)
        picture = picture.filter("ass", "text.ass", fontsdir="fonts", shaping="complex")
    if segment.from_black:
        picture = picture.filter("fade", "in", 0, segment.from_black)
    if segment.to_black:
        picture = picture.filter("fade", "out", segment.frames - 1 - segment.to_black, segment.to_black)
    return picture


def write(segment: Segment, canvas: Canvas, target: Path, threads: int, options: dict[str, Any]) -> None:
    """`target` is in a folder of its own."""
    with ExitStack() as feeds:
        output = _composed(segment, canvas, target.parent, feeds, threads).output(
            f"file:{target}",
            pix_fmt="yuv420p",
            r=str(canvas.rate),
            vframes=segment.frames,
            video_track_timescale=canvas.timescale,
            map_metadata=-1,
            map_chapters=-1,
            threads=threads,
            **options,
        )
        if segment.media and segment.media.format not in decoding.BLIND_SEEKERS:
            # ffmpeg would hold the last good frame over a hole in the file.
            output = output.global_args("-max_error_rate", str(MOST_DAMAGE))
        deadline = decoding.deadline_for(canvas.seconds(segment.frames))
        decoding.run(output, deadline, segment.media.path if segment.media else None, target.parent)


def encode(segment: Segment, canvas: Canvas, workspace: Workspace, threads: int) -> Path:
    def make(target: Path) -> None:
        codec = codec_for(canvas)
        with _nvenc_sessions if codec is NVENC else nullcontext(), _encoders:
            write(segment, canvas, target, threads, codec)

    return workspace.cached(name_of(segment, canvas), make)
