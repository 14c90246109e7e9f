"""Encoding one segment of the picture."""

import threading
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import Any

import ffmpeg

from plotreel.errors import PlotreelError
from plotreel.media import decoding
from plotreel.media.decoding import Stream, even
from plotreel.media.probing import Media, open_photo
from plotreel.runtime.settings import settings
from plotreel.storage.cache import name_for
from plotreel.storage.places import place, stamp
from plotreel.v1.timeline_pb2 import RenderSettings

from .layout import Canvas, Segment
from .workspace import Workspace

CARD_COLOUR = "0x101216"
# "auto" crops a source if it keeps this much of it.
CROP_KEEPS = 0.82
# How much of a photo's width each edge moves in by, a second, and at most.
PUSH_A_SECOND, PUSH_AT_MOST = 0.007, 0.12

# The share of a segment's frames that may fail to decode.
MOST_DAMAGE = 0.1

# Pieces are joined by copy, so they must all have the same headers.
X264_DRAFT = {"vcodec": "libx264", "preset": "ultrafast", "crf": 28, "x264-params": "stitchable=1"}
# With veryfast's look-ahead put back, superfast gives nearly its quality and size.
X264 = X264_DRAFT | {"preset": "superfast", "crf": 21, "x264-params": "stitchable=1:mbtree=1:rc-lookahead=10"}
NVENC = {"vcodec": "h264_nvenc", "preset": "p4", "rc": "vbr", "cq": 23, "b:v": 0}
# Shared by all the films that this process is rendering.
_encoders = threading.Semaphore(settings().threads)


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


def codec_for(look: RenderSettings) -> dict[str, Any]:
    if (
        settings().device != "cpu"
        and min(look.width, look.height) >= 256
        and max(look.width, look.height) <= 4096
        and nvenc_works()
    ):
        return NVENC
    return X264_DRAFT if look.draft else X264


def fitted(picture: Stream, media: Media, width: int, height: int, fit: str) -> Stream:
    wider = (media.width / media.height) / (width / height)
    kept = min(wider, 1 / wider)

    def cropped(stream: Stream) -> Stream:
        return stream.filter("crop", f"iw*{min(1, 1 / wider):.6f}", f"ih*{min(1, wider):.6f}")

    if kept > 0.995:
        return decoding.standard(picture, media, width, height)
    if fit == "crop" or (fit == "auto" and kept >= CROP_KEEPS):
        return decoding.standard(cropped(picture), media, width, height)
    whole = decoding.standard(picture, media, even(width * min(1, wider)), even(height * min(1, 1 / wider)))
    if fit == "bars":
        return whole.filter("pad", width, height, -1, -1)
    both = whole.split()
    # Blurred while tiny, which costs next to nothing.
    small = cropped(both[0]).filter("scale", even(width / 16), even(height / 16), flags="fast_bilinear")
    dimmed = small.filter("gblur", sigma=2.5).filter(
        "lutyuv", y="16+(val-16)*0.6", u="128+(val-128)*0.6", v="128+(val-128)*0.6"
    )
    behind = dimmed.filter("scale", width, height, flags="bilinear").filter("setsar", 1)
    return behind.overlay(both[1], x="(W-w)/2", y="(H-h)/2")


def moving(segment: Segment, canvas: Canvas, skip: int, frames: int, scratch: Path, threads: int) -> Stream:
    """`frames` frames of a segment, from `skip` frames into it, at the film's size and rate."""
    look, rate, media = canvas.look, str(canvas.rate), segment.media
    if media is None:
        card = ffmpeg.input(f"color={CARD_COLOUR}:size=16x16:rate={rate}", format="lavfi").filter("trim", end_frame=1)
        picture = decoding.standard(card, Media(scratch, 16, 16, tagged_colours=False), look.width, look.height)
        picture = picture.filter("loop", loop=-1, size=1)
    elif media.is_photo:
        photo = open_photo(media.path, max(look.width, look.height))
        photo.thumbnail((2 * max(look.width, look.height),) * 2)
        upright = scratch / f"{skip}.png"
        photo.save(upright, compress_level=1)
        still = decoding.source(upright, format="png_pipe")
        picture = fitted(
            still, replace(media, width=photo.width, height=photo.height), look.width, look.height, look.fit
        )
        # perspective moves by fractions of a pixel, where zoompan would judder.
        pace = min(PUSH_A_SECOND / canvas.rate, PUSH_AT_MOST / segment.shot_frames)
        push = f"(in+{segment.held_frames + skip})*{pace:.8f}"
        left, right, top, foot = f"W*{push}", f"W*(1-{push})", f"H*{push}", f"H*(1-{push})"
        corners = {"x0": left, "y0": top, "x1": right, "y1": top, "x2": left, "y2": foot, "x3": right, "y3": foot}
        picture = picture.filter("loop", loop=-1, size=1).filter("perspective", eval="frame", **corners)
    else:
        picture = decoding.progressive(
            decoding.picture(media, canvas.seconds(segment.first + skip), threads=threads), media
        )
        picture = picture.filter("fps", rate, start_time=0)
        # A source's last frame is held if rounding leaves it short.
        picture = fitted(picture, media, look.width, look.height, look.fit).filter("tpad", stop=-1, stop_mode="clone")
    return picture.filter("trim", end_frame=frames).filter("settb", str(1 / canvas.rate)).filter("setpts", "N")


def _identity(segment: Segment | None) -> object:
    if segment is None:
        return None
    source = segment.media and stamp(segment.media.path)
    return source, segment.first, segment.frames, segment.held_frames, segment.shot_frames


def name_of(segment: Segment, canvas: Canvas) -> str:
    """In the cache. It comes from all that an encoded segment depends on."""
    look = canvas.look
    shape = look.width, look.height, look.fps, look.fit, look.font and stamp(place(look.font)), codec_for(look)
    # As floats, which is how another replica is told them.
    text_lines = [(text_line.text, *map(float, astuple(text_line)[1:])) for text_line in segment.text_lines]
    recipe = (
        _identity(segment),
        _identity(segment.before),
        segment.fade,
        segment.from_black,
        segment.to_black,
        text_lines,
        shape,
    )
    return name_for(recipe, [part.media.path for part in (segment, segment.before) if part and part.media], ".mp4")


def encode(segment: Segment, canvas: Canvas, workspace: Workspace, threads: int) -> Path:
    def make(target: Path) -> None:
        scratch = target.parent
        picture = moving(segment, canvas, 0, segment.frames, scratch, threads)
        if segment.before:
            outgoing = moving(segment.before, canvas, segment.before.frames, segment.fade, scratch, threads)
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
        output = picture.output(
            f"file:{target}",
            pix_fmt="yuv420p",
            r=str(canvas.rate),
            vframes=segment.frames,
            video_track_timescale=canvas.timescale,
            map_metadata=-1,
            map_chapters=-1,
            threads=threads,
            **codec_for(canvas.look),
        )
        if segment.media and segment.media.format not in decoding.BLIND_SEEKERS:
            # ffmpeg would hold the last good frame over a hole in the file.
            output = output.global_args("-max_error_rate", str(MOST_DAMAGE))
        deadline = decoding.deadline_for(canvas.seconds(segment.frames))
        with _encoders:
            decoding.run(output, deadline, segment.media.path if segment.media else None, scratch)

    return workspace.cached(name_of(segment, canvas), make)
