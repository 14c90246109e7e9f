"""Laying a conformed timeline end to end: the pieces of picture, the narration and the captions."""

import math
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from plotreel.frames import parse_rate, to_frame
from plotreel.media import Media
from plotreel.timeline import clips_of
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene

from .conform import Conformed
from .editor import bounds, span
from .lettering import Label, Lettering
from .narration import LEAD_SECONDS, Line
from .sources import media_of, naming
from .titles import Card, credit_cards, title_card


@dataclass
class Piece:
    """A run of frames from one source, or a plain card. Each is encoded on its own."""

    # The scene's number, or 0 for titles and credits.
    scene: int
    name: str
    # Where it starts in the film, and in its source, in frames of the film.
    at: int
    frames: int
    first: int = 0
    clip: Clip | None = None
    media: Media | None = None
    labels: list[Label] = field(default_factory=list)
    # For this many frames it fades in over the piece before, which runs on.
    fade: int = 0
    before: Piece | None = None


class Caption(NamedTuple):
    start: float
    end: float
    lines: list[str]


def _heard(clip: Clip) -> str:
    """The words that a clip still holds, after whatever trimming. They are taken to be evenly paced."""
    words, pace = clip.text.split(), clip.speech_end_seconds - clip.speech_start_seconds
    times = (clip.speech_start_seconds + pace * (at + 0.5) / len(words) for at in range(len(words)))
    held = (not pace or clip.start_seconds - 0.5 <= time <= clip.end_seconds + 0.5 for time in times)
    return " ".join(compress(words, held))


class Canvas:
    """What all the pieces of a film share."""

    def __init__(self, look: RenderSettings) -> None:
        self.look, self.rate, self.lettering = look, parse_rate(look.fps), Lettering(look)
        # Ticks a second, such that a frame is a whole number of them.
        self.timescale = self.rate.numerator * math.ceil(10_000 / self.rate.numerator)

    def seconds(self, frames: int) -> float:
        return float(frames / self.rate)


class Layout(Canvas):
    def __init__(self, conformed: Conformed, lettered: bool = True) -> None:
        super().__init__(conformed.timeline.settings)
        self.lettered, self.timeline = lettered, conformed.timeline
        self.pieces: list[Piece] = []
        self.captions: list[Caption] = []
        # Each line, and when it starts.
        self.narration: list[tuple[float, Line]] = []
        self.frames = 0
        self._cards(title_card(self.timeline))
        for number, (scene, line) in enumerate(zip(self.timeline.scenes, conformed.lines, strict=True), 1):
            with naming(number):
                self._scene(number, scene, line)
        self._cards(credit_cards(self.timeline))

    def _add(self, scene: int, name: str, frames: int, clip: Clip | None = None) -> Piece:
        piece = Piece(scene, name, self.frames, frames)
        if clip:
            piece.clip, piece.media, piece.first = clip, media_of(clip), span(clip, self.rate)[0]
        if self.pieces and (before := self.pieces[-1]).scene != scene:
            handle = bounds(before.clip, self.rate)[1] - before.first - before.frames if before.clip else frames
            runs_on = before.media == piece.media and (not clip or before.first + before.frames == piece.first)
            fade = min(to_frame(self.look.crossfade_seconds, self.rate), handle, frames)
            piece.fade, piece.before = (fade, before) if fade > 1 and not runs_on else (0, None)
        self.pieces.append(piece)
        self.frames += frames
        return piece

    def _cards(self, cards: list[Card]) -> None:
        for card in cards:
            piece = self._add(0, card.name, to_frame(card.seconds, self.rate))
            with naming(0):
                piece.labels = self.lettering.card(card.blocks if self.lettered else [], 0, card.seconds + 1)

    def _scene(self, number: int, scene: Scene, line: Line | None) -> None:
        first, pieces = self.frames, []
        for clip in clips_of(scene):
            first_frame, end_frame = span(clip, self.rate)
            pieces.append(self._add(number, f"Scene {number}", end_frame - first_frame, clip))
        if frames := to_frame(scene.card_seconds, self.rate):
            pieces.append(self._add(number, f"Scene {number}", frames))
        if line:
            self.narration.append((self.seconds(first) + LEAD_SECONDS, line))
        if self.lettered:
            self._caption(scene, pieces, line)

    def _caption(self, scene: Scene, pieces: list[Piece], line: Line | None) -> None:
        first, length = pieces[0].at, self.seconds(sum(piece.frames for piece in pieces))
        # Times stay relative to the scene, so that a scene that has only moved is not encoded again.
        captions = [
            caption
            for piece in pieces
            if piece.clip and self.look.caption_text == "speech"
            for caption in self._paged(_heard(piece.clip), self.seconds(piece.at - first), self.seconds(piece.frames))
        ] or self._paged(scene.text, 0, length, line)
        self.captions += [
            Caption(self.seconds(first) + start, self.seconds(first) + end, lines) for start, end, lines in captions
        ]
        if not clips_of(scene):
            pieces[0].labels = self.lettering.card([(scene.text, 1.25, False)], 0, length + 1)
        elif self.look.captions == "burn":
            for piece in pieces:
                offset = self.seconds(piece.at - first)
                for start, end, lines in captions:
                    if start < offset + self.seconds(piece.frames) and end > offset:
                        piece.labels += self.lettering.caption(lines, round(start - offset, 4), round(end - offset, 4))

    def _paged(self, text: str, start: float, seconds: float, line: Line | None = None) -> list[Caption]:
        """Pages turn in step with the narrator, or else evenly, by the letters on each."""
        pages = self.lettering.pages(text, drawn=self.look.captions == "burn")
        # A comma or a stop takes about as long as three letters.
        sizes = [len(page := "".join(lines)) + 3 * sum(map(page.count, ",;:.!?")) for lines in pages]
        begin, length = (start + LEAD_SECONDS, line.seconds) if line else (start, seconds)
        turns = [begin + length * sum(sizes[:at]) / sum(sizes) for at in range(1, len(pages))]
        return [Caption(*times) for times in zip([start, *turns], [*turns, start + seconds], pages, strict=False)]
