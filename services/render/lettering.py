"""Laying out text for captions and cards, and writing it as ASS for libass to draw."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pysubs2

from plotreel.text.sentences import plain
from plotreel.v1.timeline_pb2 import RenderSettings

from .fonts import Font, Typeface

SAFE_WIDTH = 0.84
LINE_PITCH = 1.32
# Phone apps put buttons down the right of an upright film, and text over its lowest third.
WORDS_WIDTH, WORDS_FLOOR_UPRIGHT, WORDS_SCALE = 0.7, 0.64, 1.35
# In ASS's order: blue, green, red.
WHITE, GREY, YELLOW = "FFFFFF", "B4B4B4", "3CDCFF"
# A word, or one character of a script that is written without spaces, with the punctuation that clings to it.
_UNBROKEN = re.compile(r"(?:[⺀-鿿豈-﫿][、。，！？：；」』）ー]*|[^\s⺀-鿿豈-﫿]+)\s*")


@dataclass(frozen=True)
class TextLine:
    """One line. Times are in seconds and lengths in pixels."""

    text: str
    start: float
    end: float
    baseline: float
    size: float
    dim: bool = False
    # On a dark band, which keeps it readable over lettering in the footage.
    banded: bool = False
    # With 0, it is centred.
    left: float = 0
    # The characters that are marked as being spoken.
    marked_from: int = 0
    marked_to: int = 0


def _greedy(segments: Sequence[str], room: float, widths: dict[str, float]) -> list[str]:
    lines, used = [""], 0.0
    for segment in segments:
        if lines[-1] and used + widths[segment] > room:
            lines.append("")
            used = 0
        lines[-1] += segment
        used += widths[segment]
    return lines


def wrap(text: str, room: float, width: Callable[[str], float], multiple: int = 1) -> list[str]:
    """Lines of even length that fit `room`. Several lines come as a multiple of `multiple`, if words allow.

    Each keeps the space that follows it.
    """
    segments = [part for word in _UNBROKEN.findall(plain(text)) for part in (word if width(word) > room else [word])]
    widths = {segment: width(segment) for segment in segments}
    count = len(_greedy(segments, room, widths))
    count += -count % multiple if count > 1 else 0
    narrow, wide = 0.0, room
    for _ in range(10):
        middle = (narrow + wide) / 2
        narrow, wide = (narrow, middle) if len(_greedy(segments, middle, widths)) <= count else (middle, wide)
    return _greedy(segments, wide, widths) if segments else []


class Lettering:
    def __init__(self, look: RenderSettings) -> None:
        self.width, self.height, self.typeface = look.width, look.height, Typeface(look.font)
        self.size = min(self.height * 0.052, self.width * 0.056)
        # Phone apps cover the foot of an upright film with their own controls.
        self.floor = self.height * (0.8 if self.height > self.width else 0.91)
        self.words_size = WORDS_SCALE * self.size
        self.words_floor = self.height * WORDS_FLOOR_UPRIGHT if self.height > self.width else self.floor
        self.top_of_captions = self.floor - 2 * LINE_PITCH * self.size
        self.foot_of_captions = self.floor + self.size / 2
        if look.captions == "words":
            self.top_of_captions = self.words_floor - LINE_PITCH * self.words_size
            self.foot_of_captions = self.words_floor + self.words_size / 2

    def lift_over(self, top: float, bottom: float) -> int:
        """The pixels that captions must rise by to clear a band, whose edges are shares of the frame's height."""
        is_clear = bottom * self.height < self.top_of_captions
        return 0 if is_clear else max(0, round(self.foot_of_captions - top * self.height))

    def lines(self, text: str, size: float) -> list[str]:
        return wrap(text, SAFE_WIDTH * self.width / size, self.typeface.width)

    def pages(self, text: str, drawn: bool) -> list[list[str]]:
        """Captions of two lines at most. A player draws those that are not `drawn` here, in its own font."""
        room = min(SAFE_WIDTH * self.width / self.size, 23)
        lines = wrap(text, room, self.typeface.width if drawn else _rough_width, multiple=2)
        return [lines[first : first + 2] for first in range(0, len(lines), 2)]

    def caption(self, lines: Sequence[str], start: float, end: float) -> list[TextLine]:
        pitch = self.size * LINE_PITCH
        return [
            TextLine(line.strip(), start, end, self.floor - pitch * up, self.size, banded=True)
            for up, line in enumerate(reversed(lines))
        ]

    def fits_as_words(self, text: str) -> bool:
        return self.typeface.width(text) * self.words_size <= WORDS_WIDTH * self.width

    def words(self, texts: Sequence[str], spoken: int, start: float, end: float) -> TextLine:
        """A few words, with one of them marked. One that is too long for the frame is shrunk."""
        text, first = " ".join(texts), sum(len(before) + 1 for before in texts[:spoken])
        size = min(self.words_size, WORDS_WIDTH * self.width / max(self.typeface.width(text), 1))
        line = TextLine(text, start, end, self.words_floor, size, banded=True)
        return replace(line, marked_from=first, marked_to=first + len(texts[spoken]))

    def lower_third(self, speaker: str, start: float, end: float) -> list[TextLine]:
        """The name, and under it whatever follows a comma. They stand on the left, above the captions."""
        name, _, role = speaker.partition(",")
        sized = [
            (line, size)
            for text, size in ((name, self.size), (role, 0.75 * self.size))
            for line in self.lines(text, size)
        ]
        baseline, left, text_lines = self.top_of_captions - self.size / 2, self.width * (1 - SAFE_WIDTH) / 2, []
        for line, size in reversed(sized):
            text_lines.append(TextLine(line.strip(), start, end, baseline, size, banded=True, left=left))
            baseline -= size * LINE_PITCH
        return text_lines

    def heading(self, text: str, start: float, end: float) -> list[TextLine]:
        """Large, a little above the middle of the frame."""
        size = self.size * 1.6
        return [
            TextLine(line.strip(), start, end, self.height * 0.4 + size * LINE_PITCH * down, size, banded=True)
            for down, line in enumerate(self.lines(text, size))
        ]

    def super(self, text: str, end: float) -> list[TextLine]:
        """At the top of the frame, clear of the captions."""
        size = self.size * 1.15
        lines = [line for part in text.splitlines() for line in self.lines(part, size)]
        top = self.height * (0.16 if self.height > self.width else 0.08) + size
        return [
            TextLine(line.strip(), 0, end, top + size * LINE_PITCH * down, size, banded=True)
            for down, line in enumerate(lines)
        ]

    def card(self, blocks: Sequence[tuple[str, float, bool]], start: float, end: float) -> list[TextLine]:
        """Blocks of text, each with its scale and whether it is dim, shrunk until they fit and centred."""
        scale = 1.0
        while True:
            text_lines, depth = [], 0.0
            for text, times, dim in blocks:
                size = self.size * times * scale
                for line in self.lines(text, size):
                    depth += size * LINE_PITCH
                    text_lines.append(TextLine(line.strip(), start, end, depth - size * 0.3, size, dim))
                depth += size * 0.35
            if depth <= 0.8 * self.height:
                return [
                    replace(text_line, baseline=text_line.baseline + (self.height - depth) / 2)
                    for text_line in text_lines
                ]
            scale *= 0.9

    def _band(self, text_line: TextLine) -> str:
        """In whole pixels, so that the bands of two lines meet."""
        width = round(text_line.size * (self.typeface.width(text_line.text) + 0.8))
        top, foot = (round(text_line.baseline + text_line.size * (0.33 - pitch)) for pitch in (LINE_PITCH, 0))
        left = round(text_line.left - 0.4 * text_line.size) if text_line.left else (self.width - width) // 2
        style = rf"\an7\pos({left},{top})\bord0\1c&H0&\1a&H48&\p1"
        return f"{{{style}}}m 0 0 l {width} 0 {width} {foot - top} 0 {foot - top}"

    def _styled(self, line: TextLine) -> str:
        usual, first, stop = GREY if line.dim else WHITE, line.marked_from, line.marked_to
        parts = (line.text[:first], usual), (line.text[first:stop], YELLOW), (line.text[stop:], usual)
        return "".join(
            rf"{{\c&H{colour}&\fn{font.family}\fs{line.size * font.height:.1f}}}{_literal(run)}"
            for part, colour in parts
            if part
            for font, run in self.typeface.runs(part)
        )

    def script(self, text_lines: Sequence[TextLine]) -> tuple[str, list[Font]]:
        """An ASS script, and the fonts that it names."""
        script = pysubs2.SSAFile()
        script.info.update(
            {
                "PlayResX": str(self.width),
                "PlayResY": str(self.height),
                "WrapStyle": "2",
                "YCbCr Matrix": "None",
            }
        )
        # Encoding -1 has libass lay out each line as a whole, in the direction of its text.
        script.styles["Default"] = pysubs2.SSAStyle(encoding=-1, bold=True, outline=round(self.size / 20, 1), shadow=0)
        fonts: dict[Font, None] = {}
        for text_line in text_lines:
            runs, times = (
                self.typeface.runs(text_line.text),
                (max(0, int(text_line.start * 100) * 10), int(text_line.end * 100) * 10),
            )
            if text_line.banded:
                script.append(pysubs2.SSAEvent(*times, self._band(text_line)))
            fonts |= dict.fromkeys(font for font, _ in runs)
            foot = text_line.baseline + text_line.size * max(font.descent for font, _ in runs)
            anchor = rf"\an1\pos({text_line.left:.1f}," if text_line.left else rf"\pos({self.width / 2},"
            text = f"{{{anchor}{foot:.1f})}}" + self._styled(text_line)
            script.append(pysubs2.SSAEvent(*times, text, layer=1))
        return script.to_string("ass"), list(fonts)


def _rough_width(text: str) -> float:
    return sum(1 if unicodedata.east_asian_width(character) in "WF" else 0.52 for character in text)


def _literal(text: str) -> str:
    # ASS cannot escape a backslash, but an invisible word joiner keeps it from starting a code.
    return text.replace("\\", "\\\u2060").replace("{", r"\{").replace("}", r"\}")
