"""A film as an editor sees it: tracks of items that link to the original files."""

import re
from fractions import Fraction
from typing import NamedTuple

from plotreel.media.frames import frame_at_or_before, to_frame
from plotreel.media.probing import Media, music_seconds
from plotreel.rpc import access
from plotreel.storage.files import copy
from plotreel.storage.places import Place, place
from plotreel.text.sentences import plain
from plotreel.timeline.sources import media_of
from plotreel.timeline.timing import frames_of

from ..layout import Layout, Sound
from ..narration import Recording

# Editors treat a still as a clip this long.
STILL_SECONDS = 3600


class Timecode(NamedTuple):
    """The label of a source's first frame."""

    seconds: int = 0
    # The part of a second that its frames make up.
    part: Fraction = Fraction(0)
    drops: bool = False

    @classmethod
    def of(cls, media: Media | None) -> Timecode:
        label = re.fullmatch(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})", media.tags.get("timecode", "")) if media else None
        if not (media and label):
            return cls()
        seconds = 3600 * int(label[1]) + 60 * int(label[2]) + int(label[3])
        return cls(seconds, Fraction(int(label[5]), max(1, round(media.rate))), label[4] != ":")

    def frame(self, rate: Fraction) -> int:
        """The frame that has this label at a rate, which need not be the source's."""
        minutes = self.seconds // 60
        dropped = round(rate / 15) * (minutes - minutes // 10) if self.drops and can_drop(rate) else 0
        return int((self.seconds + self.part) * round(rate)) - dropped


def can_drop(rate: Fraction) -> bool:
    return rate in (Fraction(30000, 1001), Fraction(60000, 1001))


class Item(NamedTuple):
    """Counted in frames of the film."""

    path: Place
    at: int
    frames: int
    # Where it starts in its file, and how long that is.
    first: int
    available: int
    media: Media | None = None
    note: str = ""


class Tracks:
    """Titles and text cards are gaps. Narration is copied into the folder given for it."""

    def __init__(self, layout: Layout, narration: Place | None, name: str) -> None:
        self.name, self.rate, self.frames = plain(name), layout.rate, layout.frames
        self.width, self.height = layout.look.width, layout.look.height
        self.picture = []
        for segment in layout.segments:
            if media := segment.media:
                available = frame_at_or_before(media.duration or STILL_SECONDS, self.rate)
                note = plain(layout.timeline.scenes[segment.scene - 1].text)
                self.picture.append(Item(media.path, segment.at, segment.frames, segment.first, available, media, note))
        speakers = {segment.at for segment in layout.segments if segment.is_speaker}
        heard = [i._replace(note="") for i in self.picture if i.media and i.media.audio_tracks and i.at not in speakers]
        sound = {
            "Original sound": heard if layout.look.audio != "narration" else [],
            "Narration": [self._spoken(start, line, narration) for start, line in layout.narration if narration],
            "Voices": self._voices(layout.sounds),
            "Music": self._looped(place(layout.look.music)) if layout.look.music else [],
        }
        self.sound = {name: items for name, items in sound.items() if items}

    def _spoken(self, start: float, line: Recording, folder: Place) -> Item:
        # Named by its words and voice, so an older export keeps its own lines.
        kept = folder / line.path.name
        if not kept.exists():
            copy(line.path, access.checked(kept, write=True))
        frames = max(1, frame_at_or_before(line.seconds, self.rate))
        return Item(kept, to_frame(start, self.rate), frames, 0, frames)

    def _voices(self, sounds: list[Sound]) -> list[Item]:
        """Sound bites and the voice-over. A track cannot hold two at once, so each ends where the next starts."""
        items, end = [], self.frames
        for sound in reversed(sounds):
            media, at = media_of(sound.clip), to_frame(sound.at, self.rate)
            first, stop = frames_of(sound.clip, self.rate)
            available = frame_at_or_before(media.duration, self.rate)
            frames = min(stop - first, end - at, available - first)
            if frames > 0:
                items.append(Item(media.path, at, frames, first, available, media if media.has_picture else None))
                end = at
        return items[::-1]

    def _looped(self, music: Place) -> list[Item]:
        length = max(1, frame_at_or_before(music_seconds(music), self.rate))
        return [Item(music, at, min(length, self.frames - at), 0, length) for at in range(0, self.frames, length)]
