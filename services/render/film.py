"""Rendering: segments encode side by side, join by copy, and are checked before the film appears."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import av
import ffmpeg
from pysubs2.formats.subrip import SubripFormat

from plotreel.errors import PlotreelError
from plotreel.media import decoding
from plotreel.media.film_mark import comment_for, seal
from plotreel.media.output import check_output, replacing
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.storage.places import Place
from plotreel.text.sentences import plain
from plotreel.timeline.clips import seen_and_heard
from plotreel.timeline.sources import naming
from plotreel.v1.render_pb2 import Film
from plotreel.v1.timeline_pb2 import Timeline

from .layout import Layout
from .picture import NVENC, codec_for, encode, name_of
from .segments import Canvas, Segment
from .sound import soundtrack
from .workspace import Workspace, open_workspace

# Has another replica encode a segment.
Farm = Callable[[Segment, Canvas], None]


def render(timeline: Timeline, output: Place, farm: Farm | None) -> Film:
    check_output(
        output,
        [
            timeline.settings.music,
            *(clip.path for scene in timeline.scenes for clip in seen_and_heard(scene)),
        ],
    )
    with open_workspace() as workspace:
        layout = Layout(timeline, workspace)
        segments, sound = _encode_somehow(layout, workspace, farm)
        subtitles = _subtitles(layout)
        with replacing(output, subtitles) as draft:
            _join(layout, segments, sound, subtitles, workspace, draft)
            _verify(draft, layout)
            seal(draft)
            tasks.check()
    return Film(
        uri=output.as_uri(),
        subtitles_uri=output.with_suffix(".srt").as_uri(),
        duration_seconds=layout.seconds(layout.frames),
        has_caption_track=layout.look.captions == "track",
    )


def _encode_somehow(layout: Layout, workspace: Workspace, farm: Farm | None) -> tuple[list[Path], Path]:
    """Segments from two encoders cannot be joined, so if the GPU's fails, all are encoded again without it."""
    try:
        return _encode_all(layout, workspace, farm)
    except PlotreelError as error:
        if codec_for(layout) is not NVENC or error.reason not in ("BAD_MEDIA", "FFMPEG"):
            raise
    tasks.notify("Encoding on the GPU failed, so the film is being encoded on the CPU.")
    layout.may_use_gpu = False
    return _encode_all(layout, workspace, None)


def _encode_all(layout: Layout, workspace: Workspace, farm: Farm | None) -> tuple[list[Path], Path]:
    # One thread an encode is the most efficient, unless there are too few encodes to use the cores.
    fresh = {p.at for p in layout.segments if p.media and not (cache.folder() / name_of(p, layout)).exists()}
    threads = max(1, settings().threads // max(1, len(fresh)))
    paths: dict[int, Path] = {}
    done: list[int] = []

    def one(segment: Segment) -> None:
        tasks.report("Rendering", sum(done), layout.frames)
        with naming(segment.scene):
            if farm and segment.at in fresh:
                # It comes back through the cache.
                farm(segment, layout)
            paths[segment.at] = encode(segment, layout, workspace, threads)
        done.append(segment.frames)

    # The longest first, so that the cores finish together.
    order = sorted(layout.segments, key=lambda segment: (segment.media is None, -segment.frames))
    jobs: list[Callable[[], Path | None]] = [
        partial(soundtrack, layout, workspace),
        *(partial(one, segment) for segment in order),
    ]
    sound = tasks.parallel(lambda job: job(), jobs, settings().render_spread)[0]
    assert sound
    return [paths[segment.at] for segment in layout.segments], sound


def _subtitles(layout: Layout) -> str:
    # Written directly: pysubs2 would read braces and backslashes in the text as ASS codes.
    stamp = SubripFormat.ms_to_timestamp
    return "".join(
        f"{number}\n{stamp(round(1000 * start))} --> {stamp(round(1000 * end))}\n"
        + "\n".join(map(str.strip, lines))
        + "\n\n"
        for number, (start, end, lines) in enumerate(layout.captions, 1)
    )


def _join(
    layout: Layout, segments: list[Path], sound: Path, subtitles: str, workspace: Workspace, target: Path
) -> None:
    # Lengths are differences of rounded starts, so that rounding never adds up.
    starts = [
        round(1e6 * layout.seconds(frame)) for frame in [*(segment.at for segment in layout.segments), layout.frames]
    ]
    listing = "".join(
        f"file {p.name}\nduration {end - start}us\n" for p, (start, end) in zip(segments, pairwise(starts), strict=True)
    )
    (workspace.folder / "segments.txt").write_text(listing)
    streams = [
        ffmpeg.input("segments.txt", format="concat", auto_convert=0).video,
        ffmpeg.input(sound.name).audio,
    ]
    if layout.look.captions == "track" and subtitles:
        # The SRT reader drops what looks like a tag, unless a word joiner breaks it up.
        joined = subtitles.translate({ord(mark): f"{mark}\u2060" for mark in "<{\\"})
        (workspace.folder / "captions.srt").write_text(joined, encoding="utf-8")
        streams.append(ffmpeg.input("captions.srt"))
    tags = {
        "metadata:g:0": f"comment={comment_for(subtitles)}",
        "metadata:g:1": f"title={plain(layout.timeline.title)[:500]}",
    }
    output = ffmpeg.output(
        *streams,
        f"file:{target}",
        vcodec="copy",
        acodec="copy",
        scodec="mov_text",
        map_metadata=-1,
        video_track_timescale=layout.timescale,
        movflags="+faststart",
        **tags,
    )
    decoding.run(output, decoding.deadline_for(layout.seconds(layout.frames)), cwd=workspace.folder)


def _verify(film: Path, layout: Layout) -> None:
    with av.open(f"file:{film}") as container:
        video, audio = container.streams.video[0], container.streams.audio[0]
        lengths = [
            video.frames,
            *(float((s.duration or 0) * (s.time_base or 0) * layout.rate) for s in (video, audio)),
        ]
        size = video.cctx.width, video.cctx.height
    if size != (layout.look.width, layout.look.height) or any(abs(length - layout.frames) > 1 for length in lengths):
        raise PlotreelError(
            f"The film came out with {lengths[0]} frames of picture and {lengths[2]:.0f} of sound "
            f"at {size[0]}x{size[1]}, but its timeline has {layout.frames}. A source may be damaged.",
            "FILM_DIFFERS",
        )
