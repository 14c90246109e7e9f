"""Rendering: pieces encode side by side, join by copy, and are checked before the film appears."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import av
import ffmpeg
from pysubs2.formats.subrip import SubripFormat

from plotreel import cache, decoding, tasks
from plotreel.errors import PlotreelError
from plotreel.film_mark import comment_for, seal
from plotreel.output import check_output, replacing
from plotreel.settings import settings
from plotreel.storage import Place
from plotreel.timeline import clips_of
from plotreel.v1.render_pb2 import Film
from plotreel.v1.timeline_pb2 import Timeline

from .conform import conform
from .layout import Canvas, Layout, Piece
from .lettering import plain
from .picture import encode, name_of
from .sound import soundtrack
from .sources import naming
from .workbench import Workbench, workbench

# Has another replica encode a piece.
Farm = Callable[[Piece, Canvas], None]


def render(timeline: Timeline, output: Place, farm: Farm | None) -> Film:
    check_output(
        output,
        [timeline.settings.music, *(clip.path for scene in timeline.scenes for clip in clips_of(scene))],
    )
    with workbench() as bench:
        layout = Layout(conform(timeline, bench))
        pieces, sound = _encode_all(layout, bench, farm)
        subtitles = _subtitles(layout)
        with replacing(output, subtitles) as draft:
            _join(layout, pieces, sound, subtitles, bench, draft)
            _verify(draft, layout)
            seal(draft)
            tasks.check()
    return Film(
        uri=output.as_uri(),
        subtitles_uri=output.with_suffix(".srt").as_uri(),
        duration_seconds=layout.seconds(layout.frames),
    )


def _encode_all(layout: Layout, bench: Workbench, farm: Farm | None) -> tuple[list[Path], Path]:
    # One thread an encode is the most efficient, unless there are too few encodes to use the cores.
    fresh = {p.at for p in layout.pieces if p.media and not (cache.folder() / name_of(p, layout)).exists()}
    threads = max(1, settings().threads // max(1, len(fresh)))
    paths: dict[int, Path] = {}
    done: list[int] = []

    def one(piece: Piece) -> None:
        tasks.report("Rendering", sum(done), layout.frames)
        with naming(piece.scene):
            if farm and piece.at in fresh:
                # It comes back through the cache.
                farm(piece, layout)
            paths[piece.at] = encode(piece, layout, bench, threads)
        done.append(piece.frames)

    # The longest first, so that the cores finish together.
    order = sorted(layout.pieces, key=lambda piece: (piece.media is None, -piece.frames))
    jobs: list[Callable[[], Path | None]] = [
        partial(soundtrack, layout, bench),
        *(partial(one, piece) for piece in order),
    ]
    sound = tasks.parallel(lambda job: job(), jobs, settings().render_spread)[0]
    assert sound
    return [paths[piece.at] for piece in layout.pieces], sound


def _subtitles(layout: Layout) -> str:
    # Written directly: pysubs2 would read braces and backslashes in the text as ASS codes.
    stamp = SubripFormat.ms_to_timestamp
    return "".join(
        f"{number}\n{stamp(round(1000 * start))} --> {stamp(round(1000 * end))}\n"
        + "\n".join(map(str.strip, lines))
        + "\n\n"
        for number, (start, end, lines) in enumerate(layout.captions, 1)
    )


def _join(layout: Layout, pieces: list[Path], sound: Path, subtitles: str, bench: Workbench, target: Path) -> None:
    # Lengths are differences of rounded starts, so that rounding never adds up.
    starts = [round(1e6 * layout.seconds(frame)) for frame in [*(piece.at for piece in layout.pieces), layout.frames]]
    listing = "".join(
        f"file {p.name}\nduration {end - start}us\n" for p, (start, end) in zip(pieces, pairwise(starts), strict=True)
    )
    (bench.folder / "pieces.txt").write_text(listing)
    streams = [
        ffmpeg.input("pieces.txt", format="concat", auto_convert=0).video,
        ffmpeg.input(sound.name).audio,
    ]
    if layout.look.captions == "track" and subtitles:
        # The SRT reader drops what looks like a tag, unless a word joiner breaks it up.
        joined = subtitles.translate({ord(mark): f"{mark}\u2060" for mark in "<{\\"})
        (bench.folder / "captions.srt").write_text(joined, encoding="utf-8")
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
    decoding.run(output, decoding.deadline_for(layout.seconds(layout.frames)), cwd=bench.folder)


def _verify(film: Path, layout: Layout) -> None:
    with av.open(f"file:{film}") as container:
        video, audio = container.streams.video[0], container.streams.audio[0]
        lengths = [
            video.frames,
            *(float((s.duration or 0) * (s.time_base or 0) * layout.rate) for s in (video, audio)),
        ]
        size = video.width, video.height
    if size != (layout.look.width, layout.look.height) or any(abs(length - layout.frames) > 1 for length in lengths):
        raise PlotreelError(
            f"The film came out with {lengths[0]} frames of picture and {lengths[2]:.0f} of sound "
            f"at {size[0]}x{size[1]}, but its timeline has {layout.frames}. A source may be damaged.",
            "FILM_DIFFERS",
        )
