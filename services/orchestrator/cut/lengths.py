"""How many frames each scene should last."""

from collections.abc import Callable
from dataclasses import dataclass

SHORTEST_SCENE_SECONDS, SHORTEST_CLIP_SECONDS = 2.5, 1.0


@dataclass
class Length:
    least: int
    wanted: int


def share_out(slack: int, lengths: dict[int, Length], reach: Callable[[int], int], shortest: int) -> None:
    """Spreads what a film lacks, or with a minus has to spare, evenly over some scenes. No line is hurried."""
    if slack > 0:
        limits = {at: reach(at) - length.wanted for at, length in lengths.items()}
    else:
        limits = {at: length.wanted - max(length.least, shortest) for at, length in lengths.items()}
    direction, left = (1 if slack > 0 else -1), abs(slack)
    for done, at in enumerate(sorted(limits, key=limits.__getitem__)):
        share = min(left // (len(limits) - done), max(0, limits[at]))
        lengths[at].wanted += direction * share
        left -= share
