"""Cutting a video into shots, and sampling each along its length."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scenedetect import FrameTimecode
from scenedetect.detectors import AdaptiveDetector

from plotreel.errors import unreadable
from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.runtime import tasks

Pixels = NDArray[np.uint8]

# Cuts are looked for between frames this far apart. A shot is trimmed to the frames seen, so it never holds a cut.
STEP_SECONDS = 0.11
# The frames skipped between two that are seen span no more than this.
UNSEEN_SECONDS = 1.0
SAMPLE_SECONDS = 6.0
SHORTEST_SECONDS = 0.7
# A rough pass takes a keyframe this often, and claims this much after it.
ROUGH_STEP_SECONDS, ROUGH_SECONDS = 60.0, 3.0
# The detector names a cut this many frames late.
_LAG = 2


class Frame(NamedTuple):
    time: float
    pixels: Pixels


@dataclass
class Shot:
    start: float
    # Grows until the next cut is found.
    end: float


class Sample(NamedTuple):
    start: float
    end: float
    shot: Shot
    pixels: Pixels


def thumbnail(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, (56, 56), interpolation=cv2.INTER_AREA), np.uint8)


def is_blank(small: Pixels) -> bool:
    """Black, or one flat colour."""
    return bool(cv2.meanStdDev(small)[1].max() < 3 or small.max() < 32)


def frames(media: Media, side: int, step: float, keyframes_only: bool = False) -> Iterator[Frame]:
    """Square frames at least `step` apart. Another process decodes them, so a damaged file cannot crash this one."""
    skipping = {"discard": "nokey", "skip_frame": "nokey"} if keyframes_only else {"skip_frame": "noref"}
    picture = decoding.picture(media, 0, **skipping, skip_loop_filter="all")
    picture = picture.filter("select", f"isnan(prev_selected_t)+gte(t-prev_selected_t,{step})")
    picture = decoding.standard(picture, media, side, side, flags="area")
    output = picture.output("pipe:", format="nut", vcodec="rawvideo", fps_mode="passthrough", enc_time_base="1/90000")
    with decoding.piped(output, decoding.deadline_for(media.duration), about=media.path) as pipe:
        if not pipe.peek(1):
            return
        try:
            with av.open(pipe, "r", format="nut") as decoded:
                for frame in decoded.decode(video=0):
                    tasks.check()
                    planes = np.frombuffer(frame.to_ndarray(), np.uint8).reshape(-1, side)
                    yield Frame(frame.time or 0, np.asarray(cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420), np.uint8))
        except av.FFmpegError as error:
            raise unreadable(media.path, "it has no frames that decode") from error


def rough_samples(media: Media, side: int) -> Iterator[Sample]:
    for time, pixels in frames(media, side, ROUGH_STEP_SECONDS, keyframes_only=True):
        if not is_blank(thumbnail(pixels)) and (end := min(time + ROUGH_SECONDS, media.duration)) > time:
            yield Sample(time, end, Shot(time, end), pixels)


def _marked(media: Media, side: int) -> Iterator[tuple[Frame, bool, bool]]:
    """Each frame, whether a cut comes before it, and whether it is blank."""
    detector = AdaptiveDetector(min_scene_len=1, window_width=_LAG, adaptive_threshold=2.2)
    waiting: deque[tuple[int, Frame, bool]] = deque()
    cuts: set[int] = set()
    number, small = 0, None

    def detect(image: Pixels) -> None:
        nonlocal number
        cuts.update(cut.frame_num for cut in detector.process_frame(FrameTimecode(number, 10.0), image))
        number += 1

    def oldest() -> tuple[Frame, bool, bool]:
        at, frame, blank = waiting.popleft()
        return frame, at in cuts, blank

    for frame in frames(media, side, STEP_SECONDS):
        # The detector is blind until it has a window of frames, so the first and last are repeated.
        repeats, small = _LAG + 1 if small is None else 1, thumbnail(frame.pixels)
        for _ in range(repeats):
            detect(small)
        waiting.append((number - 1, frame, is_blank(small)))
        if len(waiting) > _LAG:
            yield oldest()
    if small is not None:
        for _ in range(_LAG):
            detect(small)
    while waiting:
        yield oldest()


def samples(media: Media, side: int) -> Iterator[Sample]:
    """The middle frame of each stretch of each shot. Only one stretch is held at a time."""
    stretch: list[Frame] = []
    shot = Shot(0, 0)

    def take(count: int, end: float) -> Iterator[Sample]:
        if stretch and end - stretch[0].time >= min(SHORTEST_SECONDS, media.duration / 2):
            yield Sample(stretch[0].time, end, shot, stretch[count // 2].pixels)
        del stretch[:count]

    for frame, cut, blank in _marked(media, side):
        # A screen recording may hold one frame for a long time.
        shot.end = max(shot.end, min(frame.time, media.duration) - UNSEEN_SECONDS) if stretch else shot.end
        if cut or blank:
            yield from take(len(stretch), shot.end)
        if blank or frame.time >= media.duration:
            continue
        if not stretch:
            shot = Shot(frame.time, frame.time)
        stretch.append(frame)
        shot.end = min(frame.time + float(1 / media.rate), media.duration)
        # Waiting for half a stretch more leaves no stub at the end of a shot.
        if frame.time - stretch[0].time >= 1.5 * SAMPLE_SECONDS:
            count = next(at for at, held in enumerate(stretch) if held.time - stretch[0].time >= SAMPLE_SECONDS)
            yield from take(count, stretch[count].time)
    shot.end = max(shot.end, media.duration - UNSEEN_SECONDS) if stretch else shot.end
    yield from take(len(stretch), shot.end)
