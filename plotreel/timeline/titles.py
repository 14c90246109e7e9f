"""What the title card and the credits say."""

from itertools import batched
from typing import NamedTuple

from plotreel.text.sentences import plain
from plotreel.v1.timeline_pb2 import Timeline

from .clips import played_clips

FICTION = "This story is fiction. The people shown have no part in it."
CREDITS_A_CARD = 8
LONGEST_TITLE = 120


class Card(NamedTuple):
    name: str
    seconds: float
    # Each block's text, its size against a caption's, and whether it is dim.
    blocks: list[tuple[str, float, bool]]


def title_card(timeline: Timeline) -> list[Card]:
    blocks = []
    if timeline.title.strip():
        blocks.append((timeline.title[: 2 * LONGEST_TITLE], 1.9, False))
    if timeline.fiction:
        blocks.append((FICTION, 0.7, True))
    return [Card("Title", 3.0, blocks)] if blocks and timeline.settings.titles else []


def credit_cards(timeline: Timeline) -> list[Card]:
    if not timeline.settings.titles:
        return []
    titles = {clip.path: plain(clip.title) for clip in played_clips(timeline)}
    names = [_shortened(title) for title in dict.fromkeys(titles.values()) if title]
    untitled = list(titles.values()).count("")
    if untitled:
        counted = f"{untitled} untitled {'clip' if untitled == 1 else 'clips'}"
        names.append(f"and {counted}" if names else counted)
    pages = batched(names, CREDITS_A_CARD, strict=False)
    return [Card("Credits", 3.0, [("Footage", 0.7, True), *((name, 0.8, False) for name in page)]) for page in pages]


def _shortened(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…"
