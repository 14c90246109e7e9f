"""Laying a film out on an editor's tracks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from plotreel.media.frames import frame_at_or_before, to_frame
from plotreel.storage.places import Place
from plotreel.text.sentences import plain

from ..layout import Layout
from ..segments import Segment
from ..sound import stems_of
from ..sound_parts import BITES, EDGE_SECONDS, MUSIC, NARRATION, ORIGINAL, VOICE_OVER, Part, fade, own_sound, parts_of
from ..workspace import Workspace
from .tracks import B_ROLL, PICTURE, Marker, Shot, SoundClip, Tracks, stacked

SILENT_GAIN = 1e-4


class _Picture:
    def __init__(self, layout: Layout, is_flat: bool) -> None:
        self.layout = layout
        self.tracks: dict[str, list[Shot]] = {PICTURE: [], B_ROLL: []}
        # Each shot and its track, by its segment's start.
        self.placed: dict[int, tuple[Shot, str]] = {}
        for number, group in groupby(layout.segments, lambda segment: segment.scene):
            segments = list(group)
            is_bite = number > 0 and layout.timeline.scenes[number - 1].quote and not is_flat
            for segment in segments:
                if segment.media:
                    self._add(segment, B_ROLL if is_bite and not segment.is_speaker else PICTURE)
                self._cross_fade(segment)
            if is_bite and segments[0].is_speaker:
                self._run_speaker_on(segments)

    def _add(self, segment: Segment, track: str) -> None:
        frame, note = self.layout.frame_of(segment), plain(self.layout.timeline.scenes[segment.scene - 1].text)
        windows = self.layout.window(segment, 0), self.layout.window(segment, segment.frames)
        shot = Shot(frame.media, segment.at, segment.frames, segment.first, windows, frame.picture, note)
        shot.fade_in, shot.fade_out = segment.from_black, segment.to_black
        self.tracks[track].append(shot)
        self.placed[segment.at] = shot, track

    def _cross_fade(self, segment: Segment) -> None:
        """Between two tracks, or with a card, it is a fade of whichever shot is on top."""
        if not segment.before:
            return
        incoming, track = self.placed.get(segment.at, (None, ""))
        outgoing, outgoing_track = self.placed.get(segment.before.at, (None, ""))
        if incoming and track == outgoing_track:
            incoming.dissolve = segment.fade
            return
        if outgoing:
            outgoing.frames += segment.fade
        if incoming and outgoing_track != B_ROLL:
            incoming.fade_in = max(incoming.fade_in, segment.fade)
        elif outgoing:
            outgoing.fade_out = segment.fade

    def _run_speaker_on(self, segments: list[Segment]) -> None:
        """Under the B-roll, if that hides it wholly."""
        covers = segments[1:]
        if covers and all(s.media and not s.to_black and self.layout.frame_of(s).fit == "crop" for s in covers):
            shot = self.placed[segments[0].at][0]
            left = frame_at_or_before(shot.media.duration, self.layout.rate) - shot.first
            shot.frames = max(shot.frames, min(left, sum(segment.frames for segment in segments)))


def _levels(part: Part, decibels: float, at: int, frames: int, layout: Layout) -> list[tuple[int, float]]:
    envelope = part.envelope
    if part.edge > EDGE_SECONDS:
        envelope = envelope.by(fade(part.at, part.at + part.seconds, part.edge, part.edge))
    times, gains = envelope.during(layout.seconds(at), layout.seconds(at + frames))
    levels = {
        to_frame(time, layout.rate) - at: round(decibels + 20 * math.log10(max(gain, SILENT_GAIN)), 1)
        for time, gain in zip(times, gains, strict=True)
    }
    return list(levels.items())[: 1 if len(set(levels.values())) == 1 else None]


def _clips_of(part: Part, gain: float, layout: Layout) -> Iterator[SoundClip]:
    """One for each microphone."""
    for signal in part.signals:
        for start, end in signal.unmuted(part.first, part.first + part.seconds):
            at, stop = (to_frame(part.at + time - part.first, layout.rate) for time in (start, end))
            first = to_frame(part.first + signal.offset + layout.seconds(at) - part.at, layout.rate)
            # A recorder may have been started after its camera.
            at, first = at + max(0, -first), max(0, first)
            frames = min(stop - at, layout.frames - at, frame_at_or_before(signal.media.duration, layout.rate) - first)
            if frames > 0:
                yield SoundClip(signal, at, frames, first, _levels(part, gain + signal.decibels, at, frames, layout))


def _sound(
    layout: Layout, picture: _Picture, workspace: Workspace, keep: Callable[[Place], Place]
) -> dict[str, list[SoundClip]]:
    by_role: dict[str, list[SoundClip]] = defaultdict(list)
    speakers = {segment.scene: picture.placed[segment.at][0] for segment in layout.segments if segment.is_speaker}
    for part, stem in stems_of(parts_of(layout), workspace):
        for clip in _clips_of(part, stem.evening_gain(part.most_gain) + part.level, layout):
            if part.role == NARRATION:
                clip.signal = clip.signal._replace(media=replace(clip.media, path=keep(clip.media.path)))
            if part.role == ORIGINAL:
                clip.shot = picture.placed[to_frame(part.at, layout.rate)][0]
            if part.role == BITES:
                clip.shot = speakers.get(part.scene)
            by_role[part.role].append(clip)
    for segment in layout.segments if layout.look.audio == "narration" else []:
        if unheard := own_sound(segment, layout):
            shot = picture.placed[segment.at][0]
            by_role[ORIGINAL] += [replace(clip, is_muted=True, shot=shot) for clip in _clips_of(unheard, 0, layout)]
    roles = ORIGINAL, NARRATION, VOICE_OVER, BITES, MUSIC
    return {name: clips for role in roles for name, clips in stacked(role, by_role[role]).items()}


def _weak_scenes(layout: Layout) -> Iterator[Marker]:
    for number, group in groupby(layout.segments, lambda segment: segment.scene):
        if number and (scene := layout.timeline.scenes[number - 1]).weak:
            segments = list(group)
            text = plain(f"Scene {number} is weak: {scene.weak_reason}").rstrip(": ")
            yield Marker(segments[0].at, sum(segment.frames for segment in segments), text)


def lay(tracks: Tracks, layout: Layout, workspace: Workspace, keep: Callable[[Place], Place], is_flat: bool) -> None:
    """`keep` gives a lasting copy of a narrator's line. If it `is_flat`, all its shots are on one track."""
    picture = _Picture(layout, is_flat)
    tracks.picture = {name: shots for name, shots in picture.tracks.items() if shots or name == PICTURE}
    titles = (t._replace(text="\n".join(map(plain, t.text.splitlines()))) for t in layout.titles)
    tracks.titles = stacked("Titles", titles)
    tracks.sound = _sound(layout, picture, workspace, keep)
    tracks.weak_scenes = list(_weak_scenes(layout))
