"""What the title card and the credits say."""

from typing import NamedTuple

from plotreel.timeline import clips_of
from plotreel.v1.timeline_pb2 import Timeline

from .fonts import Typeface
from .lettering import plain

FICTION = "This story is fiction. The people shown have no part in it."
CREDITS_A_CARD = 8
LONGEST_TITLE = 120


class Card(NamedTuple):
    name: str
    seconds: float
    # Each block's text, its size against a caption's, and whether it is dim.
    blocks: list[tuple[str, float, bool]]


def title_card(timeline: Timeline) -> list[Card]:
    blocks = [(timeline.title[: 2 * LONGEST_TITLE], 1.9, False)] * bool(timeline.title.strip())
    blocks += [(FICTION, 0.7, True)] * timeline.fiction
    return [Card("Title", 3.0, blocks)] if blocks and timeline.settings.titles else []


def credit_cards(timeline: Timeline) -> list[Card]:
    # These titles are not the user's words, so an emoji in one is left out and stops nothing.
    typeface = Typeface(timeline.settings.font)
    sources = {
        clip.path: plain(typeface.drawable(plain(clip.title))) for scene in timeline.scenes for clip in clips_of(scene)
    }
    names = [t if len(t) <= LONGEST_TITLE else f"{t[:LONGEST_TITLE]}…" for t in dict.fromkeys(sources.values()) if t]
    if untitled := list(sources.values()).count(""):
        names.append(f"{'and ' * bool(names)}{untitled} untitled {'clip' if untitled == 1 else 'clips'}")
    pages = [names[first : first + CREDITS_A_CARD] for first in range(0, len(names), CREDITS_A_CARD)]
    cards = [Card("Credits", 3.0, [("Footage", 0.7, True), *((name, 0.8, False) for name in page)]) for page in pages]
    return cards if timeline.settings.titles else []
