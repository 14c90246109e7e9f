"""Deciding how long each scene lasts, and which frames of its sources fill it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from plotreel import tasks
from plotreel.errors import BadInput, Refused
from plotreel.fit import WEAK_BELOW
from plotreel.frames import frame_at_or_after, frame_at_or_before, to_frame, to_seconds
from plotreel.timeline import clips_of, overlap
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from .narration import LEAD_SECONDS, TAIL_SECONDS, Line
from .pauses import between_words
from .relink import require_unchanged
from .sources import is_offline, media_of
from .titles import credit_cards, title_card

SHORTEST_SCENE_SECONDS, SHORTEST_CLIP_SECONDS = 2.5, 1.0
# No scene is drawn out further than this to reach a film's length.
LONGEST_STRETCH_SECONDS = 15
READ_CHARACTERS_A_SECOND = 15
# A line may end this close to the cut, if that saves a second clip.
TIGHT_TAIL_SECONDS = 0.1
ENDLESS = 10**9


def span(clip: Clip, rate: Fraction) -> tuple[int, int]:
    return to_frame(clip.start_seconds, rate), to_frame(clip.end_seconds, rate)


def bounds(clip: Clip, rate: Fraction, past_cuts: bool = False) -> tuple[int, int]:
    """The frames that a clip can grow to: its shot where that is known, and else its source."""
    if is_offline(clip) or (media := media_of(clip)).is_photo:
        return 0, ENDLESS
    start, end = clip.shot_start_seconds, clip.shot_end_seconds
    # Bounds that do not hold the clip are left over from before someone edited it.
    if past_cuts or not start - 0.1 <= clip.start_seconds < clip.end_seconds <= end + 0.1:
        start, end = 0, media.duration
    return frame_at_or_after(start, rate), frame_at_or_before(min(end, media.duration), rate)


class Editor:
    """Works in frames of the film, on the timeline that it is given."""

    def __init__(self, timeline: Timeline, rate: Fraction) -> None:
        self.timeline, self.look, self.rate = timeline, timeline.settings, rate
        self.used: dict[str, list[Clip]] = defaultdict(list)
        for scene in timeline.scenes:
            for clip in clips_of(scene):
                self.used[clip.path].append(clip)

    def cut(self, lines: list[Line | None], trim: bool, refit: Mapping[int, float]) -> None:
        """`trim` fits every scene to its line. `refit` fits some scenes, by their place, to given lengths."""
        scenes = self.timeline.scenes
        fitted = [(trim and not scene.locked) or place in refit for place, scene in enumerate(scenes)]
        least = [self._frames(LEAD_SECONDS + line.seconds + TIGHT_TAIL_SECONDS) if line else 0 for line in lines]
        wanted = []
        for place, (scene, line) in enumerate(zip(scenes, lines, strict=True)):
            for clip in clips_of(scene):
                self._snap(clip, fitted[place])
            if refit.get(place) and not self._speaks(scene.clip):
                wanted.append(max(self._frames(refit[place]), least[place]))
            else:
                wanted.append(self._wanted(scene, line, trim and not scene.locked))
        opening = sum(self._frames(card.seconds) for card in title_card(self.timeline))
        if trim:
            wanted = self._to_length(wanted, least, opening)
        for scene, frames, fit in zip(scenes, wanted, fitted, strict=True):
            if fit and scene.HasField("clip"):
                self._shorten(scene.clip, frames)
        at = opening
        for scene, frames, needed, fit in zip(scenes, wanted, least, fitted, strict=True):
            if fit or self._length(scene) < max(needed, 1):
                self._lengthen(scene, frames, needed)
            scene.card_seconds = to_seconds(self._frames(scene.card_seconds), self.rate)
            scene.film_seconds = to_seconds(at, self.rate)
            at += self._length(scene)
        total = float(at / self.rate) + sum(card.seconds for card in credit_cards(self.timeline))
        if trim and self.look.length_seconds and abs(total - self.look.length_seconds) > 1:
            remedy = "Use fewer or shorter sentences" if total > self.look.length_seconds else "Add sentences"
            tasks.notify(f"The film runs {total:.0f} s, not {self.look.length_seconds:g} s. {remedy}.")

    def _frames(self, seconds: float) -> int:
        return to_frame(seconds, self.rate)

    def _length(self, scene: Scene) -> int:
        return self._frames(scene.card_seconds) + sum(
            end - start for start, end in (span(c, self.rate) for c in clips_of(scene))
        )

    def _place(self, clip: Clip, start: int, end: int) -> None:
        clip.start_seconds, clip.end_seconds = to_seconds(start, self.rate), to_seconds(end, self.rate)

    def _speaks(self, clip: Clip) -> bool:
        """Whether the clip's own words carry its scene, and so must be heard whole."""
        return self.look.audio == "original" and bool(clip.text)

    def _snap(self, clip: Clip, trim: bool) -> None:
        if trim and self._speaks(clip) and clip.speech_end_seconds:
            low, high = self._free(clip, 0, ENDLESS)
            start = max(min(clip.start_seconds, clip.speech_start_seconds), to_seconds(low, self.rate))
            end = min(max(clip.end_seconds, clip.speech_end_seconds), to_seconds(high, self.rate))
            if not is_offline(clip):
                start, end = between_words(media_of(clip), clip.audio_track, start, end)
            clip.start_seconds, clip.end_seconds = start, end
        elif trim and clip.shot_start_seconds < clip.end_seconds and clip.start_seconds < clip.shot_end_seconds:
            # Its words will not be heard, so it need not run across cuts or blank frames with them.
            clip.start_seconds = max(clip.start_seconds, clip.shot_start_seconds)
            clip.end_seconds = min(clip.end_seconds, clip.shot_end_seconds)
        low, high = bounds(clip, self.rate, past_cuts=not trim)
        start, end = span(clip, self.rate)
        end = max(min(end, high), 1)
        start = min(max(start, low), end - 1)
        self._place(clip, start, end)

    def _wanted(self, scene: Scene, line: Line | None, trim: bool) -> int:
        if self._speaks(scene.clip):
            return self._length(scene)
        seconds = LEAD_SECONDS + line.seconds + TAIL_SECONDS if line else 1 + len(scene.text) / READ_CHARACTERS_A_SECOND
        return self._frames(max(seconds, SHORTEST_SCENE_SECONDS if trim or not clips_of(scene) else 0))

    def _to_length(self, wanted: list[int], least: list[int], opening: int) -> list[int]:
        """Shares out what the film lacks or has to spare. No line is hurried, and no speech is cut."""
        if not self.look.length_seconds:
            return wanted
        closing = sum(card.seconds for card in credit_cards(self.timeline))
        slack = self._frames(self.look.length_seconds - closing) - opening - sum(wanted)
        limits = {}
        for at, scene in enumerate(self.timeline.scenes):
            if not (self._speaks(scene.clip) or scene.locked):
                reach = self._reach(scene) if slack > 0 else max(least[at], self._frames(SHORTEST_CLIP_SECONDS))
                limits[at] = max(0, reach - wanted[at] if slack > 0 else wanted[at] - reach)
        lengths = list(wanted)
        for done, at in enumerate(sorted(limits, key=limits.__getitem__)):
            share = min(abs(slack) // (len(limits) - done), limits[at]) * (1 if slack > 0 else -1)
            lengths[at] += share
            slack -= share
        return lengths

    def _reach(self, scene: Scene) -> int:
        if not scene.HasField("clip"):
            return self._frames(4 * SHORTEST_SCENE_SECONDS)
        room = sum(high - low for low, high in map(self._room, [scene.clip, *self._follow_ons(scene)]))
        return min(room, self._frames(LONGEST_STRETCH_SECONDS))

    def _free(self, clip: Clip, low: int, high: int) -> tuple[int, int]:
        """Narrows a range around a clip to what no other clip in the film has taken."""
        start, end = span(clip, self.rate)
        for other in self.used[clip.path] if is_offline(clip) or not media_of(clip).is_photo else []:
            first, last = span(other, self.rate)
            if other is not clip and first + last != start + end:
                low, high = (max(low, last), high) if first + last < start + end else (low, min(high, first))
        return min(low, start), max(high, end)

    def _room(self, clip: Clip, past_cuts: bool = False) -> tuple[int, int]:
        return self._free(clip, *bounds(clip, self.rate, past_cuts))

    def _shorten(self, clip: Clip, frames: int) -> None:
        """Keeps the middle, which is what was matched, and leaves the shot a handle for a cross-fade."""
        start, end = span(clip, self.rate)
        if end - start > frames:
            latest = bounds(clip, self.rate)[1] - self._frames(self.look.crossfade_seconds) - frames
            start = max(start, min(start + (end - start - frames) // 2, latest))
            self._place(clip, start, start + frames)

    def _extend(self, clip: Clip, frames: int, past_cuts: bool = False) -> None:
        (start, end), (low, high) = span(clip, self.rate), self._room(clip, past_cuts)
        later = max(0, min(frames, high - end))
        self._place(clip, start - max(0, min(frames - later, start - low)), end + later)

    def _follow_ons(self, scene: Scene) -> list[Clip]:
        """Alternatives that fit about as well as the scene's own clip, are at hand, and are not in the film."""
        usable = []
        for clip in scene.alternatives:
            taken = any(overlap(clip, used) for used in self.used[clip.path])
            if not taken and clip.score >= min(WEAK_BELOW, scene.clip.score / 2) and not is_offline(clip):
                with suppress(BadInput, Refused):
                    require_unchanged(clip)
                    media_of(clip)
                    usable.append(clip)
        return usable

    def _lengthen(self, scene: Scene, wanted: int, least: int) -> None:
        """From the clip's own shot, then with another clip, then from its source, and at last with a card."""
        if not (clips := clips_of(scene)):
            scene.card_seconds = to_seconds(wanted, self.rate)
            return
        scene.card_seconds = 0
        if self._speaks(scene.clip):
            return
        enough = max(
            least,
            wanted - self._frames(SHORTEST_CLIP_SECONDS / 2 if self.look.length_seconds else SHORTEST_CLIP_SECONDS),
        )
        self._extend(clips[-1], wanted - self._length(scene))
        while self._length(scene) < enough and (options := self._follow_ons(scene)):
            # A follow-on of a few frames would flash by, so the clip before it gives up a little.
            start, end = span(clips[-1], self.rate)
            shortest = self._frames(SHORTEST_CLIP_SECONDS)
            spare = max(0, min(shortest - (wanted - self._length(scene)), end - start - shortest))
            self._place(clips[-1], start, end - spare)
            missing = wanted - self._length(scene)
            scene.extra_clips.append(options[0])
            scene.alternatives.remove(options[0])
            clips.append(clip := scene.extra_clips[-1])
            self.used[clip.path].append(clip)
            self._snap(clip, trim=True)
            self._shorten(clip, missing)
            self._extend(clip, wanted - self._length(scene))
        if self._length(scene) < least:
            self._extend(clips[-1], wanted - self._length(scene), past_cuts=True)
        if self._length(scene) < least:
            missing = max(wanted - self._length(scene), self._frames(SHORTEST_CLIP_SECONDS))
            scene.card_seconds = to_seconds(missing, self.rate)
