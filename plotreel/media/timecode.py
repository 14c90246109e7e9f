"""A source's timecode."""

import re
from fractions import Fraction
from typing import NamedTuple

from .probing import Media


def can_drop(rate: Fraction) -> bool:
    return rate in (Fraction(30000, 1001), Fraction(60000, 1001))


class Timecode(NamedTuple):
    """The label of a source's first frame."""

    seconds: int = 0
    # The part of a second that its frames make up.
    part: Fraction = Fraction(0)
    drops: bool = False

    @classmethod
    def of(cls, media: Media) -> Timecode:
        label = re.fullmatch(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})", media.tags.get("timecode", ""))
        if not label:
            return cls()
        seconds = 3600 * int(label[1]) + 60 * int(label[2]) + int(label[3])
        return cls(seconds, Fraction(int(label[5]), max(1, round(media.rate))), label[4] != ":")

    @property
    def clock_seconds(self) -> float:
        """Its label, read as a time."""
        return float(self.seconds + self.part)

    def frame(self, rate: Fraction) -> int:
        """The frame that has this label at a rate, which need not be the source's."""
        minutes = self.seconds // 60
        dropped = round(rate / 15) * (minutes - minutes // 10) if self.drops and can_drop(rate) else 0
        return int((self.seconds + self.part) * round(rate)) - dropped


def start_of(media: Media) -> Fraction:
    """The seconds from midnight, by its timecode, at which it starts. A Broadcast WAV counts them in samples."""
    if media.rate:
        return Timecode.of(media).frame(media.rate) / media.rate
    reference = media.tags.get("time_reference", "")
    is_timed = reference.isdecimal() and media.has_sound and media.tracks[0].rate
    return Fraction(int(reference), media.tracks[0].rate) if is_timed else Fraction(0)


def first_frame_of(media: Media, rate: Fraction) -> int:
    """For a format that counts every source at one rate."""
    return Timecode.of(media).frame(rate) if media.rate else round(start_of(media) * rate)


def label_of(frame: int, rate: Fraction, drops: bool = False) -> str:
    """Drop-frame timecode skips the first labels of each minute, but for every tenth."""
    base, drops = round(rate), drops and can_drop(rate)
    if drops:
        skipped = base // 15
        tens, rest = divmod(frame, 600 * base - 9 * skipped)
        frame += skipped * (9 * tens + max(0, rest - skipped) // (60 * base - skipped))
    seconds, count = divmod(frame, base)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if drops else ':'}{count:02}"
