"""A CMX 3600 edit decision list: the picture, the sources' sound on A, and the narrator on A2."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from plotreel.media.probing import Media
from plotreel.media.timecode import Timecode, can_drop, first_frame_of, label_of
from plotreel.storage.places import Place
from plotreel.text.sentences import plain

from ..sound_parts import BITES, NARRATION, ORIGINAL, VOICE_OVER
from .tracks import PICTURE, Shot, SoundClip, Tracks

REEL_LETTERS = 8
# Black, and other sources that the format has its own names for.
RESERVED = ("BL", "BLK", "BLACK", "AX", "BARS")
# What comes first has the channel, where two overlap.
CHANNELS = {"A": (BITES, ORIGINAL), "A2": (VOICE_OVER, NARRATION)}


class _Event(NamedTuple):
    channel: str
    item: Shot | SoundClip
    # The shot that it dissolves from.
    outgoing: Shot | None = None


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


def _events(tracks: Tracks) -> list[_Event]:
    shots = tracks.picture[PICTURE]
    events = [_Event("V", shot, shots[at - 1] if shot.dissolve else None) for at, shot in enumerate(shots)]
    for channel, roles in CHANNELS.items():
        laid: list[SoundClip] = []
        for role in roles:
            free = [
                clip
                for clip in tracks.sound.get(role, [])
                if not any(clip.at < other.at + other.frames and other.at < clip.at + clip.frames for other in laid)
            ]
            laid += [clip for clip in free if not clip.is_muted]
        events += [_Event(channel, clip) for clip in laid]
    return sorted(events, key=lambda event: event.item.at)


class _Writer:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.rate, self.events = tracks, tracks.rate, _events(tracks)
        self.reels = reels_for(event.item.media.path for event in self.events)
        timed = [shot.media for shot in tracks.picture[PICTURE] if "timecode" in shot.media.tags]
        self.record_drops = bool(timed) and all(map(self._drops, timed))
        # The mode that source times are read in, until a line changes it.
        self.drops = self.record_drops

    def _drops(self, media: Media) -> bool:
        return can_drop(self.rate) and Timecode.of(media).drops

    def _mode(self) -> str:
        return "FCM: DROP FRAME" if self.drops else "FCM: NON-DROP FRAME"

    def _record(self, frame: int) -> str:
        return label_of(frame, self.rate, self.record_drops)

    def _line(self, number: int, media: Media, channel: str, kind: str, at: int, first: int, frames: int) -> str:
        first += first_frame_of(media, self.rate)
        source = " ".join(label_of(frame, self.rate, self._drops(media)) for frame in (first, first + frames))
        record = f"{self._record(at)} {self._record(at + frames)}"
        return f"{number:03}  {self.reels[media.path]:<8} {channel:<5} {kind:<8} {source} {record}"

    def _comments(self, event: _Event) -> Iterator[str]:
        item = event.item
        if event.outgoing:
            yield f"* FROM CLIP NAME:  {plain(event.outgoing.media.path.name)}"
            yield f"* FROM CLIP: {self.tracks.link(event.outgoing.media.path)}"
        side = "TO" if event.outgoing else "FROM"
        yield f"* {side} CLIP NAME:  {plain(item.media.path.name)}"
        yield f"* {side} CLIP: {self.tracks.link(item.media.path)}"
        if isinstance(item, SoundClip):
            yield f"* COMMENT: source channels {' '.join(str(number) for number, _ in item.channels())}"
        elif item.note:
            yield f"* COMMENT: {item.note}"

    def lines(self) -> Iterator[str]:
        yield from (f"TITLE: {self.tracks.name[:70]}", self._mode())
        markers = self.tracks.weak_scenes[::-1]
        for number, event in enumerate(self.events, 1):
            channel, item, outgoing = event
            yield ""
            # Readers take a dissolve's two lines together, so nothing may come between them.
            if self._drops(item.media) != self.drops:
                self.drops = not self.drops
                yield self._mode()
            kind = f"D    {item.dissolve:03}" if isinstance(item, Shot) and outgoing else "C"
            if outgoing:
                yield self._line(number, outgoing.media, channel, "C", item.at, outgoing.first + outgoing.frames, 0)
            yield self._line(number, item.media, channel, kind, item.at, item.first, item.frames)
            yield from self._comments(event)
            while markers and (markers[-1].at < item.at + item.frames or number == len(self.events)):
                marker = markers.pop()
                yield f"* LOC: {self._record(marker.at)} RED     {marker.text}"


def to_edl(tracks: Tracks) -> str:
    """Every source is counted at the film's rate."""
    tracks.require_timecode()
    return "\n".join(_Writer(tracks).lines()) + "\n"
