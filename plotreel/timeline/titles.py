"""What the title card and the credits say."""

import re
from itertools import batched
from typing import NamedTuple

from plotreel.text.sentences import plain
from plotreel.v1.timeline_pb2 import Clip, Timeline

from .clips import played_clips

FICTION = "This story is fiction. The people shown have no part in it."
CREDITS_A_CARD = 8
CARD_SECONDS = 3.0
LONGEST_TITLE = 120
# Such as DSC_0042.JPG, GX010123 or IMG 4411.
_CAMERA_NAME = re.compile(r"[A-Za-z_]{1,8}\d{3,}\S*|\d{5,}\S*|(?i:img|dsc|mvi|vid|pxl|dji|mov|clip)[ _-]\d+\S*")
_STRUCTURE = re.compile(
    r"(?i)(?:(?:scene|act|shot|section|sequence) \w+|intro(?:duction)?|outro|hook|open(?:ing)?|cold open|body|middle"
    r"|clos(?:e|ing)|end(?:ing)?|conclusion|cta|call to action|script|narration|voice[ -]?over)\W*(?:[(\d].*)?"
)


class Card(NamedTuple):
    name: str
    seconds: float
    # Each block's text, its size against a caption's, and whether it is dim.
    blocks: list[tuple[str, float, bool]]


def is_montage(timeline: Timeline) -> bool:
    """Its title goes over its first shot, and its credits on one card, so that neither moves a cut off its beat."""
    return timeline.origin.HasField("montage")


def section_title(section: str) -> str:
    """Empty for a heading that only orders the script."""
    return "" if _STRUCTURE.fullmatch(section) else _shortened(section)


def title_card(timeline: Timeline) -> list[Card]:
    blocks = []
    if timeline.title.strip():
        blocks.append((timeline.title[: 2 * LONGEST_TITLE], 1.9, False))
    if timeline.fiction:
        blocks.append((FICTION, 0.7, True))
    is_shown = blocks and timeline.settings.titles and not is_montage(timeline)
    return [Card("Title", CARD_SECONDS, blocks)] if is_shown else []


def credit_cards(timeline: Timeline) -> list[Card]:
    if not timeline.settings.titles:
        return []
    sounds = [scene.sound for scene in timeline.scenes if scene.quote and scene.HasField("sound")]
    credits = {clip.path: _credit_for(clip) for clip in (*played_clips(timeline), *sounds)}
    names = [_shortened(credit) for credit in dict.fromkeys(credits.values()) if credit]
    untitled = list(credits.values()).count("")
    if untitled:
        counted = f"{untitled} untitled {'clip' if untitled == 1 else 'clips'}"
        names.append(f"and {counted}" if names else counted)
    pages = [names] if is_montage(timeline) else list(map(list, batched(names, CREDITS_A_CARD, strict=False)))
    blocks = ([("Footage", 0.7, True), *((name, 0.8, False) for name in page)] for page in pages)
    return [Card("Credits", CARD_SECONDS, card) for card in blocks]


def _credit_for(clip: Clip) -> str:
    """Its title stands in for one, unless a camera gave it that."""
    return plain(clip.credit) or ("" if _CAMERA_NAME.fullmatch(plain(clip.title)) else plain(clip.title))


def _shortened(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…"
