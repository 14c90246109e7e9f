"""Making a timeline exact: every clip on the film's frames, and every scene long enough for its sound."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from plotreel.media.frames import parse_rate, to_frame, to_seconds
from plotreel.runtime import tasks
from plotreel.timeline.clips import clips_of, set_alternatives, set_clips, shows_speaker
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.timeline.timing import clip_length, frames_of, scene_length
from plotreel.timeline.titles import credit_cards, title_card
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..soundtrack.timing import Passage
from .lengths import SHORTEST_CLIP_SECONDS, SHORTEST_SCENE_SECONDS, Length, share_out
from .rhythm import Rhythm
from .takes import Usage, spare_shots
from .trimming import Trimmer
from .weakness import TOO_SHORT, set_weak

# No scene is drawn out further than this to reach a film's length.
LONGEST_STRETCH_SECONDS = 15


class Target(NamedTuple):
    """What a scene is to be fitted to. Any other scene is changed only if it is too short."""

    # With none, it lasts as long as its line needs.
    seconds: float = 0
    # When each of its clips after the first should start. By default they keep their shares.
    cuts: Sequence[float] = ()


class Fitter:
    """Works in frames of the film, on the timeline that it is given."""

    def __init__(self, timeline: Timeline, usage: Usage, targets: Mapping[int, Target], beats: Sequence[float]) -> None:
        self.timeline, self.look, self.usage, self.targets = timeline, timeline.settings, usage, targets
        self.rate = parse_rate(self.look.fps)
        self.trimmer = Trimmer(self.rate, usage, self.look.crossfade_seconds)
        self.rhythm = Rhythm(self.trimmer, beats)
        self.shortest_clip = self._frames(SHORTEST_CLIP_SECONDS)

    def fit(self, soundtrack: Sequence[Passage]) -> None:
        scenes = self.timeline.scenes
        for at, scene in enumerate(scenes):
            for clip in clips_of(scene):
                self._snap(scene, clip, fitted=at in self.targets)
        lengths = [self._length_for(at, passage) for at, passage in enumerate(soundtrack)]
        self._keep_time(soundtrack, lengths)
        is_elastic = any(not (aim.seconds or soundtrack[at].is_exact) for at, aim in self.targets.items())
        aims_at_length = bool(self.look.length_seconds) and is_elastic
        if aims_at_length:
            self._aim_at_film_length(lengths, soundtrack)
        ends = {at: self._clip_ends(at, lengths[at].wanted) for at in self.targets}
        # All are shortened first, since that leaves others room to grow.
        for at in self.targets:
            self._shorten(scenes[at], ends[at])
        frame = sum(self._frames(card.seconds) for card in title_card(self.timeline))
        for at, scene in enumerate(scenes):
            tasks.check()
            is_short = self._length(scene) < lengths[at].least
            self._fill(at, lengths, ends.get(at))
            if at in self.targets or is_short or shows_speaker(scene):
                self._fit_to_sound(at, soundtrack[at], lengths[at], frame)
            self._leave_room_for_holds(at, lengths)
            scene.sound_offset_seconds = self._sound_offset(scene, soundtrack[at])
            scene.card_seconds = to_seconds(self._frames(scene.card_seconds), self.rate)
            scene.film_seconds = to_seconds(frame, self.rate)
            frame += self._length(scene)
        if aims_at_length:
            self._report_length(float(frame / self.rate) + self._credit_seconds())

    def _frames(self, seconds: float) -> int:
        return to_frame(seconds, self.rate)

    def _length(self, scene: Scene) -> int:
        return scene_length(scene, self.rate)

    def _credit_seconds(self) -> float:
        return sum(card.seconds for card in credit_cards(self.timeline))

    def _speaks(self, scene: Scene) -> bool:
        """Whether its clip's own words carry it, and so must be heard whole."""
        return self.look.audio == "original" and bool(scene.clip.text) and not scene.HasField("sound")

    def _snap(self, scene: Scene, clip: Clip, fitted: bool) -> None:
        if clip.trimmed or not fitted:
            self.trimmer.snap(clip, past_cuts=True)
        elif self._speaks(scene) and clip.speech_end_seconds:
            self.trimmer.take_whole_speech(clip)
        else:
            self.trimmer.keep_to_shot(clip)

    def _keep_time(self, soundtrack: Sequence[Passage], lengths: list[Length]) -> None:
        """Exact lengths are differences of rounded starts, so that rounding never adds up."""
        elapsed = 0.0
        for at, passage in enumerate(soundtrack):
            if not passage.is_exact:
                elapsed = 0
                continue
            frames = max(1, self._frames(elapsed + passage.wanted_seconds) - self._frames(elapsed))
            elapsed += passage.wanted_seconds
            # A scene that has only moved may now round the other way.
            lengths[at] = Length(frames if at in self.targets else frames - 1, frames)

    def _fit_to_sound(self, at: int, passage: Passage, length: Length, start: int) -> None:
        scenes, target = self.timeline.scenes, self.targets.get(at)
        scene = scenes[at]
        if passage.is_exact:
            self._cut_off(scene, length.wanted)
        if shows_speaker(scene) and not scene.clip.trimmed:
            self.trimmer.slip_to(scene.clip, self._frames(scene.sound.start_seconds - passage.lead_seconds))
        if target is None or self._speaks(scene):
            return
        self.rhythm.move_cuts_within(scene, passage, start)
        is_held_on = any(other.hold for other in scenes[at + 1 : at + 2])
        if not (passage.is_exact or target.seconds or is_held_on):
            self.rhythm.end_on_beat(scene, start, max(length.least, length.wanted - self.shortest_clip // 3))

    def _cut_off(self, scene: Scene, frames: int) -> None:
        """Takes back what a last shot or card was given so that it would not flash by."""
        excess = max(0, self._length(scene) - frames)
        off_card = min(excess, self._frames(scene.card_seconds))
        scene.card_seconds -= to_seconds(off_card, self.rate)
        excess -= off_card
        for clip in sorted(clips_of(scene), key=lambda clip: -clip_length(clip, self.rate)):
            start, end = frames_of(clip, self.rate)
            off_clip = 0 if clip.trimmed else min(excess, end - start - 1)
            self.trimmer.place(clip, start, end - off_clip)
            excess -= off_clip

    def _sound_offset(self, scene: Scene, passage: Passage) -> float:
        if shows_speaker(scene):
            return round(scene.sound.start_seconds - scene.clip.start_seconds, 6)
        return passage.lead_seconds if scene.HasField("sound") else 0

    def _length_for(self, at: int, passage: Passage) -> Length:
        scene, target = self.timeline.scenes[at], self.targets.get(at)
        least = self._frames(passage.least_seconds)
        if self._speaks(scene) and not scene.hold:
            return Length(least, self._length(scene))
        if target and target.seconds:
            return Length(least, max(self._frames(target.seconds), least))
        shares_shot = any(other.hold for other in self.timeline.scenes[at : at + 2]) and passage.spoken.seconds
        if (target or not clips_of(scene)) and not (shares_shot or shows_speaker(scene)):
            return Length(least, self._frames(max(passage.wanted_seconds, SHORTEST_SCENE_SECONDS)))
        return Length(least, self._frames(passage.wanted_seconds))

    def _aim_at_film_length(self, lengths: list[Length], soundtrack: Sequence[Passage]) -> None:
        scenes = self.timeline.scenes
        elastic = {
            at: lengths[at]
            for at, target in self.targets.items()
            if not (target.seconds or self._speaks(scenes[at]) or scenes[at].quote or soundtrack[at].is_exact)
        }
        planned = sum(self._frames(card.seconds) for card in title_card(self.timeline))
        for at, scene in enumerate(scenes):
            planned += lengths[at].wanted if at in self.targets else max(self._length(scene), lengths[at].least)
        slack = self._frames(self.look.length_seconds - self._credit_seconds()) - planned
        share_out(slack, elastic, lambda at: self._reach(scenes[at]), self.shortest_clip)

    def _reach(self, scene: Scene) -> int:
        """The longest that it can be made."""
        if not clips_of(scene):
            return self._frames(4 * SHORTEST_SCENE_SECONDS)
        rooms = [self.trimmer.room(clip) for clip in (*clips_of(scene), *self._fitting_spares(scene))]
        return min(sum(high - low for low, high in rooms), self._frames(LONGEST_STRETCH_SECONDS))

    def _report_length(self, seconds: float) -> None:
        asked = self.look.length_seconds
        if abs(seconds - asked) > 1:
            remedy = "Use fewer or shorter sentences" if seconds > asked else "Add sentences"
            if any(scene.sources for scene in self.timeline.scenes):
                remedy = "Delete a scene to shorten it" if seconds > asked else "Its sources support no more"
            tasks.notify(f"The film runs {seconds:.0f} s, not {asked:g} s. {remedy}.")

    def _clip_ends(self, at: int, wanted: int) -> list[int]:
        """Where in the scene each clip should end. Those that there is no time for become alternatives."""
        scene, cuts = self.timeline.scenes[at], self.targets[at].cuts
        if cuts:
            return [*(min(self._frames(cut), wanted - 1) for cut in cuts), wanted]
        while len(scene.extra_clips) > max(0, wanted // self.shortest_clip - 1) and not scene.extra_clips[-1].trimmed:
            set_alternatives(scene, [scene.extra_clips.pop(), *scene.alternatives])
        ends = list(accumulate(clip_length(clip, self.rate) for clip in clips_of(scene)))
        return [end * wanted // ends[-1] for end in ends]

    def _shorten(self, scene: Scene, ends: list[int]) -> None:
        reached = 0
        for clip, end in zip(clips_of(scene), ends, strict=True):
            if not clip.trimmed:
                self.trimmer.shorten(clip, max(end - reached, min(self.shortest_clip, ends[-1])))
            reached += clip_length(clip, self.rate)

    def _fill(self, at: int, lengths: list[Length], ends: list[int] | None) -> None:
        scenes, length = self.timeline.scenes, lengths[at]
        scene = scenes[at]
        if scene.hold:
            self._hold(scene, scenes[at - 1] if at else Scene(), length.wanted)
        if ends is not None or self._length(scene) < max(length.least, 1):
            self._lengthen(scene, length, ends or [])

    def _leave_room_for_holds(self, at: int, lengths: list[Length]) -> None:
        scenes, held = self.timeline.scenes, 0
        scene = scenes[at]
        for later in range(at + 1, len(scenes)):
            if not scenes[later].hold or clips_of(scenes[later]):
                break
            held += lengths[later].wanted
        if held and clips_of(scene) and not (scene.hold or scene.locked or scene.quote or clips_of(scene)[-1].trimmed):
            self.trimmer.leave_room_after(clips_of(scene)[-1], held)

    def _hold(self, scene: Scene, before: Scene, wanted: int) -> None:
        """Lets the shot before run on. If that has been changed for another, the scene keeps what it shows."""
        shown = clips_of(before)[-1:] if not before.card_seconds else []
        if not shown or (clips_of(scene) and scene.clip.path != shown[0].path):
            scene.hold = False
            return
        start = frames_of(shown[0], self.rate)[1]
        if clips_of(scene) and frames_of(scene.clip, self.rate)[0] == start:
            return
        frames = clip_length(scene.clip, self.rate) if clips_of(scene) else wanted
        others = clips_of(scene)[1:]
        if clips_of(scene):
            # Its old span makes way.
            self.trimmer.place(scene.clip, *frames_of(shown[0], self.rate))
        frames = min(frames, self.trimmer.room(shown[0])[1] - start)
        if frames < 1:
            # The shot has ended, so the scene goes back to a shot of its own.
            set_clips(scene, others or spare_shots(scene, self.usage, floor=0)[:1])
            scene.hold, scene.weak = False, not clips_of(scene) or scene.clip.score < WEAK_BELOW
        else:
            scene.clip.CopyFrom(shown[0])
            scene.clip.trimmed, scene.card_seconds = False, 0
            self.trimmer.place(scene.clip, start, start + frames)
        for clip in clips_of(scene):
            self.trimmer.snap(clip, past_cuts=True)
            self.usage.add(clip)

    def _fitting_spares(self, scene: Scene) -> list[Clip]:
        """Alternatives that fit about as well as the scene's own clip."""
        if self.timeline.origin.shots and not self.look.length_seconds:
            # A written story had better run on in the same source than leave its cast for a closer match of words.
            return []
        return spare_shots(scene, self.usage, floor=min(WEAK_BELOW, scene.clip.score / 2))

    def _lengthen(self, scene: Scene, length: Length, ends: list[int]) -> None:
        """From its own shots, then with another that fits, more of its source, one that does not fit, or a card."""
        if not clips_of(scene):
            scene.card_seconds = to_seconds(length.wanted, self.rate)
            return
        scene.card_seconds = 0
        if self._speaks(scene):
            return
        self._extend_clips(scene, ends or [0] * len(scene.extra_clips) + [length.wanted])
        tolerance = self.shortest_clip // 2 if self.look.length_seconds else self.shortest_clip
        while self._length(scene) < max(length.least, length.wanted - tolerance) and self._fitting_spares(scene):
            self._follow_on(scene, self._fitting_spares(scene)[0], length.wanted)
        if self._length(scene) < length.least and not clips_of(scene)[-1].trimmed:
            self._extend_last(scene, length.wanted, past_cuts=True)
        while self._length(scene) < length.least and spare_shots(scene, self.usage, floor=0):
            self._follow_on(scene, spare_shots(scene, self.usage, floor=0)[0], length.wanted)
            set_weak(scene, scene.weak_reason or TOO_SHORT)
        if self._length(scene) < length.least:
            self._extend_last(scene, length.wanted, past_cuts=True)
        if self._length(scene) < length.least:
            missing = max(length.wanted - self._length(scene), self.shortest_clip)
            scene.card_seconds = to_seconds(missing, self.rate)
            set_weak(scene, TOO_SHORT)

    def _extend_clips(self, scene: Scene, ends: list[int]) -> None:
        reached = 0
        for number, (clip, end) in enumerate(zip(clips_of(scene), ends, strict=False)):
            if not clip.trimmed:
                runs_on = scene.hold and number == 0
                self.trimmer.extend(clip, end - reached - clip_length(clip, self.rate), backwards=not runs_on)
            reached += clip_length(clip, self.rate)

    def _extend_last(self, scene: Scene, wanted: int, past_cuts: bool) -> None:
        runs_on = scene.hold and not scene.extra_clips
        self.trimmer.extend(clips_of(scene)[-1], wanted - self._length(scene), past_cuts, backwards=not runs_on)

    def _follow_on(self, scene: Scene, spare: Clip, wanted: int) -> None:
        last = clips_of(scene)[-1]
        if not last.trimmed:
            # A follow-on of a few frames would flash by, so the clip before it gives up a little.
            start, end = frames_of(last, self.rate)
            lacking = self.shortest_clip - (wanted - self._length(scene))
            self.trimmer.place(last, start, end - max(0, min(lacking, end - start - self.shortest_clip)))
        frames = max(wanted - self._length(scene), self.shortest_clip)
        scene.extra_clips.append(spare)
        scene.alternatives.remove(spare)
        clip = scene.extra_clips[-1]
        clip.trimmed = False
        self.usage.add(clip)
        self.trimmer.keep_to_shot(clip)
        self.trimmer.shorten(clip, frames)
        self.trimmer.extend(clip, frames - clip_length(clip, self.rate))
