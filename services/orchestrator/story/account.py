"""Having a factual narration written from what the library holds, and keeping only what that supports."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plotreel.errors import Refused, within
from plotreel.rpc.stubs import Stubs, last
from plotreel.runtime import tasks
from plotreel.text.words import share_held
from plotreel.timeline.timing import LEAD_SECONDS
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.plotgen_pb2 import Plot, Support, WriteAccountRequest
from plotreel.v1.retrieval_pb2 import CheckClaimsRequest, CompareRequest, ResearchRequest

from ..cut.footage import Footage
from ..soundtrack.timing import TAIL_SECONDS, estimated
from .quoting import quotes_in
from .support import all_told, sources_of
from .writing import SECONDS_OF_TITLES

USUAL_SECONDS, SHORTEST_SECONDS, LONGEST_SECONDS = 60, 15, 900
# Less than a line takes, since some pieces give none.
SECONDS_A_PIECE, FEWEST_PIECES = 5.5, 4
# The share of a line's words that its sources must hold. An opening or a close sums up, in words of its own.
LEAST_HELD, LEAST_HELD_OF_A_SUMMARY = 0.4, 0.25
# A line says nothing new if an earlier one holds this share of its words.
REPEATS = 0.8
# A line must be this likely to follow from its sources. One that sums up need only be unlikely to go against them.
FOLLOWS, CONTRADICTS = 0.5, 0.1


class Supported(NamedTuple):
    text: str
    sources: list[Evidence]
    is_quote: bool = False


def write_account(request: MakeRequest, peers: Stubs) -> Plot:
    subject, seconds = " ".join(request.about.subject.split()), request.settings.length_seconds
    within("A factual film's length in seconds", seconds, SHORTEST_SECONDS, LONGEST_SECONDS)
    has_titles = request.settings.titles or not request.settings.HasField("titles")
    spoken = seconds - SECONDS_OF_TITLES * has_titles
    wanted = max(FEWEST_PIECES, round(spoken / SECONDS_A_PIECE))
    footage = Footage.for_request(peers, request)
    evidence = _research(subject, wanted, footage)
    quotes = quotes_in(evidence, footage)
    told = [piece for at, piece in enumerate(evidence) if at not in quotes]
    asked = WriteAccountRequest(subject=subject, evidence=told, writer=request.about.writer)
    draft = last(peers.plotgen.WriteAccount(asked)).plot
    narrated = _supported(draft.sentences, evidence, request.library, peers)
    lines = _within(spoken, _with_quotes(narrated, quotes, evidence))
    if not lines:
        raise Refused(
            "The writer said nothing that the library supports. Try other words, or another --writer.", "NO_PLOT"
        )
    supports = [Support(sources=line.sources) for line in lines]
    places = [at for at, line in enumerate(lines) if line.is_quote]
    return Plot(title=draft.title, sentences=[line.text for line in lines], supports=supports, quotes=places)


def _research(subject: str, limit: int, footage: Footage) -> Sequence[Evidence]:
    tasks.report("Reading what the library has on the subject")
    scope = footage.scope
    asked = ResearchRequest(
        library=scope.library, folder_uri=scope.folder_uri, online_only=scope.online_only, subject=subject, limit=limit
    )
    evidence = footage.peers.retrieval.Research(asked).evidence
    if not evidence:
        raise Refused(
            f'The library {scope.library} has nothing on "{subject}" in its speech, titles or descriptions. '
            "Try other words, or describe the footage with `plotreel index --metadata`.",
            "NOTHING_ON_SUBJECT",
        )
    return list(evidence)


def _supported(sentences: Sequence[str], evidence: Sequence[Evidence], library: str, peers: Stubs) -> list[Supported]:
    # Against nothing, and with no capitals, only words that are rare or are given names count as new names.
    lowered = CompareRequest(firsts=["-"] * len(sentences), seconds=map(str.lower, sentences), library=library)
    lines: list[Supported] = []
    for at, (text, found) in enumerate(zip(sentences, peers.retrieval.Compare(lowered).comparisons, strict=True)):
        sums_up = at in (0, len(sentences) - 1)
        sources = sources_of(text, evidence, found.new_names, LEAST_HELD_OF_A_SUMMARY if sums_up else LEAST_HELD)
        is_new = all(share_held(text, earlier.text) < REPEATS for earlier in lines)
        if sources and is_new and _means_the_same(text, sources, sums_up, peers):
            lines.append(Supported(text, sources))
    return lines


def _means_the_same(text: str, sources: Sequence[Evidence], sums_up: bool, peers: Stubs) -> bool:
    """A line can use its source's words and get them wrong."""
    told = [all_told(source).lower() if source.text.isupper() else all_told(source) for source in sources]
    readings = list(dict.fromkeys([*told, " ".join(told)]))
    verdicts = peers.retrieval.CheckClaims(CheckClaimsRequest(claims=[text] * len(readings), sources=readings)).verdicts
    best = max(verdicts, key=lambda verdict: verdict.follows)
    return best.follows >= FOLLOWS or (sums_up and best.contradicts < CONTRADICTS)


def _with_quotes(lines: list[Supported], quotes: Mapping[int, str], evidence: Sequence[Evidence]) -> list[Supported]:
    """Each goes where its evidence stands, after the opening and before the close."""
    for place, text in quotes.items():
        later = (at for at, line in enumerate(lines[1:-1], 1) if evidence.index(line.sources[0]) > place)
        at = next(later, max(1, len(lines) - 1))
        lines = [*lines[:at], Supported(text, [evidence[place]], is_quote=True), *lines[at:]]
    return lines


def _within(seconds: float, lines: list[Supported]) -> list[Supported]:
    """The opening and the close stay. Of the rest, those go first that say least that is new, and quotes last."""

    def worth(at: int) -> float:
        others = " ".join(line.text for line in [*lines[:at], *lines[at + 1 :]])
        novelty = 1 - share_held(lines[at].text, others)
        return novelty + 1 if lines[at].is_quote else novelty

    while (
        len(lines) > 2 and sum(estimated(line.text).seconds + LEAD_SECONDS + TAIL_SECONDS for line in lines) > seconds
    ):
        del lines[min(range(1, len(lines) - 1), key=worth)]
    return lines
