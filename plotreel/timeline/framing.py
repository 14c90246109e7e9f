"""What of a shot's source the film's frame shows. The render and the exports both go by this."""

from typing import NamedTuple

from plotreel.media.probing import Media
from plotreel.v1.timeline_pb2 import Box, Framing, RenderSettings

# The share of a picture that a crop keeps: above the first nothing is lost, above the second the subject is safe
# wherever it is, and above the third "auto" always crops.
SAME_SHAPE, NEARLY_ALL, MOST = 0.995, 0.9, 0.82
# A subject still fits if it is this many times as wide as the crop. Its box takes in elbows and tails.
OVERHANG = 1.25
# "auto" enlarges a picture no more than this to crop it, and pans no more than this many crops' widths a second.
MOST_ENLARGEMENT, FASTEST_PAN = 4.0, 0.5


class Rect(NamedTuple):
    """In shares of a source's frame. It may reach past the edges."""

    left: float = 0
    top: float = 0
    width: float = 1
    height: float = 1

    @classmethod
    def of(cls, box: Box) -> Rect:
        return cls(box.left, box.top, box.right - box.left, box.bottom - box.top)

    def box(self) -> Box:
        left, top, right, bottom = (round(edge, 4) for edge in (self.left, self.top, self.right, self.bottom))
        return Box(left=left, top=top, right=right, bottom=bottom)

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def joined(self, other: Rect) -> Rect:
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Rect(left, top, max(self.right, other.right) - left, max(self.bottom, other.bottom) - top)

    def inside_frame(self) -> Rect:
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in (self.left, self.top, self.right, self.bottom))
        return Rect(left, top, right - left, bottom - top)

    def toward(self, other: Rect, share: float) -> Rect:
        return Rect(*(own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)))

    def part(self, inner: Rect) -> Rect:
        """`inner` is in shares of this."""
        left, top = self.left + inner.left * self.width, self.top + inner.top * self.height
        return Rect(left, top, inner.width * self.width, inner.height * self.height)

    def within(self, outer: Rect) -> Rect:
        """In shares of `outer`."""
        left, top = (self.left - outer.left) / outer.width, (self.top - outer.top) / outer.height
        return Rect(left, top, self.width / outer.width, self.height / outer.height)


class Frame:
    """One shot, in a film of one shape."""

    def __init__(self, framing: Framing, media: Media, look: RenderSettings) -> None:
        self.framing, self.media, self.look = framing, media, look
        self.picture = Rect.of(framing.picture) if framing.HasField("picture") else Rect()
        self.subject = Rect.of(framing.subject) if framing.HasField("subject") else self.picture
        self.last_subject = Rect.of(framing.subject_at_end) if framing.HasField("subject_at_end") else self.subject
        # How much wider the picture's shape is than the film's.
        self.wider = (self.picture.width * media.width / (self.picture.height * media.height)) / (
            look.width / look.height
        )
        self._kept = min(self.wider, 1 / self.wider)
        self._crop = self.picture.part(Rect(0, 0, min(1, 1 / self.wider), min(1, self.wider)))
        self._asked = framing.fit or look.fit
        self.fit = self._fit()

    @property
    def needs_subject(self) -> bool:
        may_crop = self._asked == "crop" or (self._asked == "auto" and (self.wider > 1 or self._kept >= MOST))
        return self.media.is_photo or (may_crop and self._kept < NEARLY_ALL)

    def _fit(self) -> str:
        if self._kept > SAME_SHAPE:
            return "crop"
        if self._asked != "auto":
            return self._asked
        return "crop" if self._kept >= MOST or (self.wider > 1 and self._crop_keeps_subject()) else "blur"

    def _crop_keeps_subject(self) -> bool:
        span, width = self.framing.span, self._crop.width
        fits = max(self.subject.width, self.last_subject.width) <= OVERHANG * width
        travel = self.subject.joined(self.last_subject).width / width - OVERHANG
        is_smooth = travel <= FASTEST_PAN * (span.end_seconds - span.start_seconds)
        is_sharp = self.look.width <= MOST_ENLARGEMENT * width * self.media.width
        # A crop would cut the ends off burnt-in subtitles.
        return fits and is_smooth and is_sharp and not self.framing.HasField("subtitles")

    def _crop_around(self, subject: Rect) -> Rect:
        (x, y), crop, picture = subject.centre, self._crop, self.picture
        # Of a subject that is too tall, the head is kept.
        top = min(y - crop.height / 2, subject.top) if subject != picture else y - crop.height / 2
        left = min(max(x - crop.width / 2, picture.left), picture.right - crop.width)
        return crop._replace(left=left, top=min(max(top, picture.top), picture.bottom - crop.height))

    def window(self, seconds: float) -> Rect:
        """What the film's frame shows at that time in the source."""
        if self._kept > SAME_SHAPE:
            return self.picture
        if self.fit != "crop":
            width, height = max(1, 1 / self.wider), max(1, self.wider)
            return self.picture.part(Rect((1 - width) / 2, (1 - height) / 2, width, height))
        both, span = self.subject.joined(self.last_subject), self.framing.span
        holds_steady = both.width <= OVERHANG * self._crop.width and not self.framing.placed
        if holds_steady or self.media.is_photo or span.end_seconds <= span.start_seconds:
            return self._crop_around(both)
        share = (seconds - span.start_seconds) / (span.end_seconds - span.start_seconds)
        return self._crop_around(self.subject).toward(self._crop_around(self.last_subject), min(max(share, 0), 1))
