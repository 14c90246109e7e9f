"""Drones, dashcams and goggles log their position and settings as captions. That is not speech, and is private."""

import re
from collections.abc import Sequence

_DEGREES = r"-?\d{1,3}[.,]\d{4,}"
_POSITION = re.compile(
    rf"(?i)\b(?:gps|home|rtk|lat(?:itude)?|lo?ng?|longt?itude)\W{{0,5}}(?:[NSEW]\W{{0,3}})?-?\d{{1,3}}[.,]\d{{2}}"
    rf"|{_DEGREES}[^\d\n]{{1,12}}{_DEGREES}"
    r"|\d{1,3}°\s?\d{1,2}['′]\s?\d{1,2}\.\d+"
    r"|\$G[PN](?:RMC|GGA),"
)
# A number as an instrument writes it: after a label, with a unit stuck to it, or as part of a date or time.
_READING = re.compile(r"(?i)[a-z]\s?[:=]\s?[-+]?\d|\d\.\d+[a-z°%]|\d[-./:]\d\d[-./:]\d\d|\b(?:iso|ev|ss|f/) ?-?\d")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]+")


def has_position(text: str) -> bool:
    # Most speech has no figures, and the pattern is slow.
    return bool(_DIGIT.search(text) and _POSITION.search(text))


def _is_readout(text: str) -> bool:
    readings = len(_READING.findall(text))
    return has_position(text) or (readings >= 2 and 4 * readings >= len(_WORD.findall(text)))


def is_telemetry(texts: Sequence[str]) -> bool:
    """Whether most of a file's captions are readouts."""
    sampled = texts[:: 1 + len(texts) // 100]
    return 2 * sum(map(_is_readout, sampled)) > len(sampled)
