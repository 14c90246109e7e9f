"""From a script's elements to its lines, each of which becomes a scene."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from plotreel.text.sentences import split_sentences
from plotreel.v1.timeline_pb2 import Clip

from .elements import Element, Kind

# Between two directions for one line. Each gets a shot.
THEN = "; "


@dataclass
class Line:
    """Its fields are those of a Scene, but for `written`."""

    text: str = ""
    direction: str = ""
    super_text: str = ""
    section: str = ""
    pause_seconds: float = 0
    card: bool = False
    fade_in: bool = False
    fade_out: bool = False
    quote: bool = False
    speaker: str = ""
    beat_seconds: float = 0
    sound: Clip | None = None
    # What the script has, if its text is what was heard instead.
    written: str = ""

    @property
    def script_text(self) -> str:
        """What tells it from the other lines, even if it has no words."""
        return self.written or self.text or f"[{self.direction or self.super_text}]"


class Passage(NamedTuple):
    """A typed line, or a table's row. A direction holds to the end of it."""

    elements: list[Element]
    # Whether its directions are shown even if it has no words. Otherwise they wait for the next words.
    is_shot: bool = False


def lines_of(passages: Iterable[Passage], language: str) -> list[Line]:
    builder = _Builder(language)
    for passage in passages:
        builder.add(passage)
    builder.add(Passage([], is_shot=True))
    return builder.lines


def _joined(first: str, second: str, between: str) -> str:
    return between.join(filter(None, [first, " ".join(second.split())]))


class _Builder:
    def __init__(self, language: str) -> None:
        self.language, self.section = language, ""
        self.lines: list[Line] = []
        # What has been asked for the line to come.
        self.next = Line()

    def add(self, passage: Passage) -> None:
        text, marks = "", []
        for element in passage.elements:
            if element.kind == Kind.WORDS:
                # A mark that stood before a stop leaves no space there.
                text = (text.rstrip(" ") if element.text[:1] in ".,;:!?" else text) + element.text
            else:
                marks.append((_letters(text), element))
        sentences = [s for line in text.split("\n") for s in split_sentences(line, self.language) if _letters(s)]
        ends: list[int] = []
        for sentence in sentences:
            ends.append(_letters(sentence) + (ends[-1] if ends else 0))
        # Each mark goes with the sentence that it stands before or in. The last are after them all.
        marks_of: list[list[Element]] = [[] for _ in range(len(sentences) + 1)]
        for place, mark in marks:
            if mark.kind != Kind.PAUSE or place in (0, *ends):
                marks_of[bisect_right(ends, place)].append(mark)
        self._add_sentences(sentences, marks_of)
        if passage.is_shot:
            self._show_pending()

    def _add_sentences(self, sentences: list[str], marks_of: list[list[Element]]) -> None:
        direction = ""
        for sentence, marks in zip(sentences, marks_of, strict=False):
            for mark in marks:
                self._mark(mark)
            self.next.direction = direction = self.next.direction or direction
            self._close(sentence)
        for mark in marks_of[-1]:
            if sentences and mark.kind == Kind.DIRECTION and not direction:
                self.lines[-1].direction = _joined(self.lines[-1].direction, mark.text, THEN)
            elif sentences and mark.kind == Kind.SUPER and not self.lines[-1].super_text:
                self.lines[-1].super_text = mark.text
            else:
                self._mark(mark)

    def _mark(self, mark: Element) -> None:
        match mark.kind:
            case Kind.DIRECTION:
                self.next.direction = _joined(self.next.direction, mark.text, THEN)
            case Kind.QUOTE:
                self.next.quote, self.next.speaker = True, mark.speaker
                self._close(mark.text)
            case Kind.SUPER:
                self.next.super_text = _joined(self.next.super_text, mark.text, "\n")
            case Kind.CARD:
                self._show_pending()
                self.next.card = True
                self._close(" ".join(mark.text.split()))
            case Kind.SECTION:
                self.section = " ".join(mark.text.split())
            case Kind.PAUSE if self.lines:
                self.lines[-1].pause_seconds += mark.seconds
            case Kind.FADE_IN:
                self.next.fade_in = True
            case Kind.FADE_OUT:
                self._show_pending()
                if self.lines:
                    self.lines[-1].fade_out = True

    def _show_pending(self) -> None:
        if self.next.direction or self.next.super_text:
            self._close("")

    def _close(self, text: str) -> None:
        self.next.text, self.next.section = text, self.section
        self.lines.append(self.next)
        self.next = Line()


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
