"""Moving a cut between two shots, while the words under it stay where they are."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.media.frames import parse_rate, to_frame, to_seconds
from plotreel.runtime import tasks
from plotreel.timeline.clips import clips_of, runs_on, set_clips, shows_speaker
from plotreel.timeline.timing import bounds, clip_length, frames_of
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

SHORTEST_SHOT_SECONDS = 0.3
# A cut that is put this near a scene's start goes to it.
SNAP_SECONDS = 0.1


class _Piece(NamedTuple):
    """The part of a shot that is in one scene. Its start and end are frames of the film."""

    scene: int
    clip: Clip
    start: int
    end: int


def _shots(timeline: Timeline, rate: Fraction) -> list[list[_Piece]]:
    shots: list[list[_Piece]] = []
    frame = 0
    for at, scene in enumerate(timeline.scenes):
        for number, clip in enumerate(clips_of(scene)):
            piece = _Piece(at, clip, frame, frame + clip_length(clip, rate))
            before = shots[-1][-1] if shots and not number else None
            if before and before.end == frame and runs_on(before.clip, clip):
                shots[-1].append(piece)
            else:
                shots.append([piece])
            frame = piece.end
        frame += to_frame(scene.card_seconds, rate)
    return shots


class _Shot:
    def __init__(self, pieces: Sequence[_Piece], scenes: Sequence[Scene], rate: Fraction) -> None:
        self.pieces, self.start, self.end = pieces, pieces[0].start, pieces[-1].end
        self.first = frames_of(pieces[0].clip, rate)[0]
        self.low, self.high = bounds(pieces[0].clip, rate)[0], bounds(pieces[-1].clip, rate)[1]
        # A speaker's lips must stay with their sound.
        self.may_slip = not any(shows_speaker(scenes[p.scene]) and p.clip is scenes[p.scene].clip for p in pieces)

    @property
    def latest_end(self) -> int:
        return self.start + self.high - (self.low if self.may_slip else self.first)

    @property
    def earliest_start(self) -> int:
        return self.end - (self.high if self.may_slip else self.first + self.end - self.start) + self.low

    def span(self, start: int, end: int) -> None:
        """Its frames stay where they are in the film, unless its source would run out."""
        self.first = max(self.low, min(self.first + start - self.start, self.high - (end - start)))
        self.start, self.end = start, end

    def part(self, start: int, end: int, rate: Fraction) -> list[Clip]:
        """What it shows between those frames of the film, if anything."""
        start, end = max(start, self.start), min(end, self.end)
        if start >= end:
            return []
        own = next((piece for piece in self.pieces if piece.end > start), self.pieces[-1])
        clip = Clip.FromString(own.clip.SerializeToString())
        clip.start_seconds = to_seconds(self.first + start - self.start, rate)
        clip.end_seconds, clip.trimmed = to_seconds(self.first + end - self.start, rate), True
        return [clip]


def _new_cut(outgoing: _Shot, incoming: _Shot, seconds: float, rate: Fraction) -> int:
    shortest, wanted = to_frame(SHORTEST_SHOT_SECONDS, rate), outgoing.end + to_frame(seconds, rate)
    starts = [
        piece.start for before, piece in pairwise([*outgoing.pieces, *incoming.pieces]) if before.scene != piece.scene
    ]
    near = [start for start in starts if start != outgoing.end and abs(start - wanted) <= to_frame(SNAP_SECONDS, rate)]
    wanted = near[0] if near else wanted
    earliest = min(outgoing.end, max(outgoing.start + shortest, incoming.earliest_start))
    latest = min(incoming.end - shortest, outgoing.latest_end) if incoming.may_slip else incoming.start
    cut = max(earliest, min(wanted, max(outgoing.end, latest)))
    if cut != wanted:
        tasks.notify("The cut has gone as far as its two shots allow.")
    return cut


def roll(timeline: Timeline, clip: Clip, seconds: float) -> range:
    """Moves the cut at the end of that clip's shot. Gives the places of the scenes that the two shots are in."""
    rate, scenes = parse_rate(timeline.settings.fps), timeline.scenes
    shots = _shots(timeline, rate)
    number = next(number for number, pieces in enumerate(shots) if any(piece.clip is clip for piece in pieces))
    if number + 1 == len(shots) or shots[number + 1][0].start != shots[number][-1].end:
        raise BadInput("no shot follows that one, so there is no cut to move. Trim it instead.")
    outgoing, incoming = (_Shot(pieces, scenes, rate) for pieces in shots[number : number + 2])
    cut = _new_cut(outgoing, incoming, seconds, rate)
    outgoing.span(outgoing.start, cut)
    incoming.span(cut, incoming.end)
    places = range(outgoing.pieces[0].scene, incoming.pieces[-1].scene + 1)
    for at in places:
        own = [piece for pieces in shots for piece in pieces if piece.scene == at]
        start, end = own[0].start, own[-1].end
        before = [piece.clip for piece in own if piece.end <= outgoing.start]
        after = [piece.clip for piece in own if piece.start >= incoming.end]
        set_clips(scenes[at], [*before, *outgoing.part(start, end, rate), *incoming.part(start, end, rate), *after])
        if at != places.start:
            scenes[at].hold = start != cut
    return places


class Overhang(NamedTuple):
    """The short end of a shot that reaches into the scene before or after its own."""

    scene_id: str
    is_first: bool
    path: str


def overhangs(scenes: Sequence[Scene]) -> Iterator[Overhang]:
    for before, after in pairwise(scenes):
        if not (after.hold and clips_of(before) and runs_on(last := clips_of(before)[-1], after.clip)):
            continue
        is_mostly_after = after.clip.end_seconds - last.end_seconds > last.end_seconds - last.start_seconds
        if is_mostly_after and before.extra_clips and last.trimmed:
            yield Overhang(before.id, False, last.path)
        elif after.extra_clips and after.clip.trimmed:
            yield Overhang(after.id, True, last.path)


def is_stray(overhang: Overhang, scenes: Sequence[Scene], at: int) -> bool:
    """Whether the scene at that place still shows it, though the rest of its shot has gone."""
    clips = clips_of(scenes[at])
    if len(clips) < 2 or clips[0 if overhang.is_first else -1].path != overhang.path:
        return False
    if overhang.is_first:
        return not (at and any(runs_on(clip, clips[0]) for clip in clips_of(scenes[at - 1])[-1:]))
    return not any(runs_on(clips[-1], after.clip) for after in scenes[at + 1 : at + 2])
