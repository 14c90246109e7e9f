"""The convergence loop for a written story: where a line and the shot that the Cut gave it disagree, one gives way.

The line is rewritten towards what is said or shown, if the story survives that. Otherwise a shot that has no part in
the story is turned down. Then the Cut is made again.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from plotreel.rpc.stubs import last
from plotreel.runtime import tasks
from plotreel.text.words import stems_of
from plotreel.timeline.clips import overlap, span_of
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.plotgen_pb2 import Mismatch, ReviseRequest
from plotreel.v1.summarizer_pb2 import Pair
from plotreel.v1.timeline_pb2 import Clip, Iteration, Timeline

from ..cut.footage import Footage
from ..cut.weakness import set_weak
from .guard import Guard
from .loop import Line, letters
from .matching import ITERATIONS, merge_speech

# After this many, a weak line's next shot is no likelier to be right.
MOST_SHOTS_A_LINE = 2
# If more of the lines than this were rewritten, the story would read as captions.
MOST_REWRITTEN = 0.4
# A shot is not weak if it is seen to hold this many of its line's words.
SURELY_SHOWN = 2

# Is given the places of the lines that have changed, and for each line the shots that it may not have.
type CutAgain = Callable[[list[int], Mapping[int, list[Clip]]], None]


class Convergence:
    def __init__(self, timeline: Timeline, places: Collection[int], request: MakeRequest, footage: Footage) -> None:
        """`places` are those of the lines that a model wrote, and that are being cut."""
        self.timeline, self.scenes, self.request, self.footage = timeline, timeline.scenes, request, footage
        self.passes: dict[int, list[Iteration]] = {at: [] for at in sorted(places)}

    def run(self, material: Sequence[str], cut_again: CutAgain) -> None:
        """`material` tells of the footage that the story was written for."""
        turned_down: dict[int, list[Clip]] = {at: [] for at in self.passes}
        for _ in range((self.request.matching.iterations or ITERATIONS) - 1):
            fresh = self._note_shots()
            early = self._turn_down_early(fresh)
            changed, strangers = self._settle_weak([at for at in fresh if at not in early], material)
            if not (changed or early or strangers):
                break
            for at in early:
                turned_down[at].append(self.passes[at][-1].clip)
            for shots in turned_down.values():
                shots += [self.passes[at][-1].clip for at in strangers]
            cut_again(changed, turned_down)
        self._record()

    def _settle_weak(self, places: Sequence[int], material: Sequence[str]) -> tuple[list[int], list[int]]:
        """Gives the places of the lines that were rewritten, and of those whose shots were turned down."""
        weak = [at for at in places if self.scenes[at].weak and len(self.passes[at]) <= MOST_SHOTS_A_LINE]
        spoken = [at for at in weak if self.scenes[at].clip.matched_by == "speech"]
        self._describe([at for at in weak if at not in spoken])
        unshown = [at for at in weak if at not in spoken and self._is_unlike(at, self.scenes[at].text)]
        changed = self._towards_speech(spoken) + self._towards_pictures(unshown)
        return changed, self._turn_down_strangers([at for at in unshown if at not in changed], material)

    def _note_shots(self) -> list[int]:
        """Notes what the Cut chose, and gives the places of the lines that it has newly given a shot."""
        fresh = []
        for at, passes in self.passes.items():
            scene = self.scenes[at]
            if passes and passes[-1].text == scene.text and (overlap(passes[-1].clip, scene.clip) or scene.hold):
                continue
            passes.append(Iteration(text=scene.text, clip=scene.clip if scene.clip.path else None))
            if scene.clip.path and scene.text == scene.script_text:
                fresh.append(at)
        return fresh

    def _describe(self, places: Sequence[int]) -> None:
        if places:
            tasks.report("Looking at the shots that may not fit")
            described = self.footage.describe([span_of(self.scenes[at].clip) for at in places])
            for at, shown in zip(places, described, strict=True):
                self.passes[at][-1].shown = shown

    def _in_common(self, at: int, text: str) -> int:
        """How many of its words that line's shot was seen to hold."""
        return len(stems_of(self.passes[at][-1].shown) & stems_of(text))

    def _is_unlike(self, at: int, text: str) -> bool:
        return bool(self.passes[at][-1].shown) and not self._in_common(at, text)

    def _yet_to_come(self, at: int) -> list[str]:
        """The user's characters, other than the hero, of whom nothing has been said by that line."""
        told = stems_of(" ".join(scene.text for scene in self.scenes[: at + 1]))
        return [character for character in self.request.brief.characters[1:] if told.isdisjoint(stems_of(character))]

    def _turn_down_early(self, places: Sequence[int]) -> list[int]:
        self._describe([at for at in places if self._yet_to_come(at)])
        early = [at for at in places if self._in_common(at, " ".join(self._yet_to_come(at)))]
        for at in early:
            self.passes[at][-1].rejection = "its shot shows someone who is not yet in the story"
        return early

    def _towards_speech(self, places: Sequence[int]) -> list[int]:
        if not places:
            return []
        scenes, peers, changed = [self.scenes[at] for at in places], self.footage.peers, []
        merges = merge_speech([Pair(sentence=s.text, subtitle=s.clip.text) for s in scenes], self.request, peers)
        reviews = Guard(peers, self.request.library).review([Line(s.script_text, s.text) for s in scenes], merges)
        for at, merged, (text, rejection) in zip(places, merges, reviews, strict=True):
            self.passes[at][-1].merged, self.passes[at][-1].rejection = merged, rejection
            if not rejection and letters(text) != letters(self.scenes[at].text):
                self.scenes[at].text = text
                changed.append(at)
        return changed

    def _towards_pictures(self, places: Sequence[int]) -> list[int]:
        """Descriptions name no one, so no name can come in."""
        if not places:
            return []
        mismatches = [Mismatch(sentence=self.scenes[at].text, shown=self.passes[at][-1].shown) for at in places]
        request, changed = ReviseRequest(writer=self.request.brief.writer, mismatches=mismatches), []
        for at, revised in zip(places, last(self.footage.peers.plotgen.Revise(request)).sentences, strict=True):
            latest = self.passes[at][-1]
            latest.merged, latest.rejection = revised, self._objection(at, revised) if revised else ""
            if revised and not latest.rejection:
                self.scenes[at].text = revised
                changed.append(at)
        return changed

    def _objection(self, at: int, revised: str) -> str:
        rewritten = {n: scene for n, scene in enumerate(self.scenes) if scene.text != scene.script_text}
        if len(rewritten) + 1 > MOST_REWRITTEN * len(self.scenes) or {at - 1, at + 1} & rewritten.keys():
            return "enough lines near it have been rewritten"
        added = stems_of(revised) - stems_of(self.scenes[at].text)
        if any(added & stems_of(scene.text) for scene in rewritten.values()):
            return "it repeats another line"
        fits_better = self.footage.fit_of(self.timeline, at, revised) > self.scenes[at].clip.score
        return "" if fits_better else "it fits no better"

    def _turn_down_strangers(self, places: Sequence[int], material: Sequence[str]) -> list[int]:
        story = " ".join([*material, *(scene.text for scene in self.scenes)])
        strangers = [at for at in places if self._is_unlike(at, story)]
        for at in strangers:
            self.passes[at][-1].rejection = "its shot has no part in the story"
        return strangers

    def _record(self) -> None:
        self._note_shots()
        for at, passes in self.passes.items():
            scene = self.scenes[at]
            if self._in_common(at, scene.text) >= SURELY_SHOWN:
                set_weak(scene, "")
                scene.ClearField("wanted")
            if not scene.weak or self._in_common(at, scene.text):
                scene.stop_reason = "agreed"
            else:
                scene.stop_reason = "rejected" if passes[-1].rejection else "kept"
            scene.ClearField("iterations")
            scene.iterations.extend(passes)
