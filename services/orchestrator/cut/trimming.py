"""Moving the ends of one clip, in frames of the film, without entering a span that is taken."""

from fractions import Fraction

from plotreel.media.frames import to_frame, to_seconds
from plotreel.timeline.sources import is_offline, media_of
from plotreel.timeline.timing import ENDLESS, bounds, clip_length, frames_of
from plotreel.v1.timeline_pb2 import Clip

from ..soundtrack.pauses import between_words
from .takes import Usage


class Trimmer:
    def __init__(self, rate: Fraction, usage: Usage, crossfade_seconds: float) -> None:
        self.rate, self.usage = rate, usage
        self.handle = to_frame(crossfade_seconds, rate)

    def place(self, clip: Clip, start: int, end: int) -> None:
        clip.start_seconds, clip.end_seconds = to_seconds(start, self.rate), to_seconds(end, self.rate)

    def snap(self, clip: Clip, past_cuts: bool) -> None:
        low, high = bounds(clip, self.rate, past_cuts)
        start, end = frames_of(clip, self.rate)
        end = max(min(end, high), 1)
        self.place(clip, min(max(start, low), end - 1), end)

    def keep_to_shot(self, clip: Clip) -> None:
        """For a clip whose words will not be heard, and so need not run across cuts or blank frames."""
        if clip.shot_start_seconds < clip.end_seconds and clip.start_seconds < clip.shot_end_seconds:
            clip.start_seconds = max(clip.start_seconds, clip.shot_start_seconds)
            clip.end_seconds = min(clip.end_seconds, clip.shot_end_seconds)
        self.snap(clip, past_cuts=False)

    def take_whole_speech(self, clip: Clip) -> None:
        low, high = self._free(clip, 0, ENDLESS)
        start = max(min(clip.start_seconds, clip.speech_start_seconds), to_seconds(low, self.rate))
        end = min(max(clip.end_seconds, clip.speech_end_seconds), to_seconds(high, self.rate))
        if not is_offline(clip):
            start, end = between_words(clip, start, end)
        clip.start_seconds, clip.end_seconds = start, end
        self.snap(clip, past_cuts=False)

    def room(self, clip: Clip, past_cuts: bool = False) -> tuple[int, int]:
        return self._free(clip, *bounds(clip, self.rate, past_cuts))

    def _free(self, clip: Clip, low: int, high: int) -> tuple[int, int]:
        """Narrows a range around a clip to what nothing else has taken."""
        start, end = frames_of(clip, self.rate)
        if not is_offline(clip) and media_of(clip).is_photo:
            return low, high
        for other in self.usage.of(clip.path):
            first, last = to_frame(other.start_seconds, self.rate), to_frame(other.end_seconds, self.rate)
            if first + last < start + end:
                low = max(low, last)
            elif first + last > start + end:
                high = min(high, first)
        return min(low, start), max(high, end)

    def shorten(self, clip: Clip, frames: int) -> None:
        """Keeps the middle, which is what was matched, and leaves the shot a handle for a cross-fade."""
        start, end = frames_of(clip, self.rate)
        if end - start > frames:
            middle = start + (end - start - frames) // 2
            latest = bounds(clip, self.rate)[1] - self.handle - frames
            start = max(start, min(middle, latest))
            self.place(clip, start, start + frames)

    def extend(self, clip: Clip, frames: int, past_cuts: bool = False, backwards: bool = True) -> None:
        """By up to `frames`: at its end, and then at its start."""
        start, end = frames_of(clip, self.rate)
        low, high = self.room(clip, past_cuts)
        later = max(0, min(frames, high - end))
        earlier = max(0, min(frames - later, start - low)) if backwards else 0
        self.place(clip, start - earlier, end + later)

    def slip_to(self, clip: Clip, start: int) -> None:
        """Its end gives way if its source has no more."""
        end = min(start + clip_length(clip, self.rate), bounds(clip, self.rate, past_cuts=True)[1])
        self.place(clip, max(0, min(start, end - 1)), end)

    def leave_room_after(self, clip: Clip, frames: int) -> None:
        """Slips a clip back, as far as it must and can, so that its shot goes on for this long after it."""
        start, end = frames_of(clip, self.rate)
        low, high = self.room(clip)
        start -= max(0, min(frames - (high - end), start - low))
        self.place(clip, start, start + clip_length(clip, self.rate))
