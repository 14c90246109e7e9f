"""Reading dates as cameras and people write them."""

import re
from collections.abc import Sequence
from datetime import datetime, time

from dateutil import parser

# What a camera writes when its clock was never set.
_UNSET = ("1904-01-01", "1970-01-01T00")
_IN_FIGURES = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d")


def iso_date(text: str, day_first: bool = False) -> str:
    """Local time in ISO 8601, which sorts as text. Empty if it is no date, or has no year."""
    # EXIF puts colons in its dates.
    text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text.strip()[:100])
    day_first = day_first and bool(_IN_FIGURES.match(text))
    try:
        found = parser.parse(text, default=datetime(4, 1, 1), dayfirst=day_first, ignoretz=True)
    except ValueError, OverflowError:
        return ""
    written = found.isoformat(timespec="seconds")
    return "" if found.year < 1800 or written.startswith(_UNSET) else written


def read_dates(texts: Sequence[str]) -> list[str]:
    """One column's. A date such as 01/02/2024 is read as the others show, and is left empty if they do not."""
    figures = [found for found in map(_IN_FIGURES.match, texts) if found]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in figures)
    is_known = day_first != any(int(found[3]) > 12 for found in figures)
    return [iso_date(text, day_first) if is_known or iso_date(text) == iso_date(text, True) else "" for text in texts]


def spoken_date(iso: str) -> str:
    """Such as "April 10, 2026". Empty for none."""
    try:
        day = datetime.fromisoformat(iso)
    except ValueError:
        return ""
    # That is how a bare year or month is stored.
    if day.day == 1 and day.time() == time():
        return f"{day:%Y}" if day.month == 1 else f"{day:%B %Y}"
    return f"{day:%B} {day.day}, {day.year}"
