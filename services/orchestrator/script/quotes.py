"""A quote for a sound bite, and who says it."""

import re

from .elements import Element, Kind

_MARKS = '"“”„«»'
_NAME = r"[^\W\d_][^\"“”:!?]{0,100}?"
# As in: "We wait." — Mary Hale, skipper
_SIGNED = re.compile(rf"(.+[.!?…{_MARKS}'’])\s*(?:(?:—|–|--?)\s*({_NAME})|\(({_NAME})\))")
# As in: Mary Hale: "We wait."
_INTRODUCED = re.compile(rf"({_NAME}):\s*([{_MARKS}].+)")
_LABEL = re.compile(r"(?i)(?:sot|sound ?bite|o-ton)\b|[():]|[\d:.–-]{4,}")


def read_quote(text: str, label: str = "") -> Element:
    """`label` is what stood before it, such as "SOT MARY HALE:"."""
    text, speaker = " ".join(text.split()), " ".join(_LABEL.sub(" ", label).split())
    signed, introduced = _SIGNED.fullmatch(text), _INTRODUCED.fullmatch(text)
    if introduced:
        speaker, text = introduced.groups()
    elif signed and (name := signed[2] or signed[3])[0].isupper():
        text, speaker = signed[1], name
    speaker = speaker.strip(" -–—")
    return Element(Kind.QUOTE, text.strip(f" {_MARKS}"), speaker=speaker.title() if speaker.isupper() else speaker)
