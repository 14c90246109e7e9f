"""Running ffmpeg, and the one treatment that a source's picture gets, in the index and in a film."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Buffer, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from io import BufferedReader
from pathlib import Path
from typing import Any

import ffmpeg
import imageio_ffmpeg

from plotreel.errors import PlotreelError, Unavailable, disk_full, unreadable
from plotreel.runtime import tasks
from plotreel.storage import relay
from plotreel.storage.places import Place

from .probing import FORMATS, UNINDEXED, Media

# ffmpeg-python's streams have no types.
Stream = Any

# These have no index of keyframes, so a seek can land after the one that a frame needs.
BLIND_SEEKERS = ("mpeg", "mpegts", "ogg")
_RUN_UP_SECONDS = 12.0

# Without -copyts, where ffmpeg puts time 0 in an MPEG stream depends on which of its tracks are read.
_OPTIONS = ("-nostdin", "-y", "-loglevel", "error", "-copyts", "-filter_complex_threads", "1")
# Captions use the fonts that plotreel names, so that a film is the same on every machine.
_ENVIRONMENT = os.environ | {"FONTCONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}
_binary = cache(imageio_ffmpeg.get_ffmpeg_exe)


def deadline_for(seconds: float) -> float:
    """How long ffmpeg may take over this much media before it counts as stuck."""
    return 300 + 60 * seconds


def source(path: Place, **options: Any) -> Stream:
    address = f"file:{path}" if isinstance(path, Path) else relay.address(path)
    return ffmpeg.input(address, format_whitelist=FORMATS, **options)


def source_from(media: Media, start: float, run_up: float, **options: Any) -> Stream:
    """Opened at least `run_up` seconds before `start`."""
    at = start - (_RUN_UP_SECONDS if media.format in BLIND_SEEKERS else run_up)
    seeks = at > 0 and media.format not in UNINDEXED
    return source(media.path, **options, **({"ss": f"{at:.6f}", "noaccurate_seek": None} if seeks else {}))


def picture(media: Media, start: float = 0.0, **options: Any) -> Stream:
    """The picture with its clock at 0 at `start`. Earlier frames come too: one of them is on screen then."""
    if media.x264_build:
        options["x264_build"] = media.x264_build
    if media.decoder:
        options["vcodec"] = media.decoder
    stream = source_from(media, start, 0, **options)[str(media.video_stream)]
    return stream.filter("setpts", f"PTS-round(({media.origin + start:.6f})/TB)")


@contextmanager
def feed(chunks: Iterable[Buffer], **options: Any) -> Iterator[Stream]:
    """An input that this process makes as ffmpeg reads it."""
    reading, writing = os.pipe()

    def write() -> None:
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.writelines(chunks)

    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(write)
        try:
            yield ffmpeg.input(f"pipe:{reading}", **options)
        finally:
            os.close(reading)
        written.result()


@contextmanager
def piped(
    output: Stream, deadline: float, about: Place | None = None, cwd: Path | None = None
) -> Iterator[BufferedReader]:
    """Runs ffmpeg and gives its standard output. A failure is blamed on the source that it is `about`."""
    command = [_binary(), *_OPTIONS, *output.get_args()]
    feeds = [int(found[1]) for argument in command if (found := re.fullmatch(r"pipe:(\d+)", argument))]
    with tempfile.TemporaryFile() as log:
        pipes = {"stdout": subprocess.PIPE, "stderr": log, "pass_fds": feeds}
        with tasks.process(command, **pipes, cwd=cwd, env=_ENVIRONMENT) as child:
            assert isinstance(child.stdout, BufferedReader)
            timer = threading.Timer(deadline, child.kill)
            timer.daemon = True
            timer.start()
            try:
                yield child.stdout
                child.stdout.read()
                child.wait()
            finally:
                timer.cancel()
        log.seek(0)
        complaint = log.read(100_000).decode(errors="replace")
        # ffmpeg takes a broken stream for the end of the file, and goes on.
        if "[http @" in complaint or ("http://127" in complaint and "Invalid data" not in complaint):
            raise Unavailable(f"S3 stopped sending {about or 'a source'}. Try again.", "S3_DOWN")
        if child.returncode:
            if "No space left" in complaint:
                raise disk_full()
            cause = f"ffmpeg failed ({(complaint.splitlines() or ['it was stopped'])[0][:200]})"
            raise unreadable(about, cause) if about else PlotreelError(f"{cause}.", "FFMPEG")


def run(output: Stream, deadline: float, about: Place | None = None, cwd: Path | None = None) -> bytes:
    with piped(output, deadline, about, cwd) as stdout:
        return stdout.read()


def even(pixels: float) -> int:
    """A side that 4:2:0 video can have."""
    return max(2, 2 * round(pixels / 2))


def progressive(picture: Stream, media: Media) -> Stream:
    return picture.filter("bwdif", mode="send_frame") if media.interlaced else picture


def picture_at(rate: Fraction, media: Media, start: float, **options: Any) -> Stream:
    """Without end: its last frame is held, in case rounding leaves it short."""
    # Of a faster source's frames, fps would take the last that is near each moment, and not the nearest.
    late = max(0.0, float(1 / rate - 1 / media.rate) / 2)
    frames = progressive(picture(media, start - late, **options), media).filter("fps", str(rate), start_time=0)
    return frames.filter("tpad", stop=-1, stop_mode="clone")


def _from_wide_colour(picture: Stream, media: Media) -> Stream:
    # The curve of sRGB, or of BT.709.
    usual = "iec61966-2-1" if media.is_photo and not media.hdr_transfer else "709"
    stored = {"tin": media.hdr_transfer or usual, "pin": media.primaries or "2020"}
    if media.is_photo or media.has_alpha:
        picture = picture.filter("format", "gbrp")
    elif media.hdr_transfer or not media.tagged_colours:
        stored["min"] = "2020_ncl" if stored["pin"] == "2020" else "709"
    linear = picture.filter("zscale", **stored, p=stored["pin"], t="linear", npl=203).filter("format", "gbrpf32le")
    linear = linear.filter("zscale", p="709")
    if media.hdr_transfer:
        linear = linear.filter("tonemap", "mobius", param=0.5, peak=5, desat=0)
    return linear.filter("zscale", t=usual, m="709", r="tv")


def standard(picture: Stream, media: Media, width: int, height: int, flags: str = "bicubic") -> Stream:
    """Scales a picture, which ffmpeg has turned upright, and makes it 8-bit BT.709."""
    # Players take untagged video for BT.709 if it is HD, and for BT.601 if not.
    guessed = "bt709" if max(media.width, media.height) > 1024 else "bt601"
    matrix = "auto" if media.tagged_colours else guessed
    if media.has_alpha:
        # Over black, as an editor shows it.
        layer = picture.filter("scale", in_color_matrix=matrix).filter("format", "gbrap")
        picture = layer.filter("premultiply", inplace=1).filter("format", "gbrp")
    if media.hdr_transfer or media.primaries:
        picture = _from_wide_colour(picture.filter("scale", width, height, flags=flags), media)
    else:
        colours = {"in_color_matrix": matrix, "out_color_matrix": "bt709", "out_range": "tv"}
        picture = picture.filter("scale", width, height, flags=flags, **colours)
    return tagged(picture.filter("format", "yuv420p"))


def tagged(picture: Stream) -> Stream:
    """As what every picture is made into."""
    tags = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709", "range": "tv"}
    return picture.filter("setsar", 1).filter("setparams", field_mode="prog", **tags)
