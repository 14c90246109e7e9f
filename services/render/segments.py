"""A film's picture as runs of frames, each from one source, and what each of those frames shows."""

import math
from dataclasses import dataclass, field

from plotreel.media.frames import parse_rate
from plotreel.media.probing import Media
from plotreel.timeline.framing import Frame, Rect
from plotreel.v1.timeline_pb2 import Clip, RenderSettings

from .lettering import Lettering, TextLine

# How much of a photo's width goes out of the frame as it is pushed in on, a second and at most.
PUSH_A_SECOND, PUSH_AT_MOST = 0.014, 0.24


@dataclass
class Segment:
    """A run of frames from one source, or a plain card. Each is encoded on its own."""

    # The scene's number, or 0 for titles and credits.
    scene: int
    name: str
    # Where it starts in the film, and in its source, in frames of the film.
    at: int
    frames: int
    first: int = 0
    clip: Clip | None = None
    media: Media | None = None
    text_lines: list[TextLine] = field(default_factory=list)
    # For this many frames it fades in over the segment before, which runs on.
    fade: int = 0
    before: Segment | None = None
    # A photo that is held across scenes moves as one shot: how long that has been on screen, and is in all.
    held_frames: int = 0
    shot_frames: int = 0
    # The frames over which it comes up from black, and goes down to it.
    from_black: int = 0
    to_black: int = 0
    # Its own sound is heard already, as the scene's sound bite.
    is_speaker: bool = False


class Canvas:
    """What all the segments of a film share."""

    def __init__(self, look: RenderSettings) -> None:
        self.look, self.rate, self.lettering = look, parse_rate(look.fps), Lettering(look)
        # Ticks a second, such that a frame is a whole number of them.
        self.timescale = self.rate.numerator * math.ceil(10_000 / self.rate.numerator)
        # What is drawn, which is smaller than the film in a preview. All is still laid out for the film.
        self.size = look.width, look.height
        self.may_use_gpu = True

    def scaled_to(self, width: int, height: int) -> Canvas:
        canvas = Canvas(self.look)
        canvas.size, canvas.may_use_gpu = (width, height), False
        return canvas

    def seconds(self, frames: int) -> float:
        return float(frames / self.rate)

    def frame_of(self, segment: Segment) -> Frame:
        assert segment.clip and segment.media
        return Frame(segment.clip.framing, segment.media, self.look)

    def window(self, segment: Segment, number: int) -> Rect:
        """What of its source the frame with that number in a segment shows."""
        frame = self.frame_of(segment)
        window = frame.window(self.seconds(segment.first + number))
        if not frame.media.is_photo:
            return window
        push = (segment.held_frames + number) * min(PUSH_A_SECOND / self.rate, PUSH_AT_MOST / segment.shot_frames)
        x, y = (min(max(share, 0), 1) for share in frame.subject.within(window).centre)
        return window.part(Rect(push * x, push * y, 1 - push, 1 - push))
