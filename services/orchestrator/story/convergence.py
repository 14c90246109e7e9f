"""The convergence loop for a written story: where a line and the shot that the Cut gave it disagree, one gives way.

The line is rewritten towards what is said or shown, if the story survives that. Otherwise a shot that has no part in
the story is turned down. Then the Cut is made again.
"""

from collections.abc import Callable, Collection, Sequence

from plotreel.rpc.stubs import last
from plotreel.runtime import tasks
from plotreel.text.words import stems_of
from plotreel.timeline.clips import overlap, span_of
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.plotgen_pb2 import Mismatch, ReviseRequest
from plotreel.v1.summarizer_pb2 import Pair
from plotreel.v1.timeline_pb2 import Clip, Iteration, Timeline

from ..cut.footage import Footage
from .guard import Guard
from .loop import Line, letters
from .matching import ITERATIONS, merge_speech

# After this many, a line's next shot is no likelier to be right.
MOST_SHOTS_A_LINE = 2
# If more of the lines than this were rewritten, the story would read as captions.
MOST_REWRITTEN = 0.4
NO_PART = "its shot has no part in the story"


class Convergence:
    def __init__(self, timeline: Timeline, places: Collection[int], request: MakeRequest, footage: Footage) -> None:
        """`places` are those of the lines that a model wrote, and that are being cut."""
        self.timeline, self.scenes, self.request, self.footage = timeline, timeline.scenes, request, footage
        self.passes: dict[int, list[Iteration]] = {at: [] for at in sorted(places)}

    def run(self, material: Sequence[str], cut_again: Callable[[list[int], list[Clip]], None]) -> None:
        """`material` tells of the footage that the story was written for.

        `cut_again` is given the places of the lines that have changed, and the shots that are not to be used.
        """
        turned_down: list[Clip] = []
        for _ in range((self.request.matching.iterations or ITERATIONS) - 1):
            doubtful = self._look()
            spoken = [at for at in doubtful if self.scenes[at].clip.matched_by == "speech"]
            unshown = self._not_shown([at for at in doubtful if at not in spoken])
            changed = self._towards_speech(spoken) + self._towards_pictures(unshown)
            strangers = self._strangers([at for at in unshown if at not in changed], material)
            if not (changed or strangers):
                break
            turned_down += strangers
            cut_again(changed, turned_down)
        self._record()

    def _look(self) -> list[int]:
        """Notes what the Cut chose, and gives the places of the lines that it has newly given a weak shot."""
        doubtful = []
        for at, passes in self.passes.items():
            scene = self.scenes[at]
            if passes and passes[-1].text == scene.text and (overlap(passes[-1].clip, scene.clip) or scene.hold):
                continue
            passes.append(Iteration(text=scene.text, clip=scene.clip if scene.clip.path else None))
            if scene.weak and scene.clip.path and scene.text == scene.script_text and len(passes) <= MOST_SHOTS_A_LINE:
                doubtful.append(at)
        return doubtful

    def _not_shown(self, places: Sequence[int]) -> list[int]:
        """Those whose shot is seen to hold nothing that the line speaks of."""
        if not places:
            return []
        tasks.report("Looking at the shots that may not fit")
        described = self.footage.describe([span_of(self.scenes[at].clip) for at in places])
        for at, shown in zip(places, described, strict=True):
            self.passes[at][-1].shown = shown
        return [at for at in places if self.passes[at][-1].shown and not self._shows(at, self.scenes[at].text)]

    def _shows(self, at: int, text: str) -> bool:
        return not stems_of(self.passes[at][-1].shown).isdisjoint(stems_of(text))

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
        return (
            "it fits no better" if self.footage.fit_of(self.timeline, at, revised) <= self.scenes[at].clip.score else ""
        )

    def _strangers(self, places: Sequence[int], material: Sequence[str]) -> list[Clip]:
        story = " ".join([*material, *(scene.text for scene in self.scenes)])
        strangers = [self.passes[at][-1] for at in places if not self._shows(at, story)]
        for latest in strangers:
            latest.rejection = NO_PART
        return [latest.clip for latest in strangers]

    def _record(self) -> None:
        self._look()
        for at, passes in self.passes.items():
            scene = self.scenes[at]
            if not scene.weak or self._shows(at, scene.text):
                scene.stop_reason = "agreed"
            else:
                scene.stop_reason = "rejected" if passes[-1].rejection else "kept"
            scene.ClearField("iterations")
            scene.iterations.extend(passes)
