"""A CMX 3600 edit decision list: the picture, the sources' sound on A, and the narrator on A2."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from plotreel.media.probing import Media
from plotreel.media.timecode import Timecode, can_drop, first_frame_of, label_of
from plotreel.storage.places import Place
from plotreel.text.sentences import plain

from ..sound_parts import BITES, NARRATION, ORIGINAL, VOICE_OVER
from .tracks import PICTURE, Shot, Tracks

REEL_LETTERS = 8
# Black, and other sources that the format has its own names for.
RESERVED = ("BL", "BLK", "BLACK", "AX", "BARS")
# What comes first has the channel, where two overlap.
CHANNELS = {"A": (BITES, ORIGINAL), "A2": (VOICE_OVER, NARRATION)}


class _Cut(NamedTuple):
    """A point in a source, or in black."""

    media: Media | None = None
    first: int = 0


class _Event(NamedTuple):
    channel: str
    at: int
    frames: int
    source: _Cut
    comment: str = ""
    # It dissolves in over so many frames, from that.
    dissolve: int = 0
    outgoing: _Cut = _Cut()


def reels_for(paths: Iterable[Place]) -> dict[Place, str]:
    """A name that is too long keeps its end too, which is where takes differ."""
    reels: dict[Place, str] = {}
    taken = set(RESERVED)
    for path in dict.fromkeys(paths):
        name = re.sub(r"[^A-Z0-9]", "", path.stem.upper()) or "REEL"
        name = name if len(name) <= REEL_LETTERS else name[: REEL_LETTERS // 2] + name[-REEL_LETTERS // 2 :]
        numbered = (f"{name[: REEL_LETTERS - 1 - len(str(number))]}_{number}" for number in count(2))
        reels[path] = name if name not in taken else next(other for other in numbered if other not in taken)
        taken.add(reels[path])
    return reels


def _picture_events(shots: Sequence[Shot]) -> Iterator[_Event]:
    for before, shot in pairwise([None, *shots]):
        assert shot
        outgoing = _Cut(before.media, before.first + before.frames) if before and shot.dissolve else _Cut()
        shown, dissolve = shot.frames - shot.fade_out, shot.dissolve or shot.fade_in
        yield _Event("V", shot.at, shown, _Cut(shot.media, shot.first), shot.note, dissolve, outgoing)
        if shot.fade_out:
            yield _Event(
                "V", shot.at + shown, shot.fade_out, _Cut(), "", shot.fade_out, _Cut(shot.media, shot.first + shown)
            )


def _sound_events(tracks: Tracks, channel: str) -> Iterator[_Event]:
    """A clip's microphones are one event, if they are in one file."""
    channels: dict[_Event, list[int]] = defaultdict(list)
    for role in CHANNELS[channel]:
        for clip in chain(*(clips for name, clips in tracks.sound.items() if name.startswith(role))):
            if not clip.is_muted:
                source = _Cut(clip.media, clip.first)
                channels[_Event(channel, clip.at, clip.frames, source)] += [number for number, _ in clip.channels()]
    is_taken = np.zeros(tracks.frames, bool)
    for event, numbers in channels.items():
        if not is_taken[event.at : event.at + event.frames].any():
            is_taken[event.at : event.at + event.frames] = True
            yield event._replace(comment=f"source channels {' '.join(map(str, numbers))}")


def _events(tracks: Tracks) -> list[_Event]:
    sounds = (event for channel in CHANNELS for event in _sound_events(tracks, channel))
    return sorted([*_picture_events(tracks.picture[PICTURE]), *sounds], key=lambda event: event.at)


class _Writer:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.rate, self.events = tracks, tracks.rate, _events(tracks)
        self.reels = reels_for(event.source.media.path for event in self.events if event.source.media)
        timed = [shot.media for shot in tracks.picture[PICTURE] if "timecode" in shot.media.tags]
        self.record_drops = bool(timed) and all(map(self._drops, timed))
        # The mode that source times are read in, until a line changes it.
        self.drops = self.record_drops

    def _drops(self, media: Media | None) -> bool:
        return media is not None and can_drop(self.rate) and Timecode.of(media).drops

    def _mode(self) -> str:
        return "FCM: DROP FRAME" if self.drops else "FCM: NON-DROP FRAME"

    def _record(self, frame: int) -> str:
        return label_of(frame, self.rate, self.record_drops)

    def _line(self, number: int, event: _Event, source: _Cut, kind: str, frames: int) -> str:
        media, first = source
        first += first_frame_of(media, self.rate) if media else 0
        times = [label_of(frame, self.rate, self._drops(media)) for frame in (first, first + frames)]
        times += map(self._record, (event.at, event.at + frames))
        reel = self.reels[media.path] if media else "BL"
        return f"{number:03}  {reel:<8} {event.channel:<5} {kind:<8} {' '.join(times)}"

    def _comments(self, event: _Event) -> Iterator[str]:
        sides = {"FROM": event.outgoing, "TO": event.source} if event.dissolve else {"FROM": event.source}
        for side, (media, _) in sides.items():
            if media:
                yield f"* {side} CLIP NAME:  {plain(media.path.name)}"
                yield f"* {side} CLIP: {self.tracks.link(media.path)}"
        if event.comment:
            yield f"* COMMENT: {event.comment}"

    def lines(self) -> Iterator[str]:
        yield from (f"TITLE: {self.tracks.name[:70]}", self._mode())
        markers = self.tracks.weak_scenes[::-1]
        for number, event in enumerate(self.events, 1):
            yield ""
            # Readers take a dissolve's two lines together, so nothing may come between them.
            if self._drops(event.source.media or event.outgoing.media) != self.drops:
                self.drops = not self.drops
                yield self._mode()
            if event.dissolve:
                yield self._line(number, event, event.outgoing, "C", 0)
            yield self._line(
                number, event, event.source, f"D    {event.dissolve:03}" if event.dissolve else "C", event.frames
            )
            yield from self._comments(event)
            while markers and (markers[-1].at < event.at + event.frames or number == len(self.events)):
                marker = markers.pop()
                yield f"* LOC: {self._record(marker.at)} RED     {marker.text}"


def to_edl(tracks: Tracks) -> str:
    """Every source is counted at the film's rate."""
    tracks.require_timecode()
    return "\n".join(_Writer(tracks).lines()) + "\n"
