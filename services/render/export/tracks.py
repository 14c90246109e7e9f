"""A film as an editor sees it: tracks of clips that link to files. All times are in frames of the film."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Protocol

from plotreel.errors import BadInput
from plotreel.media.frames import STANDARD_RATES
from plotreel.media.probing import Media
from plotreel.media.signals import Signal
from plotreel.storage.places import Place
from plotreel.timeline.framing import Rect

from ..layout import Title

PICTURE, B_ROLL = "Picture", "B-roll"
# Editors treat a still as a clip this long.
STILL_SECONDS = 3600
# How far below the middle of the frame each kind of title stands, as a share of its height.
TITLE_PLACES = {"card": 0.0, "super": -0.38, "heading": -0.1, "lower third": 0.25}


class Item(Protocol):
    @property
    def at(self) -> int: ...

    @property
    def frames(self) -> int: ...


@dataclass(eq=False)
class Shot:
    media: Media
    # Where it starts in the film, and in its file.
    at: int
    frames: int
    first: int
    # What of its source the frame shows at its start and at its end, and the part that is not baked-in bars.
    windows: tuple[Rect, Rect]
    picture: Rect
    note: str = ""
    # Over its first frames it takes over from the shot before, which runs on.
    dissolve: int = 0
    # From and to whatever is under it.
    fade_in: int = 0
    fade_out: int = 0


@dataclass(eq=False)
class SoundClip:
    signal: Signal
    at: int
    frames: int
    first: int
    # Decibels at frames from its start. One alone holds throughout.
    levels: list[tuple[int, float]]
    # It is there for the editor, and is not heard in the film.
    is_muted: bool = False
    # The picture that it is in sync with.
    shot: Shot | None = None

    @property
    def media(self) -> Media:
        return self.signal.media

    def channels(self) -> list[tuple[int, int]]:
        """Each one's number among all its file's, from 1, and its side: -1, 0 or 1."""
        _, track, channel, *_ = self.signal
        before, count = sum(t.channels for t in self.media.tracks[:track]), self.media.tracks[track].channels
        if channel or count == 1:
            return [(before + max(channel, 1), 0)]
        # A surround mix has its speech in the third.
        return [(before + 1, -1), (before + 2, 1)] + ([(before + 3, 0)] if count > 4 else [])


@dataclass
class Marker:
    at: int
    frames: int
    text: str


@dataclass
class Tracks:
    name: str
    rate: Fraction
    frames: int
    width: int
    height: int
    # The address that an editor will find a file at.
    link: Callable[[Place], str]
    # By their names. Those of the picture are from the bottom up.
    picture: dict[str, list[Shot]] = field(default_factory=dict)
    titles: dict[str, list[Title]] = field(default_factory=dict)
    sound: dict[str, list[SoundClip]] = field(default_factory=dict)
    weak_scenes: list[Marker] = field(default_factory=list)

    def require_timecode(self) -> None:
        if self.rate not in STANDARD_RATES:
            raise BadInput(f"Timecode cannot count {self.rate} frames a second. Set fps to a usual rate, or use .otio.")

    def placement(self, shot: Shot, window: Rect) -> tuple[float, float, float]:
        """The source's scale, and the pixels by which its centre is right of the frame's and below it."""
        x, y = Rect().within(window).centre
        return self.width / (window.width * shot.media.width), (x - 0.5) * self.width, (y - 0.5) * self.height


def stacked[T: Item](name: str, items: Iterable[T]) -> dict[str, list[T]]:
    """On as many tracks as it takes for none to overlap."""
    tracks: list[list[T]] = []
    for item in sorted(items, key=lambda item: item.at):
        free = next((track for track in tracks if track[-1].at + track[-1].frames <= item.at), None)
        if free is None:
            tracks.append(free := [])
        free.append(item)
    return {f"{name} {number}" if number > 1 else name: track for number, track in enumerate(tracks, 1)}
