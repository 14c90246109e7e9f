"""Saying which scenes the user should look at, why, and what to go and shoot."""

from collections.abc import Sequence

from plotreel.timeline.clips import clips_of
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Scene

from .takes import CLAUSE_FITS, Slot, Take

# Higher than for one line, since the best of a story's many lines is taken.
SURELY_ON_SUBJECT = 0.65
SURELY_CONCRETE = 0.1

NOTHING_FITS = "nothing in the footage shows this"
TAKEN = "the shots that show this are used elsewhere"
NOT_AS_DIRECTED = "nothing in the footage meets its direction"
OFF_SUBJECT = "the line shows nothing, and the shot is off the subject"
TOO_SHORT = "its shot runs out before its line does"
NOT_SAID = "nobody in the library says this"
BANNED_BITE = "its sound bite is banned"
DOUBTFUL = "its shot may not show this"


def is_abstract(ranking: Ranking) -> bool:
    """It names nothing to show, and nothing shows it."""
    return ranking.weak and ranking.abstractness > 0.5


def reason_against(take: Take, ranking: Ranking) -> str:
    """Empty for a shot that shows its words, and for one on the film's subject under words that show nothing."""
    if take.fits:
        return ""
    if ranking.abstractness > 0.5:
        return "" if take.look.on_subject >= SURELY_ON_SUBJECT else OFF_SUBJECT
    return NOTHING_FITS if ranking.weak else TAKEN


def flag(
    scene: Scene, filled: Sequence[tuple[Slot, Take]], parts: Sequence[Ranking], whole: Ranking, shared: Scene | None
) -> None:
    """`parts` were found for its directions or clauses. `shared` is the scene whose shot it was meant to share."""
    reasons = [reason_against(take, slot.ranking) for slot, take in filled if not slot.optional]
    if not filled:
        reasons = [shared.weak_reason if shared else NOTHING_FITS if whole.weak else TAKEN]
    unseen = [part for part in parts if all(clip.score < CLAUSE_FITS for clip in part.results)]
    missing = [part.query for part in unseen if part.abstractness < SURELY_CONCRETE]
    if scene.direction:
        missing = [part.query for part in parts if part.weak]
    if scene.direction and missing:
        reasons.insert(0, NOT_AS_DIRECTED)
    set_weak(scene, next(filter(None, reasons), ""))
    if scene.weak and not (missing or shared or is_abstract(whole)):
        missing = [parts[0].query if scene.direction and parts else whole.query]
    scene.wanted[:] = missing if scene.weak or len(filled) > 1 else []


def set_weak(scene: Scene, reason: str) -> None:
    scene.weak, scene.weak_reason = bool(reason), reason


def settle(scene: Scene) -> None:
    """Gives a reason to every weak scene, and to no other."""
    if not scene.weak:
        scene.weak_reason = ""
    elif not scene.weak_reason:
        scene.weak_reason = DOUBTFUL if clips_of(scene) else NOTHING_FITS
