"""Looking at a shot, to fill in its framing."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from plotreel.errors import BadInput
from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.media.stills import still
from plotreel.storage.places import stamp
from plotreel.timeline.framing import Frame, Rect
from plotreel.timeline.sources import media_of
from plotreel.v1.retrieval_pb2 import Shot
from plotreel.v1.timeline_pb2 import Clip, Framing, RenderSettings

from .bars import picture_in
from .subjects import subject_in
from .subtitles import subtitles_in
from .tracking import path_of

SIDE, MOST_ENLARGEMENT = 640, 2
STEP_SECONDS, MOST_FRAMES = 0.33, 24
# Of a longer shot, only the keyframes are decoded.
LONGEST_DECODED_SECONDS = 20


def _frames(media: Media, start: float, end: float) -> NDArray[np.uint8]:
    """Evenly spread over that span."""
    scale = min(SIDE / max(media.width, media.height), MOST_ENLARGEMENT)
    width, height = decoding.even(scale * media.width), decoding.even(scale * media.height)
    if media.is_photo:
        return np.asarray(still(media, 0, width, height))[None]
    count = min(max(2, round((end - start) / STEP_SECONDS)), MOST_FRAMES)
    step, skipped = max(end - start, 0.01) / count, "nokey" if end - start > LONGEST_DECODED_SECONDS else "noref"
    picture = decoding.picture(media, start + step / 2, skip_frame=skipped, skip_loop_filter="all", threads=1)
    picture = decoding.standard(
        picture.filter("fps", f"{1 / step:.4f}", start_time=0, round="up"), media, width, height, "area"
    )
    output = picture.output("pipe:", format="rawvideo", pix_fmt="rgb24", vframes=count)
    pixels = np.frombuffer(decoding.run(output, decoding.deadline_for(end - start), media.path), np.uint8)
    return pixels.reshape(-1, height, width, 3)


def _part(frames: NDArray[np.uint8], part: Rect) -> NDArray[np.uint8]:
    height, width = frames.shape[1:3]
    rows, columns = (
        (round(part.top * height), round(part.bottom * height)),
        (round(part.left * width), round(part.right * width)),
    )
    return frames[:, slice(*rows), slice(*columns)]


def framing_of(shot: Shot, look: RenderSettings) -> Framing:
    """What the user has set in it stays."""
    media = media_of(Clip(path=shot.framing.span.path))
    return _remembered(stamp(media.path), shot.SerializeToString(), look.SerializeToString())


@lru_cache(4096)
def _remembered(stamped: object, shot: bytes, look: bytes) -> Framing:
    """A project that is edited while its shots are being looked at asks again."""
    return _looked_at(Shot.FromString(shot), RenderSettings.FromString(look))


def _looked_at(shot: Shot, look: RenderSettings) -> Framing:
    span, media = shot.framing.span, media_of(Clip(path=shot.framing.span.path))
    if not media.has_picture:
        raise BadInput(f"{media.path} has no picture to frame.")
    framing = Framing(span=span, fit=shot.framing.fit)
    if shot.framing.placed:
        framing.CopyFrom(shot.framing)
        framing.ClearField("picture")
        framing.ClearField("subtitles")
    try:
        frames = _frames(media, span.start_seconds, span.end_seconds)
    except BadInput:
        # The render will say which scene is damaged.
        return framing
    if not len(frames):
        return framing
    picture = picture_in(frames)
    if picture != Rect():
        framing.picture.CopyFrom(picture.box())
    frames = _part(frames, picture)
    if subtitles := subtitles_in(frames[::-2]):
        framing.subtitles.CopyFrom(picture.part(subtitles).box())
    if framing.placed or not Frame(framing, media, look).needs_subject:
        return framing
    middle = len(frames) // 2
    subject = subject_in(frames[middle], shot.text, must_crop=(framing.fit or look.fit) == "crop")
    first, *last = path_of(subject, frames, middle)
    framing.subject.CopyFrom(picture.part(first).box())
    if last:
        framing.subject_at_end.CopyFrom(picture.part(last[0]).box())
    return framing
