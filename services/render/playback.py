"""Playing a film before it is rendered: small pieces of it are drawn and mixed as they are asked for."""

import math
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import groupby, pairwise

import ffmpeg

from plotreel.errors import within
from plotreel.media import decoding
from plotreel.media.frames import to_frame
from plotreel.rpc import access
from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.timeline.relink import require_unchanged_sources
from plotreel.v1 import render_pb2 as pb
from plotreel.v1.timeline_pb2 import Timeline

from .layout import Layout
from .picture import name_of, write
from .segments import Canvas, Segment
from .sound import CEILING, EVEN_LEVEL, LOUDNESS_LUFS, RAW, Mix, Stem, identity_of
from .sound_parts import Envelope, Part, parts_of
from .workspace import Workspace, open_workspace

LONGEST_SIDE = 640
# A shot's first piece is short, so that it is ready soon. Each takes less time to make than the one before plays for.
FIRST_PIECE_SECONDS, SECOND_PIECE_SECONDS, PIECE_SECONDS = 0.8, 1.6, 3.0
SOUND_SECONDS = 4.0
# Each piece of sound is decoded this far past its end, so that the next one is known to follow on.
RUN_OUT_SECONDS = 0.05
# In place of measuring the whole mix. Two channels at a level are 3 dB louder than one.
MASTER_GAIN = LOUDNESS_LUFS - EVEN_LEVEL - 3
MOST_GAINS_KEPT = 10_000
FRAGMENTED = {"format": "mp4", "movflags": "+empty_moov+default_base_moof"}
PICTURE_CODEC = {"vcodec": "libx264", "preset": "ultrafast", "crf": 25, "frag_duration": 10**8, **FRAGMENTED}

_gains: dict[str, float] = {}
_laying_out = threading.Lock()


def _pieces_of(segment: Segment, canvas: Canvas) -> Iterator[Segment]:
    first, second, usual = (
        to_frame(s, canvas.rate) for s in (FIRST_PIECE_SECONDS, SECOND_PIECE_SECONDS, PIECE_SECONDS)
    )
    # A fade must lie in one piece.
    first, latest = max(first, segment.fade, segment.from_black), segment.frames - max(segment.to_black, first // 2)
    cuts = [cut for cut in (first, *range(first + second, latest, usual)) if cut < latest]
    for skip, end in pairwise([0, *cuts, segment.frames]):
        piece = replace(segment, at=segment.at + skip, frames=end - skip, first=segment.first + skip)
        if skip:
            piece.fade, piece.before, piece.from_black = 0, None, 0
        if segment.media and segment.media.is_photo:
            piece.held_frames += skip
        piece.to_black = segment.to_black if end == segment.frames else 0
        start, seconds = canvas.seconds(skip), canvas.seconds(piece.frames)
        moved = (replace(line, start=line.start - start, end=line.end - start) for line in segment.text_lines)
        piece.text_lines = [line for line in moved if line.start < seconds and line.end > 0]
        yield piece


def _evening_gain(part: Part, workspace: Workspace) -> tuple[float, Stem | None]:
    """With the whole part's stem, if that had to be decoded."""
    key = repr(identity_of(part._replace(at=0, level=0, envelope=Envelope())))
    if (known := _gains.get(key)) is not None:
        return known, None
    if len(_gains) > MOST_GAINS_KEPT:
        _gains.clear()
    stem = Stem.of(part, workspace)
    _gains[key] = gain = stem.evening_gain(part.most_gain)
    return gain, stem


class Playback:
    def __init__(self, timeline: Timeline) -> None:
        # The narrator's lines are in it, so it lasts as long as this does.
        lasting = ExitStack()
        weakref.finalize(self, lasting.close)
        self.layout = layout = Layout(timeline, lasting.enter_context(open_workspace()))
        self.seconds, self.parts = layout.seconds(layout.frames), parts_of(layout)
        self.pieces = [piece for segment in layout.segments for piece in _pieces_of(segment, layout)]
        self.sound_starts = [number * SOUND_SECONDS for number in range(math.ceil(self.seconds / SOUND_SECONDS))]
        scale = min(1, LONGEST_SIDE / max(layout.look.width, layout.look.height))
        self.canvas = layout.scaled_to(
            *(decoding.even(scale * side) for side in (layout.look.width, layout.look.height))
        )

    def _heard_from(self, start: float) -> list[Part]:
        return [part for part in self.parts if part.at < start + SOUND_SECONDS and start < part.at + part.seconds]

    def plan(self) -> pb.PlanPlaybackResponse:
        layout, plan = self.layout, pb.PlanPlaybackResponse(seconds=self.seconds)
        for piece in self.pieces:
            start, end = layout.seconds(piece.at), layout.seconds(piece.at + piece.frames)
            plan.picture.add(start_seconds=start, end_seconds=end, key=name_of(piece, self.canvas)[:16])
        for start, end in pairwise([*self.sound_starts, self.seconds]):
            key = cache.name_for((start, end, list(map(identity_of, self._heard_from(start)))), [], "")[:16]
            plan.sound.add(start_seconds=start, end_seconds=end, key=key)
        for start, end, lines in layout.captions if layout.look.captions == "track" else []:
            plan.captions.add(start_seconds=start, end_seconds=end, text="\n".join(map(str.strip, lines)))
        for number, segments in groupby((s for s in layout.segments if s.scene), lambda segment: segment.scene):
            windows = [layout.window(segment, segment.frames // 2).box() for segment in segments if segment.clip]
            plan.scenes.add(words=layout.words[number], windows=windows)
        return plan

    def picture(self, place: int) -> bytes:
        within("The piece's place", place, 0, len(self.pieces) - 1)
        piece = self.pieces[place]
        with open_workspace(evict=False) as workspace:
            file = workspace.cached(
                f"play{name_of(piece, self.canvas)}",
                lambda target: write(piece, self.canvas, target, settings().threads, PICTURE_CODEC),
            )
            return file.read_bytes()

    def sound(self, place: int) -> bytes:
        within("The piece's place", place, 0, len(self.sound_starts) - 1)
        start = self.sound_starts[place]
        seconds = min(SOUND_SECONDS, self.seconds - start)
        with open_workspace(evict=False) as workspace:
            mix = Mix(seconds, workspace, start)
            for part in self._heard_from(start):
                gain, stem = _evening_gain(part, workspace)
                skipped = max(0, start - part.at)
                if skipped or not stem:
                    length = min(part.seconds - skipped, seconds + RUN_OUT_SECONDS)
                    stem = Stem.of(part._replace(first=part.first + skipped, seconds=length), workspace)
                mix.add(stem, part, gain + MASTER_GAIN, skipped)
            limited = ffmpeg.input(f"file:{mix.path}", **RAW).filter("asoftclip", threshold=CEILING, type="hard")
            # FLAC, unlike AAC, adds nothing at its ends, so the pieces join without a click.
            output = limited.output(
                "pipe:", acodec="flac", sample_fmt="s16", compression_level=0, frag_duration=10**8, **FRAGMENTED
            )
            return decoding.run(output, decoding.deadline_for(seconds))


@lru_cache(4)
def _laid_out(timeline: bytes, caller: str, day: date) -> Playback:
    """Anew each day, since old workspaces are swept away."""
    return Playback(Timeline.FromString(timeline))


def playback_of(timeline: Timeline) -> Playback:
    """Kept for the caller who may read its files, since each piece needs it."""
    require_unchanged_sources(timeline)
    with _laying_out:
        return _laid_out(timeline.SerializeToString(deterministic=True), access.caller().to_json(), date.today())
