"""Covering scenes with pictures: shots of their own, the shot before held over, or as a last resort a card."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest

from plotreel.errors import Refused
from plotreel.timeline.clips import clips_of, overlap, set_alternatives, set_clips
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..soundtrack.timing import Passage
from .choice import NEAR_SCENES, choose
from .fitting import Target
from .footage import Footage
from .lengths import SHORTEST_CLIP_SECONDS
from .slots import Needs, needs_of
from .takes import Placed, Slot, Take, Usage, takes_of
from .weakness import OFF_SUBJECT, flag, is_abstract, reason_against

# A slot, with the take that fills it and then the runners-up.
type Filled = tuple[Slot, list[Take]]

ALTERNATIVES = 5
# A line that is spoken in less time than this can share a shot.
SHORT_LINE_SECONDS = 1.6
LONGEST_HOLD_SECONDS = 9.0
WHOLLY_ABSTRACT = 0.9
# If no shot scores this much for any line, the library has nothing on the film's subject.
OFF_SUBJECT_BELOW = 0.2


class Covering:
    def __init__(self, timeline: Timeline, soundtrack: Sequence[Passage], footage: Footage) -> None:
        self.timeline, self.scenes, self.soundtrack, self.footage = timeline, timeline.scenes, soundtrack, footage

    def cover(self, rankings: Mapping[int, Ranking], retried: Collection[int] = ()) -> dict[int, Target]:
        """`rankings` are by scene. One that is `retried` keeps the stand-in that it has, unless something fits."""
        needs = needs_of(self.timeline, rankings, self.soundtrack, self.footage)
        needs = [need for need in needs if need.at not in retried or not need.main_slot().ranking.weak]
        mains = {need.at: need.main_slot() for need in needs}
        is_off_subject = self._is_off_subject(list(mains.values()))
        held = set() if is_off_subject else self._held(mains, retried)
        usage = Usage(self.timeline)
        filled = {} if is_off_subject else self._fill([need for need in needs if need.at not in held], mains, usage)
        targets = {}
        for need in needs:
            at, scene, shots = need.at, need.scene, filled.get(need.at, [])
            if at in retried and not any(takes[0].fits for _, takes in shots):
                continue
            self._offer(scene, [takes for _, takes in shots] or [takes_of(mains[at].ranking)], usage)
            if at not in retried and self._is_better_held(need, shots):
                held.add(at)
                set_alternatives(scene, [shots[0][1][0].clip, *scene.alternatives])
                shots = []
            set_clips(scene, [takes[0].clip for _, takes in shots])
            scene.card_seconds, scene.hold = 0, not shots and not is_off_subject and self._can_hold(at)
            shared = self.scenes[at - 1] if at in held else None
            parts = [part.ranking for part in need.parts]
            flag(scene, [(slot, takes[0]) for slot, takes in shots], parts, need.whole, shared)
            cuts = [slot.start for slot, _ in shots[1:]]
            least = max(cuts, default=0) + SHORTEST_CLIP_SECONDS
            targets[at] = Target(least if least > need.seconds else 0, cuts)
        return targets

    def _fill(self, needs: Sequence[Needs], mains: Mapping[int, Slot], usage: Usage) -> dict[int, list[Filled]]:
        """Every scene's main shot is chosen first, so that none loses its picture to another's cutaway."""
        has_pictures = any(need.whole.looks for need in needs)
        placed = self.footage.takes_near(self.timeline, list(mains)) if has_pictures else []
        named = {need.at: need.pictures_of_parts() for need in needs}
        for at, main in mains.items():
            if is_abstract(main.ranking):
                main.spared = [
                    clip for near in range(at - NEAR_SCENES, at + NEAR_SCENES) for clip in named.get(near, [])
                ]
        ranked = choose([mains[need.at] for need in needs], usage, placed)
        filled: dict[int, list[Filled]] = {}
        others: list[Slot] = []
        for need, takes in zip(needs, ranked, strict=True):
            if takes:
                main = mains[need.at]
                filled[need.at] = [(main, takes)]
                placed.append(Placed(need.at, takes[0]))
                others += [slot for slot in need.divide(main, takes[0].clip) if slot is not main]
        for slot, takes in zip(others, choose(others, usage, placed), strict=True):
            if takes:
                filled[slot.scene].append((slot, takes))
        return {at: sorted(shots, key=lambda shot: shot[0].start) for at, shots in filled.items()}

    def _is_off_subject(self, slots: Sequence[Slot]) -> bool:
        """A plot takes the nearest pictures whatever they are."""
        found = (clip for slot in slots for clip in slot.ranking.results)
        clips = chain(found, *map(clips_of, self.scenes))
        return not self.timeline.genre and all(clip.score < OFF_SUBJECT_BELOW and clip.matched_by for clip in clips)

    def _is_better_held(self, need: Needs, shots: list[Filled]) -> bool:
        """Than given a shot that is off the subject, if the shot before is good and can run on."""
        if len(shots) != 1 or not need.at or reason_against(shots[0][1][0], shots[0][0].ranking) != OFF_SUBJECT:
            return False
        before = self.scenes[need.at - 1]
        if before.weak or before.hold or before.quote or not clips_of(before) or need.scene.direction:
            return False
        shot = clips_of(before)[-1]
        needed = need.seconds + self.soundtrack[need.at - 1].wanted_seconds / len(clips_of(before))
        return needed <= min(shot.shot_end_seconds - shot.shot_start_seconds or needed, LONGEST_HOLD_SECONDS)

    def _can_hold(self, at: int) -> bool:
        return at > 0 and bool(clips_of(self.scenes[at - 1]) or self.scenes[at - 1].hold)

    def _held(self, slots: Mapping[int, Slot], retried: Collection[int]) -> set[int]:
        """The scenes that share the shot before them, since they are short or show nothing."""
        held: set[int] = set()
        shot: Slot | None = None
        for at, slot in slots.items():
            follows = shot is not None and at - 1 in slots and at not in retried and at - 1 not in retried
            if shot and follows and self._shares(at, slot, shot):
                held.add(at)
                shot.seconds += self.soundtrack[at].wanted_seconds
            else:
                shot = slot
        return held

    def _shares(self, at: int, slot: Slot, shot: Slot) -> bool:
        scene, before = self.scenes[at], self.scenes[at - 1]
        is_new_passage = scene.section != before.section or scene.fade_in or before.fade_out
        too_long = shot.seconds + self.soundtrack[at].wanted_seconds > LONGEST_HOLD_SECONDS
        if scene.beat_seconds or scene.quote or before.quote:
            return False
        if self.soundtrack[at].is_exact and self.soundtrack[at].wanted_seconds < SHORTEST_CLIP_SECONDS:
            return True
        if is_new_passage or too_long or shot.ranking.weak:
            return False
        is_short, follows_short = (self.soundtrack[n].spoken.seconds < SHORT_LINE_SECONDS for n in (at, at - 1))
        if scene.direction:
            return scene.direction == before.direction and bool(scene.text) and (is_short or follows_short)
        return not scene.text or (is_short and slot.ranking.weak and slot.ranking.abstractness > WHOLLY_ABSTRACT)

    def _offer(self, scene: Scene, ranked: list[list[Take]], usage: Usage) -> None:
        spare: list[Clip] = []
        for take in filter(None, chain.from_iterable(zip_longest(*ranked))):
            is_new = usage.is_free(take.clip) and not any(overlap(take.clip, clip) for clip in spare)
            if is_new and len(spare) < ALTERNATIVES:
                spare.append(take.clip)
        set_alternatives(scene, spare + [old for old in scene.alternatives if old.rejected])


def take_best_clips(timeline: Timeline, rankings: Mapping[int, Ranking]) -> None:
    """As the thesis does: each line's best clip, even if it fits poorly or is used twice."""
    for at, ranking in rankings.items():
        if not ranking.results:
            raise Refused("The thesis's search needs footage with captions, and this has none.", "NO_FOOTAGE")
        scene = timeline.scenes[at]
        set_clips(scene, ranking.results[:1])
        set_alternatives(scene, ranking.results[1 : ALTERNATIVES + 1])
        scene.weak, scene.card_seconds = ranking.weak, 0
