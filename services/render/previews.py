"""Small likenesses of a clip, which any browser can show."""

from pathlib import Path

import ffmpeg

from plotreel.errors import BadInput, within
from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.media.signals import mixed
from plotreel.media.stills import still
from plotreel.storage import cache
from plotreel.storage.places import stamp
from plotreel.timeline.sources import media_of, signals_of
from plotreel.v1.timeline_pb2 import Clip

from .workspace import Workspace

THUMBNAIL_SIDE, PROXY_SIDE = 480, 854
LONGEST_PROXY_SECONDS = 60


def _size(media: Media, longest: int) -> tuple[int, int]:
    scale = longest / max(media.width, media.height)
    return decoding.even(scale * media.width), decoding.even(scale * media.height)


def _media(clip: Clip) -> Media:
    within("A clip's start in seconds", clip.start_seconds, 0, 10**7)
    within("A clip's end in seconds", clip.end_seconds, clip.start_seconds, 10**7)
    return media_of(clip)


def thumbnail(clip: Clip, workspace: Workspace) -> Path:
    """A JPEG of the middle frame."""
    media = _media(clip)
    if not media.has_picture:
        raise BadInput(f"{media.path} has no picture.", "NO_PICTURE")
    moment = round(max(0, min((clip.start_seconds + clip.end_seconds) / 2, media.duration - 0.1)), 1)
    name = cache.name_for((stamp(media.path), moment), [media.path], ".jpg")
    return workspace.cached(name, lambda target: still(media, moment, *_size(media, THUMBNAIL_SIDE)).save(target))


def proxy(clip: Clip, workspace: Workspace) -> Path:
    """An H.264 MP4 with the clip's own sound. A photo has only its thumbnail."""
    media = _media(clip)
    if media.is_photo:
        return thumbnail(clip, workspace)
    start, seconds = clip.start_seconds, min(max(clip.end_seconds - clip.start_seconds, 0.1), LONGEST_PROXY_SECONDS)
    signals = signals_of(clip)

    def make(target: Path) -> None:
        streams = []
        if media.has_picture:
            picture = decoding.progressive(decoding.picture(media, start), media).filter("fps", 25, start_time=0)
            streams.append(decoding.standard(picture, media, *_size(media, PROXY_SIDE)))
        if signals:
            streams.append(mixed(signals, 44100, start))
        options = {"preset": "ultrafast", "crf": 27, "ac": 2, "movflags": "+faststart", "map_metadata": -1}
        output = ffmpeg.output(*streams, f"file:{target}", t=f"{seconds:.3f}", **options)
        decoding.run(output, decoding.deadline_for(seconds), media.path)

    recipe = stamp(media.path), start, seconds, signals
    return workspace.cached(cache.name_for(recipe, [media.path], ".mp4"), make)
