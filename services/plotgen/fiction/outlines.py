"""Planning a story: a note for each sentence, from an outline that suits the genre and from the user's events.

A model of this size tells a story well if it is given the chain of cause and effect, and loses the thread if it is not.
"""

import math
import random
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle, islice, pairwise
from typing import NamedTuple

from plotreel.text.corpus import genre_name

from .cast import Cast, Part

# A longer story is told in episodes of about this many sentences, with one cast.
EPISODE = 10
# Fewer sentences than this cannot hold an outline.
FEWEST_FOR_AN_OUTLINE = 6
# For a story that is built round the user's events, or is very short. The lower its number, the more a note is needed.
OPEN_OUTLINE = [
    (0, "{intro} is in {place}, and badly wants something (say what)."),
    (5, "{other} warns {hero} that it will not be easy, but {hero} goes ahead."),
    (2, "Something goes wrong (say what)."),
    (4, "Because of that, {hero} is about to lose everything (say how)."),
    (6, "{hero} tries to put it right alone (say how), and fails."),
    (7, "{hero} asks {other} for help, and they make a plan."),
    (3, "{hero} takes a risk (say what), and it works."),
    (1, "{hero} ends with something better than what was first wanted (say what)."),
]
TROUBLE = 2
FEWEST_DARK_SHOTS = 2
_NIGHT = re.compile(r"\b(?:night|moon|stars|starry|darkness|in the dark)")
ELABORATIONS = (
    "What {hero} thinks or feels about that.",
    "One thing that {hero} sees or hears just then.",
    "One small thing that {hero} does next.",
)


class Note(NamedTuple):
    text: str
    # What the user asked for, which the sentence must hold.
    event: str = ""
    characters: tuple[Part, ...] = ()


class Outline(NamedTuple):
    # The first is the one that it was made for.
    genres: list[str]
    notes: list[str]
    # It happens at night.
    dark: bool


@cache
def _outlines(file: str) -> list[Outline]:
    saved = tomllib.loads(files(__package__).joinpath(file).read_text())["outlines"]
    return [Outline(outline["genres"], outline["notes"].splitlines(), outline.get("dark", False)) for outline in saved]


def outlines_for(genre: str, is_journey: bool, material: Sequence[str], rng: random.Random) -> list[list[str]]:
    """Those that the material could show, shuffled. First come those made for the genre, then those that suit it."""
    outlines = _outlines("journeys.toml" if is_journey else "outlines.toml")
    words = set(re.findall(r"[\w-]+", genre_name(genre)))
    if all(words.isdisjoint(outline.genres) for outline in outlines):
        words = {"drama"}
    shuffled = rng.sample(outlines, len(outlines))
    shuffled.sort(key=lambda outline: (outline.genres[0] not in words, words.isdisjoint(outline.genres)))
    is_daylit = bool(material) and sum(bool(_NIGHT.search(phrase)) for phrase in material) < FEWEST_DARK_SHOTS
    return [outline.notes for outline in shuffled if not (outline.dark and is_daylit)]


def episodes_of(sentences: int, events: Sequence[str], cast: Cast, outlines: Sequence[list[str]]) -> list[list[Note]]:
    count = max(1, round(sentences / EPISODE))
    introduced: set[Part] = set()
    episodes: list[list[Note]] = []
    for lines, own_events, outline in zip(
        _shared(range(sentences), count), _shared(events, count), outlines, strict=False
    ):
        if own_events or len(lines) < FEWEST_FOR_AN_OUTLINE:
            notes = _round_events(own_events, len(lines))
        else:
            notes = _of_length([Note(text) for text in outline], len(lines))
        episodes.append([_filled(note, cast, len(episodes), introduced) for note in notes])
    left_out = [part for part in cast.asked_for if part not in introduced]
    # The first line has the hero to introduce, and the last is too late.
    places = range(1, len(episodes[0]) - 1) or range(1)
    for at, parts in zip(places, _shared(left_out, len(places)), strict=True):
        episodes[0][at] = _joined_by(episodes[0][at], parts)
    return episodes


def _shared[T](items: Sequence[T], count: int) -> list[Sequence[T]]:
    """In order, and as evenly as may be. The first shares are the larger."""
    bounds = [math.ceil(at * len(items) / count) for at in range(count + 1)]
    return [items[start:end] for start, end in pairwise(bounds)]


def _round_events(events: Sequence[str], length: int) -> list[Note]:
    """The first event is the trouble, and the rest follow from it."""
    groups = _shared(events, min(len(events), max(1, length - 2))) if events else []
    happenings = ["; ".join(group) for group in groups]
    ranked = [(need, Note(text)) for need, text in OPEN_OUTLINE]
    if happenings:
        ranked[TROUBLE : TROUBLE + 1] = [(-1, Note(f"Then this happens: {event}.", event)) for event in happenings]
    most_needed = sorted(range(len(ranked)), key=lambda at: ranked[at][0])[:length]
    return _of_length([ranked[at][1] for at in sorted(most_needed)], length)


def _of_length(notes: list[Note], length: int) -> list[Note]:
    """The shortest neighbours are joined, or notes in the middle are dwelt on."""
    while len(notes) > length:
        at = min(range(len(notes) - 1), key=lambda at: len(notes[at].text + notes[at + 1].text))
        notes[at : at + 2] = [Note(f"{notes[at].text} {notes[at + 1].text}")]
    added = _shared(list(islice(cycle(ELABORATIONS), length - len(notes))), max(1, len(notes) - 2))
    longer = notes[:1]
    for note, elaborations in zip(notes[1:], [*added, []], strict=False):
        longer += [note, *map(Note, elaborations)]
    return longer


def _filled(note: Note, cast: Cast, episode: int, introduced: set[Part]) -> Note:
    before = set(introduced)

    def spoken_of(slot: re.Match[str]) -> str:
        part = cast.part(slot[1], episode)
        if part in introduced:
            return f"Some time later, {part.later}" if slot[1] == "intro" else part.later
        introduced.add(part)
        return part.first

    if note.event:
        return note
    text = re.sub(r",([,.'])", r"\1", re.sub(r"\{(\w+)\}", spoken_of, note.text))
    text = re.sub(r"\bI's\b", "my", text)
    return Note(text[0].upper() + text[1:], characters=tuple(p for p in cast.asked_for if p in introduced - before))


def _joined_by(note: Note, parts: Sequence[Part]) -> Note:
    text = " ".join([note.text, *(f"{part.first} is there too." for part in parts)])
    return note._replace(text=text, characters=(*note.characters, *parts))
