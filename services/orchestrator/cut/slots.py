"""Dividing a scene into slots: one for its main shot, and more for directions or clauses that need their own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plotreel.timeline.clips import overlap
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..script.clauses import Clause, clauses_of, shots_of
from ..soundtrack.timing import Passage, time_of
from .footage import Footage, query_in
from .lengths import SHORTEST_CLIP_SECONDS, SHORTEST_SCENE_SECONDS
from .takes import CLAUSE_FITS, Slot, without_source
from .voices import speaker_ranking

# A shot comes this much before its words, and at most this much after them.
EARLY_SECONDS, LATE_SECONDS = 0.1, 0.6
# A longer line gets more shots, if they fit.
LONGEST_SHOT_SECONDS = 7.5
# A long sound bite shows its speaker for this long.
SPEAKER_SECONDS = 3.5
MOST_PARTS = 6
# A shot does for a clause if it scores this share of that clause's best.
AS_WELL = 0.9


@dataclass
class Needs:
    """What one scene needs to show."""

    at: int
    scene: Scene
    passage: Passage
    # What was found for its line, and for each of its directions, or else of its clauses.
    whole: Ranking
    parts: list[Slot]
    # Whether a long line may have more shots.
    cutaways: bool

    @property
    def seconds(self) -> float:
        return max(self.passage.wanted_seconds, SHORTEST_SCENE_SECONDS)

    def main_slot(self) -> Slot:
        """A direction that the library cannot meet gives way to the line, if that has a picture."""
        if speaker := speaker_ranking(self.scene, self.passage):
            return Slot(speaker, self.at, seconds=self.seconds)
        directed = [part.ranking for part in self.parts if self.scene.direction]
        ranking = next((r for r in (*directed, self.whole) if not r.weak), [*directed, self.whole][0])
        return Slot(ranking, self.at, seconds=self.seconds)

    def pictures_of_parts(self) -> list[Clip]:
        return list(filter(None, (_best_picture(part.ranking) for part in self.parts)))

    def divide(self, main: Slot, shot: Clip) -> list[Slot]:
        """All its slots in order, once its main shot is known."""
        if speaker_ranking(self.scene, self.passage):
            return [main, *self._b_roll()]
        if self.scene.direction:
            later = [part for part in self.parts if not part.ranking.weak][1:]
        else:
            later = self._other_clauses(main, shot)
        if self.cutaways and not later and self.passage.spoken.words:
            later = [
                Slot(main.ranking, self.at, start, optional=True) for start in self._even_cuts(LONGEST_SHOT_SECONDS)
            ]
        return self._spaced(sorted([main, *later], key=lambda slot: slot.start), main)

    def _even_cuts(self, longest: float) -> list[float]:
        """That leave no shot much longer than that. Each is at a clause, if one is near."""
        count, cuts = math.ceil(self.seconds / longest), []
        clauses = [clause.share for clause in clauses_of(self.scene.text)]
        for even in (number / count for number in range(1, count)):
            near = [share for share in clauses if abs(share - even) < 0.4 / count]
            cuts.append(time_of(self.passage, min(near, key=lambda share: abs(share - even), default=even)))
        return cuts

    def _b_roll(self) -> list[Slot]:
        """Over a sound bite, once its speaker has been seen: what the script asks for, or else what is said."""
        if self.seconds < SPEAKER_SECONDS + (SHORTEST_SCENE_SECONDS if self.scene.direction else SPEAKER_SECONDS):
            return []
        shown = [part for part in self.parts if _best_picture(part.ranking)]
        slots, start = [], SPEAKER_SECONDS
        for part in shown or [Slot(self.whole, self.at)]:
            start = max(start, part.start - EARLY_SECONDS)
            if start <= self.seconds - SHORTEST_SCENE_SECONDS:
                # Another moment of the speaker would be out of sync.
                ranking = without_source(part.ranking, self.scene.sound.path)
                slots.append(Slot(ranking, self.at, start, self.seconds - start, optional=True))
            start += SHORTEST_SCENE_SECONDS
        return slots

    def _other_clauses(self, main: Slot, shot: Clip) -> list[Slot]:
        """Those that name something else that the library shows. The main shot arrives with its own clause."""
        shown = [(part, best) for part in self.parts if (best := _best_picture(part.ranking))]
        if len(shown) < 2:
            return []
        shares = [min(AS_WELL, _score_in(part.ranking, shot) / best.score) for part, best in shown]
        own, _ = shown[shares.index(max(shares))]
        main.start = own.start
        others: list[Slot] = []
        in_use = [shot]
        for part, best in shown:
            if part is not own and all(_score_in(part.ranking, clip) < AS_WELL * best.score for clip in in_use):
                others.append(part)
                in_use.append(best)
        return others

    def _spaced(self, slots: list[Slot], main: Slot) -> list[Slot]:
        """With no flash frames: a shot that would come too soon after another waits a little, or is left out."""
        slots[0].start = 0
        kept = slots[:1]
        for slot in slots[1:]:
            start = max(slot.start - EARLY_SECONDS, kept[-1].start + SHORTEST_CLIP_SECONDS)
            if slot is main or not slot.optional or start <= slot.start + LATE_SECONDS:
                slot.start = start
                kept.append(slot)
        ends = [*(slot.start for slot in kept[1:]), max(self.seconds, kept[-1].start + SHORTEST_CLIP_SECONDS)]
        for slot, end in zip(kept, ends, strict=True):
            slot.seconds = end - slot.start
        return kept


def needs_of(
    timeline: Timeline, rankings: Mapping[int, Ranking], soundtrack: Sequence[Passage], footage: Footage
) -> list[Needs]:
    """`rankings` are for whole lines, by scene."""
    # A written story stays with its cast. A cutaway to whatever a clause names would lose them.
    cutaways = not footage.scope.favoured_shots
    parts = {at: _parts_of(timeline.scenes[at], ranking, soundtrack[at], cutaways) for at, ranking in rankings.items()}
    queries = [query_in(timeline, at, part.text) for at in parts for part in parts[at]]
    found = iter(footage.search(queries) if queries else [])
    needs = []
    for at, whole in rankings.items():
        scene, passage = timeline.scenes[at], soundtrack[at]
        slots = [
            Slot(next(found), at, time_of(passage, part.share), optional=not scene.direction) for part in parts[at]
        ]
        needs.append(Needs(at, scene, passage, whole, slots, cutaways))
    return needs


def _parts_of(scene: Scene, whole: Ranking, passage: Passage, cutaways: bool) -> list[Clause]:
    clauses = clauses_of(scene.text)
    if scene.direction:
        shots = shots_of(scene.direction)[:MOST_PARTS]
        if len(clauses) == len(shots):
            return [clause._replace(text=shot) for clause, shot in zip(clauses, shots, strict=True)]
        return [Clause(shot, number / len(shots)) for number, shot in enumerate(shots)]
    has_pictures = any(look.vector for look in whole.looks)
    return clauses[:MOST_PARTS] if cutaways and len(clauses) > 1 and has_pictures and passage.spoken.words else []


def _best_picture(ranking: Ranking) -> Clip | None:
    pictures = (clip for clip in ranking.results if clip.matched_by == "picture" and clip.score >= CLAUSE_FITS)
    return next(pictures, None) if ranking.abstractness < 0.5 else None


def _score_in(ranking: Ranking, shot: Clip) -> float:
    return max((clip.score for clip in ranking.results if overlap(clip, shot)), default=0)
