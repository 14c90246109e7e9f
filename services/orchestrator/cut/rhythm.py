"""Moving cuts a little, to where the sound suits them: between recorded words, or onto the music's beat."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from plotreel.media.frames import to_frame
from plotreel.timeline.clips import clips_of
from plotreel.timeline.timing import clip_length, frames_of, scene_length
from plotreel.v1.timeline_pb2 import Clip, Scene

from ..soundtrack.timing import Passage
from .lengths import SHORTEST_CLIP_SECONDS
from .trimming import Trimmer

# How far a cut may move to a gap between words, to a beat in mid-line, and to one at the end of a scene.
TO_GAP_SECONDS, TO_BEAT_SECONDS, TO_LAST_BEAT_SECONDS = 1.2, 0.25, 0.5
# A gap of this length is a pause, and is worth moving this much further for.
PAUSE_SECONDS, PAUSE_WORTH_SECONDS = 0.08, 0.6
EARLY_SECONDS = 0.1


class Rhythm:
    """Works in frames of the film."""

    def __init__(self, trimmer: Trimmer, beats: Sequence[float]) -> None:
        self.trimmer, self.rate = trimmer, trimmer.rate
        self.beats = [self._frames(beat) for beat in beats]
        # How much longer than they were planned the scenes so far have become.
        self.drift = 0

    def _frames(self, seconds: float) -> int:
        return to_frame(seconds, self.rate)

    def _beats_near(self, frame: int, seconds: float) -> list[int]:
        """How far each is from that frame, the nearest first."""
        reach = self._frames(seconds)
        near = self.beats[bisect_left(self.beats, frame - reach) : bisect_right(self.beats, frame + reach)]
        return sorted((beat - frame for beat in near), key=abs)

    def _gaps_near(self, frame: int, passage: Passage) -> list[int]:
        """The same for the gaps between words, and for a frame of the scene."""
        costs = {}
        for word, following in pairwise(passage.spoken.words):
            gap = following.start_seconds - word.end_seconds
            margin = min(gap / 2, EARLY_SECONDS)
            earliest, latest = word.end_seconds + margin, following.start_seconds - margin
            first, last = (self._frames(passage.lead_seconds + time) for time in (earliest, latest))
            move = min(max(frame, first), last) - frame
            if abs(move) <= self._frames(TO_GAP_SECONDS):
                costs[move] = abs(move) - self._frames(PAUSE_WORTH_SECONDS) * (gap >= PAUSE_SECONDS)
        return sorted(costs, key=costs.__getitem__)

    def move_cuts_within(self, scene: Scene, passage: Passage, start: int) -> None:
        reached = 0
        for clip, following in pairwise(clips_of(scene)):
            cut = reached + clip_length(clip, self.rate)
            if not (clip.trimmed or following.trimmed):
                is_recorded = scene.HasField("sound")
                moves = self._gaps_near(cut, passage) if is_recorded else self._beats_near(start + cut, TO_BEAT_SECONDS)
                for move in moves:
                    if self._roll(clip, following, move):
                        break
            reached += clip_length(clip, self.rate)

    def end_on_beat(self, scene: Scene, start: int, least: int) -> None:
        length, clips = scene_length(scene, self.rate), clips_of(scene)
        if not clips or clips[-1].trimmed or scene.card_seconds:
            return
        for move in sorted(
            self._beats_near(start + length, TO_LAST_BEAT_SECONDS), key=lambda m: abs(m + self.drift / 2)
        ):
            if length + move >= least and self._can_end_later(clips[-1], move):
                first, stop = frames_of(clips[-1], self.rate)
                self.trimmer.place(clips[-1], first, stop + move)
                self.drift += move
                return

    def _can_end_later(self, clip: Clip, frames: int) -> bool:
        first, stop = frames_of(clip, self.rate)
        is_flash = frames < 0 and stop + frames - first < self._frames(SHORTEST_CLIP_SECONDS)
        return stop + frames <= self.trimmer.room(clip)[1] and not is_flash

    def _roll(self, clip: Clip, following: Clip, frames: int) -> bool:
        """Says whether it could be done."""
        low, high = self.trimmer.room(following)
        length = clip_length(following, self.rate) - frames
        is_flash = frames > 0 and length < self._frames(SHORTEST_CLIP_SECONDS)
        if not self._can_end_later(clip, frames) or length > high - low or is_flash:
            return False
        first, stop = frames_of(clip, self.rate)
        self.trimmer.place(clip, first, stop + frames)
        first = min(frames_of(following, self.rate)[0], high - length)
        self.trimmer.place(following, first, first + length)
        return True
