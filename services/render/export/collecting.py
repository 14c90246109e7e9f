"""Putting what a film uses of its footage in a folder, for an editor who cannot reach the originals."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import ffmpeg

from plotreel.media import decoding
from plotreel.media.decoding import Stream
from plotreel.media.film_mark import EXCERPT_MARK
from plotreel.media.frames import frame_at_or_after, frame_at_or_before, parse_rate, to_seconds
from plotreel.media.probing import Media
from plotreel.media.signals import mixed
from plotreel.media.stills import open_photo
from plotreel.media.timecode import Timecode, first_frame_of, label_of
from plotreel.runtime import tasks
from plotreel.storage import cache
from plotreel.storage.files import atomic, copy
from plotreel.storage.places import Place, place, stamp
from plotreel.timeline.clips import seen_and_heard
from plotreel.timeline.sources import media_of, signals_of
from plotreel.v1.timeline_pb2 import Clip, Span, Timeline

HANDLE_SECONDS = 2.0
# Quick to seek in, and close to its source.
PICTURE_CODEC = {"vcodec": "libx264", "preset": "veryfast", "crf": 14, "g": 12, "bf": 0}
SOUND_CODEC, SOUND_RATE = {"acodec": "pcm_s24le"}, 48_000

# Gives the place in the folder for a file's name.
type Naming = Callable[[str], Place]


class _Excerpt(NamedTuple):
    # In frames of the film.
    first: int
    stop: int
    clips: list[Clip]


def _with_handles(clip: Clip, bans: Sequence[Span], rate: Fraction) -> _Excerpt:
    """They stop short of what is banned."""
    start, end = clip.start_seconds, clip.end_seconds
    own = [ban for ban in bans if ban.path == clip.path]
    earliest = max([0, start - HANDLE_SECONDS, *(ban.end_seconds for ban in own if ban.end_seconds <= start)])
    latest = min([end + HANDLE_SECONDS, *(ban.start_seconds for ban in own if ban.start_seconds >= end)])
    first = min(frame_at_or_after(earliest, rate), frame_at_or_before(start, rate))
    stop = max(frame_at_or_before(min(latest, media_of(clip).duration), rate), frame_at_or_after(end, rate))
    return _Excerpt(first, stop, [clip])


def _excerpts(clips: Sequence[Clip], bans: Sequence[Span], rate: Fraction) -> Iterator[_Excerpt]:
    """Clips that are near each other in a source, and have the same sound, share one."""
    by_source = defaultdict(list)
    for clip in clips:
        by_source[clip.path, repr(signals_of(clip))].append(_with_handles(clip, bans, rate))
    for parts in by_source.values():
        joined, *later = sorted(parts, key=lambda part: part.first)
        for part in later:
            if part.first > joined.stop:
                yield joined
                joined = part
            else:
                joined = _Excerpt(joined.first, max(joined.stop, part.stop), joined.clips + part.clips)
        yield joined


def _encode(excerpt: _Excerpt, rate: Fraction, target: Path) -> None:
    media, signals = media_of(excerpt.clips[0]), signals_of(excerpt.clips[0])
    start, frames = float(excerpt.first / rate), excerpt.stop - excerpt.first
    streams: list[Stream] = []
    options: dict[str, object] = {"map_metadata": -1, "map_chapters": -1}
    if media.has_picture:
        picture = decoding.picture_at(rate, media, start).filter("trim", end_frame=frames)
        streams.append(decoding.standard(picture, media, decoding.even(media.width), decoding.even(media.height)))
        options |= PICTURE_CODEC
    if "timecode" in media.tags and media.has_picture:
        options["timecode"] = label_of(first_frame_of(media, rate) + excerpt.first, rate, Timecode.of(media).drops)
    if signals:
        sound = mixed(signals, SOUND_RATE, start).filter("apad")
        streams.append(sound.filter("atrim", end_sample=round(frames / rate * SOUND_RATE)))
        options |= SOUND_CODEC
    output = ffmpeg.output(*streams, f"file:{target}", **options)
    decoding.run(output, decoding.deadline_for(float(frames / rate)), media.path)


def _name(source: Place, recipe: object, suffix: str) -> str:
    """From all that it depends on, so that an older export keeps its own files."""
    return f"{source.stem[:60]}{EXCERPT_MARK}{cache.name_for((stamp(source), recipe), [], '')[:8]}{suffix}"


def _move_into(clip: Clip, file: Place, seconds: float) -> None:
    """`seconds` is where that file starts in the clip's source."""
    clip.path, clip.audio_track = str(file), 0
    clip.ClearField("microphones")
    clip.ClearField("source")
    for span in (clip, clip.framing.span):
        span.start_seconds, span.end_seconds = max(0, span.start_seconds - seconds), max(0, span.end_seconds - seconds)
    if clip.shot_end_seconds:
        clip.shot_start_seconds = max(0, clip.shot_start_seconds - seconds)
        clip.shot_end_seconds -= seconds


def _copied(source: Place, name: Naming) -> Place:
    target = name(_name(source, "", source.suffix))
    if not target.exists():
        copy(source, target)
    return target


def _developed(photo: Media, name: Naming) -> Place:
    """As a JPEG that any editor opens, upright and without the place where it was taken."""
    target = name(_name(photo.path, "", ".jpg"))
    if not target.exists():
        with atomic(target) as draft:
            open_photo(photo, max(photo.width, photo.height)).save(
                draft, quality=95, subsampling=0, exif=b"", xmp=b"", comment=b"", icc_profile=None
            )
    return target


def collect(timeline: Timeline, bans: Sequence[Span], name: Naming) -> None:
    """Points the timeline at the new files. Music is copied whole."""
    rate, clips = parse_rate(timeline.settings.fps), [c for scene in timeline.scenes for c in seen_and_heard(scene)]
    excerpts, done = list(_excerpts([clip for clip in clips if not media_of(clip).is_photo], bans, rate)), list[Place]()
    for photo in [clip for clip in clips if media_of(clip).is_photo]:
        _move_into(photo, _developed(media_of(photo), name), 0)
    if timeline.settings.music:
        timeline.settings.music = str(_copied(place(timeline.settings.music), name))

    def one(excerpt: _Excerpt) -> None:
        tasks.report("Collecting the media", len(done), len(excerpts))
        media, recipe = media_of(excerpt.clips[0]), (excerpt[:2], rate, signals_of(excerpt.clips[0]))
        target = name(_name(media.path, recipe, ".mov" if media.has_picture else ".wav"))
        if not target.exists():
            with atomic(target) as draft:
                _encode(excerpt, rate, draft)
        for clip in excerpt.clips:
            _move_into(clip, target, to_seconds(excerpt.first, rate))
        done.append(target)

    tasks.parallel(one, excerpts)
