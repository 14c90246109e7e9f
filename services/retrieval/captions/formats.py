"""Parsers that turn each caption format into cues, with nothing cleaned up yet."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

import pysubs2
from defusedxml import ElementTree

from plotreel.errors import BadInput

# Marks the moment at which the words after it are spoken, inside a line: STAMP seconds STAMP.
STAMP = "\x02"


@dataclass
class Cue:
    start: float
    end: float
    lines: list[str]


_CLOCK = r"(?:\d{1,4}:)?\d{1,3}:\d{1,2}(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"\s*({_CLOCK})(?:\s*-+>\s*({_CLOCK})|,({_CLOCK})\s*$)")
_WORD_TIME = re.compile(rf"<({_CLOCK})>")
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[a-zA-Z][^<>]*>|\{\\[^{}]*\}")


def parse(text: str) -> list[Cue]:
    """Cues of a file in any supported format, which is told by its content: extensions are often wrong."""
    text = text.strip()
    try:
        if text.startswith("<"):
            return list(_xml(ElementTree.fromstring(text)))
        if text.startswith("{"):
            return list(_json3(json.loads(text)))
        if re.search(r"^\[(Script Info|Events)\]", text, re.MULTILINE | re.IGNORECASE):
            return list(_ass(text))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        ParseError,
    ) as error:
        raise BadInput(f"the captions are malformed ({error})", "BAD_CAPTIONS") from error
    return list(_blocks(text))


def _clock(text: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(text.replace(",", ".").split(":")[::-1]))


def _stamp(seconds: float) -> str:
    return f"{STAMP}{seconds}{STAMP}"


def _blocks(text: str) -> Iterator[Cue]:
    """SRT, WebVTT and SBV. pysubs2 drops word times, and reads notes and cue names as speech."""
    lines = [*text.replace(STAMP, "").split("\n"), ""]
    timings = [(at, timing) for at, line in enumerate(lines) if (timing := _TIMING.match(line))]
    for (at, timing), until in zip(timings, [at for at, _ in timings[1:]] + [len(lines)], strict=False):
        body = lines[at + 1 : until]
        # What stands right above the next timing line is that cue's number or name.
        if body and (body[-1].strip().isdigit() or (len(body) > 1 and not body[-2].strip())):
            body.pop()
        block = re.split(r"\n\s*\n(?:NOTE|STYLE|REGION)\b", "\n" + "\n".join(body))[0]
        timed = _WORD_TIME.sub(lambda time: _stamp(_clock(time[1])), block)
        words = html.unescape(_MARKUP.sub("", re.sub(r"(?i)<br ?/?>", "\n", timed)))
        yield Cue(_clock(timing[1]), _clock(timing[2] or timing[3]), words.split("\n"))


def _ass(text: str) -> Iterator[Cue]:
    for event in pysubs2.SSAFile.from_string(text, format_="ass").get_text_events():
        # Karaoke templates write an event for every syllable and letter that they animate.
        if event.effect != "fx" or " " in event.plaintext.strip():
            yield Cue(event.start / 1000, event.end / 1000, event.plaintext.split("\n"))


def _segments(start_ms: float, duration_ms: float, segments: list[tuple[float | None, str]]) -> Cue:
    text = "".join(("" if at is None else _stamp((start_ms + at) / 1000)) + words for at, words in segments)
    return Cue(start_ms / 1000, (start_ms + duration_ms) / 1000, text.split("\n"))


def _json3(document: dict[str, list[dict[str, object]]]) -> Iterator[Cue]:
    for event in document["events"]:
        match event:
            case {"tStartMs": int(start), "segs": list(segments)}:
                timed = [(segment.get("tOffsetMs"), segment.get("utf8", "")) for segment in segments]
                yield _segments(start, float(str(event.get("dDurationMs", 0))), timed)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _xml(root: Element) -> Iterator[Cue]:
    if _name(root) == "tt":
        yield from _ttml(root, 0.0, {key.rpartition("}")[2]: value for key, value in root.items()})
    elif _name(root) == "transcript":
        for text in root:
            start = float(text.attrib["start"])
            words = _MARKUP.sub("", html.unescape(text.text or ""))
            yield Cue(start, start + float(text.get("dur", 0)), words.split("\n"))
    elif _name(root) == "timedtext":
        for p in root.iter("p"):
            segments: list[tuple[float | None, str]] = [(None, p.text or "")]
            for s in p:
                segments.append((float(s.attrib["t"]) if "t" in s.attrib else None, (s.text or "") + (s.tail or "")))
            yield _segments(float(p.attrib["t"]), float(p.get("d", 0)), segments)


def _ttml(element: Element, offset: float, rates: dict[str, str]) -> Iterator[Cue]:
    start = offset + _ttml_time(element.get("begin", "0s"), rates)
    if _name(element) == "p" and ("end" in element.attrib or "dur" in element.attrib):
        end = element.get("end")
        stop = offset + _ttml_time(end, rates) if end else start + _ttml_time(element.attrib["dur"], rates)
        yield Cue(start, stop, _ttml_text(element).split("\n"))
    elif _name(element) != "head":
        for child in element:
            yield from _ttml(child, start, rates)


def _ttml_text(element: Element) -> str:
    if _name(element) == "br":
        return "\n"
    inner = (_ttml_text(child) + (child.tail or "").replace("\n", " ") for child in element)
    return (element.text or "").replace("\n", " ") + "".join(inner)


def _ttml_time(text: str, rates: dict[str, str]) -> float:
    if text.count(":") in (1, 2):
        return _clock(text)
    top, bottom = map(float, rates.get("frameRateMultiplier", "1 1").split())
    frame = bottom / top / float(rates.get("frameRate", 30))
    if ":" in text:
        clock, _, frames = text.rpartition(":")
        return _clock(clock) + float(frames) * frame
    count = text.rstrip("hmsft")
    units = {
        "h": 3600,
        "m": 60,
        "s": 1,
        "": 1,
        "ms": 0.001,
        "f": frame,
        "t": 1 / float(rates.get("tickRate", 1)),
    }
    return float(count) * units[text[len(count) :]]
