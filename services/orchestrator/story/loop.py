"""The thesis's convergence loop (2.1.3), run for all sentences at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from plotreel.runtime import tasks
from plotreel.v1.retrieval_pb2 import Query, Ranking
from plotreel.v1.summarizer_pb2 import Pair
from plotreel.v1.timeline_pb2 import Iteration

CONTEXT_SENTENCES = 30


@dataclass
class Line:
    """One sentence on its way through the loop."""

    script_text: str
    text: str
    # What stands around it in the film.
    setting: Query = field(default_factory=Query)
    may_change: bool = True
    ranking: Ranking = field(default_factory=Ranking)
    iterations: list[Iteration] = field(default_factory=list)
    stop_reason: str = ""


@dataclass
class Loop:
    search: Callable[[list[Query]], Sequence[Ranking]]
    merge: Callable[[list[Pair]], Sequence[str]]
    # Given each line and its merge, gives the sentence to go on with, and the reason if it is turned down.
    review: Callable[[list[Line], Sequence[str]], list[tuple[str, str]]]
    max_iterations: int = 8

    def run(self, lines: Sequence[Line]) -> None:
        for number in range(1, self.max_iterations + 1):
            active = [line for line in lines if not line.stop_reason]
            if not active:
                break
            tasks.report("Matching sentences to footage", len(lines) - len(active), len(lines))
            queries = [Query(text=line.text, context=line.setting.context, story=line.setting.story) for line in active]
            for line, ranking in zip(active, self.search(queries), strict=True):
                line.ranking = ranking
                clip = next(iter(ranking.results), None)
                line.iterations.append(Iteration(text=line.text, clip=clip, departures=ranking.departures))
                if not line.may_change:
                    line.stop_reason = "kept"
                elif clip is None or not clip.text or clip.matched_by == "picture":
                    # What is said over a matching picture has nothing to do with the sentence.
                    line.stop_reason = "no speech"
                elif number == self.max_iterations:
                    line.stop_reason = "limit"
            merging = [line for line in active if not line.stop_reason]
            if merging:
                self._rewrite(merging)

    def _rewrite(self, lines: list[Line]) -> None:
        merges = self.merge([Pair(sentence=line.text, subtitle=line.ranking.results[0].text) for line in lines])
        for line, merged, (text, rejection) in zip(lines, merges, self.review(lines, merges), strict=True):
            line.iterations[-1].merged, line.iterations[-1].rejection = merged, rejection
            earlier = [letters(iteration.text) for iteration in line.iterations]
            if rejection:
                line.stop_reason = "rejected"
            elif letters(text) in earlier:
                line.stop_reason = "fixed point" if letters(text) == earlier[-1] else "cycle"
            else:
                line.text = text


def in_context(text: str, earlier: Sequence[str]) -> Query:
    return Query(text=text, context=earlier[-CONTEXT_SENTENCES:])


def letters(text: str) -> str:
    """What two sentences must share to count as the same: BART shuffles case, spaces and stops."""
    return "".join(filter(str.isalnum, text.casefold()))
