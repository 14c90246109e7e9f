"""What a media file is and holds."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Disposition
from av.subtitles.codeccontext import SubtitleCodecContext

from plotreel.errors import unreadable
from plotreel.storage.places import Place

from .photos import colour_codes, photo_size, photo_tags

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .gif .m2t .m2ts .m4v .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob "
    ".webm .wmv".split()
)
PHOTO_SUFFIXES = frozenset(".avif .bmp .heic .heif .jpeg .jpg .png .tif .tiff .webp".split())
# In order of preference: the first ones can time every word.
CAPTION_SUFFIXES = (
    ".json3",
    ".srv3",
    ".vtt",
    ".srt",
    ".ass",
    ".ssa",
    ".ttml",
    ".dfxp",
    ".sbv",
    ".srv1",
    ".xml",
)
AUDIO_SUFFIXES = frozenset(".aac .aif .aiff .flac .m4a .mp3 .oga .ogg .opus .wav .wma".split())
# Formats that hold their own media. A playlist under a video's name could open any file or URL.
FORMATS = "aac,aiff,asf,avi,dv,flac,flv,gif,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,wav"

# At a variable bit rate, their length and any seek in them are only guesses.
UNINDEXED = ("mp3", "aac")

UNDERSTATED_SECONDS = 0.25

_HDR_TRANSFERS = {16: "smpte2084", 18: "arib-std-b67"}
_WIDE_PRIMARIES = {9: "2020", 12: "smpte432"}
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_ASIDE = Disposition.comment | Disposition.dub | Disposition.visual_impaired
_TEXT_SUBTITLES = {"ass", "mov_text", "srt", "ssa", "subrip", "text", "webvtt"}


class Track(NamedTuple):
    """An audio track. One that nothing can decode has no channels."""

    channels: int = 0
    rate: int = 0
    # Its channels may each be a microphone, as opposed to a surround mix.
    is_discrete: bool = False
    # A commentary, a dub or a description of the picture.
    is_aside: bool = False


@dataclass(frozen=True)
class Media:
    path: Place
    # The picture's size as it is shown: upright, in square pixels. It is 0 for a sound file.
    width: int
    height: int
    # These two are 0 for a photo.
    duration: float = 0.0
    rate: Fraction = Fraction(0)
    # The timestamp at which the file starts.
    origin: float = 0.0
    video_stream: int = 0
    format: str = ""
    # Old builds wrote streams that decode only if the decoder knows the build, and a seek skips where they say so.
    x264_build: int = 0
    interlaced: bool = False
    hdr_transfer: str = ""
    # Named as zscale names them, if they are wider than BT.709's.
    primaries: str = ""
    has_alpha: bool = False
    # Only this decoder reads its alpha.
    decoder: str = ""
    tagged_colours: bool = True
    tracks: tuple[Track, ...] = ()
    # The language of each text subtitle stream, by stream number.
    subtitles: dict[int, str] = field(default_factory=dict, hash=False)
    tags: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def is_photo(self) -> bool:
        return not self.duration

    @property
    def has_sound(self) -> bool:
        return any(track.channels for track in self.tracks)

    @property
    def has_picture(self) -> bool:
        return bool(self.width)


def open_container(path: Place) -> av.container.InputContainer:
    file = f"file:{path}" if isinstance(path, Path) else path.open("rb")
    return av.open(file, "r", options={"format_whitelist": FORMATS})


def _valid(tag: str) -> str:
    """PyAV gives bytes that are not UTF-8 as lone surrogates, which no proto can hold."""
    return tag.encode(errors="surrogateescape").decode(errors="replace")


def probe(path: Place) -> Media:
    if not path.is_file():
        raise unreadable(path, "there is no such file")
    if path.suffix.lower() in PHOTO_SUFFIXES:
        size, (primaries, transfer) = photo_size(path), colour_codes(path)
        hdr_transfer, wide = _HDR_TRANSFERS.get(transfer, ""), _WIDE_PRIMARIES.get(primaries, "")
        return Media(path, *size, hdr_transfer=hdr_transfer, primaries=wide, tags=photo_tags(path))
    try:
        with open_container(path) as container:
            return _describe(path, container)
    except av.FFmpegError as error:
        kind = "sound file" if path.suffix.lower() in AUDIO_SUFFIXES else "video"
        raise unreadable(path, f"it is not a {kind}, or it is damaged") from error


def _tags(container: av.container.InputContainer) -> dict[str, str]:
    # Ogg keeps a sound file's tags with its stream.
    is_sound = not container.streams.video
    return {
        key.lower(): _valid(value)
        for s in (*container.streams, container)
        for key, value in s.metadata.items()
        if s is container or key == "timecode" or is_sound
    }


def _tracks(container: av.container.InputContainer) -> tuple[Track, ...]:
    def track(stream: av.AudioStream) -> Track:
        codec = stream.codec_context
        if codec is None:
            return Track()
        is_discrete = codec.layout.nb_channels <= 2 or codec.name.startswith(("pcm", "flac", "alac"))
        return Track(codec.layout.nb_channels, codec.sample_rate, is_discrete, bool(stream.disposition & _ASIDE))

    return tuple(map(track, container.streams.audio))


def _describe_sound(path: Place, container: av.container.InputContainer) -> Media:
    origin, duration = (container.start_time or 0) / av.time_base, (container.duration or 0) / av.time_base
    if container.format.name in UNINDEXED or not duration:
        ends = [float((p.pts + (p.duration or 0)) * p.time_base) for p in container.demux(audio=0) if p.pts is not None]
        duration = max(ends, default=0) - origin
    if duration <= 0:
        raise unreadable(path, "it has no sound")
    return Media(
        path,
        0,
        0,
        duration,
        origin=origin,
        format=container.format.name,
        tracks=_tracks(container),
        tags=_tags(container),
    )


def _describe(path: Place, container: av.container.InputContainer) -> Media:
    video = next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)
    if video is None and container.streams.audio:
        return _describe_sound(path, container)
    if video is None or video.codec_context is None:
        raise unreadable(path, "it has no picture")
    # Rotation and interlacing are known for sure only from a frame. Theora marks repeats with empty packets.
    packets = (packet for packet in container.demux(video) if packet.size or packet.dts is None)
    first = list(islice(packets, 1))
    x264 = re.search(rb"x264 - core (\d+)", b"".join(map(bytes, first))[:4096])
    frame = next((frame for packet in chain(first, packets) for frame in packet.decode()), None)
    if not isinstance(frame, av.VideoFrame):
        raise unreadable(path, "it has no frames")
    width, height = round(frame.width * (video.sample_aspect_ratio or 1)), frame.height
    if frame.rotation % 180:
        width, height = height, width
    stated_rate = video.guessed_rate or video.average_rate or Fraction(25)
    rate = Fraction(stated_rate.numerator, stated_rate.denominator)
    origin = (container.start_time or 0) / av.time_base
    has_alpha_layer = {key.lower(): value for key, value in video.metadata.items()}.get("alpha_mode") == "1"
    decoder = _ALPHA_DECODERS.get(video.codec_context.name, "") if has_alpha_layer else ""
    return Media(
        path,
        width,
        height,
        duration=max(_end(container, video) - origin, float(1 / rate)),
        origin=origin,
        rate=rate,
        video_stream=video.index,
        format=container.format.name,
        x264_build=int(x264[1]) if x264 and video.codec_context.name == "h264" else 0,
        interlaced=frame.interlaced_frame,
        hdr_transfer=_HDR_TRANSFERS.get(video.codec_context.color_trc, ""),
        primaries=_WIDE_PRIMARIES.get(video.codec_context.color_primaries, ""),
        has_alpha=bool(decoder) or frame.format.has_palette or any(part.is_alpha for part in frame.format.components),
        decoder=decoder,
        tagged_colours=frame.colorspace != 2,
        tracks=_tracks(container),
        subtitles={
            stream.index: _valid(stream.language or "")
            for stream in container.streams.subtitles
            if isinstance(stream.codec_context, SubtitleCodecContext) and stream.codec_context.name in _TEXT_SUBTITLES
        },
        tags=_tags(container),
    )


def _end(container: av.container.InputContainer, video: av.VideoStream) -> float:
    """The timestamp at which the picture ends. The sound may run on."""
    assert video.time_base
    # Matroska gives no length for a stream, and a recorder that was cut off gives none at all.
    stated = 0 if "ogg" in container.format.name or not video.duration else (video.start_time or 0) + video.duration
    with suppress(av.FFmpegError):
        container.seek((container.start_time or 0) + (container.duration or 0))
    end, whole = _read_to_end(container, video)
    if not end:
        # The header of a half-copied file promises frames that are not there.
        with suppress(av.FFmpegError):
            container.seek(container.start_time or 0)
        end, whole = _read_to_end(container, video)[0], False
    if (end - stated) * video.time_base > UNDERSTATED_SECONDS:
        # At a variable rate, the stated length may leave out the last frames.
        stated = 0
    if stated and whole and (_reaches_last_frame(video, end) or (stated - end) * video.time_base < 1):
        end = stated
    return float(min(end, stated or end) * video.time_base)


def _reaches_last_frame(video: av.VideoStream, end: int) -> bool:
    """Whether an index that lists every frame has none after this. A screen recording may hold its last for long."""
    index = video.index_entries
    return 0 < video.frames == len(index) and index[len(index) - 1].timestamp < end


def _read_to_end(container: av.container.InputContainer, video: av.VideoStream) -> tuple[int, bool]:
    """Where the last intact packet of the picture ends, and whether the file went no further than that."""
    end, whole = 0, True
    try:
        for packet in container.demux(video):
            start = packet.dts if packet.pts is None else packet.pts
            if start is None or packet.is_discard:
                continue
            # Some programs set aside the whole file, as zeros, before they copy it.
            unwritten = packet.size > 0 and not any(memoryview(packet)[:256]) and video.name != "rawvideo"
            whole = not (packet.is_corrupt or unwritten)
            if whole:
                end = max(end, start + (packet.duration or 0))
    except av.FFmpegError:
        whole = False
    return end, whole


def probe_sound(path: Place) -> Media:
    media = probe(path)
    if not media.has_sound:
        raise unreadable(path, "it has no sound")
    return media


def music_seconds(path: Place) -> float:
    with suppress(av.FFmpegError), open_container(path) as container:
        if container.streams.audio and (container.duration or 0) >= av.time_base / 2:
            return (container.duration or 0) / av.time_base
    raise unreadable(path, "it holds no music")
