"""What is told of a source: by its own tags, by yt-dlp's info JSON and by a user's CSV."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.media.film_mark import MARK
from plotreel.media.probing import AUDIO_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES
from plotreel.runtime import tasks
from plotreel.storage.places import Place
from plotreel.text.dates import iso_date, read_dates
from plotreel.text.reading import read_text
from plotreel.text.tables import read_table, unclosed_quote

from .scan import without_tags

MAX_CHARACTERS = 5000
_COLUMNS = {
    "file": ["filename", "file name", "path", "video", "clip", "id", "name"],
    "title": [],
    "description": [],
    "date": ["date taken", "date shot"],
    "credit": ["credits", "photographer"],
    "speaker": ["speakers"],
}
_SUFFIXES = "|".join(map(re.escape, sorted(VIDEO_SUFFIXES | PHOTO_SUFFIXES | AUDIO_SUFFIXES)))
_ANOTHER_ROW = re.compile(rf"(?i)\n[^\n,;\t|]{{1,200}}(?:{_SUFFIXES})(?:,\S|[;\t|])")


def tidy(text: object) -> str:
    words = text.encode(errors="replace").decode().split() if isinstance(text, str) else []
    return unicodedata.normalize("NFC", " ".join(words))[:MAX_CHARACTERS]


class Told(NamedTuple):
    title: str = ""
    description: str = ""
    date: str = ""
    credit: str = ""
    speaker: str = ""


def first_told(*accounts: Told) -> Told:
    """Each fact from the first account that has it."""
    return Told(*(next(filter(None, texts), "") for texts in zip(*accounts, strict=True)))


def read_tags(tags: Mapping[str, str]) -> Told:
    def first(*names: str) -> str:
        return next((tidy(tags[name]) for name in names if tidy(tags.get(name)) and MARK not in tags[name]), "")

    dates = (iso_date(first(name)) for name in ("com.apple.quicktime.creationdate", "creation_time", "date"))
    description, credit = first("description", "synopsis", "comment"), first("artist", "author", "copyright")
    return Told(first("title"), description, next(filter(None, dates), ""), credit)


def read_info(path: Place) -> Told:
    try:
        info = json.loads(read_text(path))
        date, credit = iso_date(tidy(info.get("upload_date"))), tidy(info.get("uploader"))
        return Told(tidy(info.get("title")), tidy(info.get("description")), date, credit)
    except (ValueError, AttributeError, RecursionError) as error:
        raise BadInput("it is not a JSON object.") from error


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().replace("\\", "/").removeprefix("./")).casefold()


class Metadata:
    """A CSV whose rows name a file by path, by name or by name without extension."""

    def __init__(self, path: Place) -> None:
        self.path = path
        self.rows: dict[str, list[str]] = {}
        self.used: set[str] = set()
        rows = list(read_table(path, _COLUMNS, required=["file"]))
        dates = read_dates([row.get("date", "") for _, row in rows])
        for (number, row), date in zip(rows, dates, strict=True):
            if row.keys() == {"file"}:
                raise BadInput(f"The header of {path} needs one of: {', '.join(Told._fields)}.", "BAD_TABLE")
            # A later row's inch mark can close a stray quote, which leaves the CSV valid.
            if any(_ANOTHER_ROW.search(cell) for cell in row.values()):
                raise unclosed_quote(number, path)
            values = list(Told(*(tidy(row.get(name)) for name in Told._fields))._replace(date=date))
            if row["file"] and self.rows.setdefault(_key(row["file"]), values) != values:
                raise BadInput(f"Row {number} of {path} describes {row['file']} again. Keep one.", "BAD_TABLE")
        unread = [
            (number, row["date"])
            for (number, row), date in zip(rows, dates, strict=True)
            if row.get("date") and not date
        ]
        if unread:
            number, text = unread[0]
            tasks.notify(
                f"{len(unread)} dates in {path.name} are left out, since they could be read two ways or not at all. "
                f'One is "{text}", in row {number}. Write them as 2026-04-30.'
            )

    def describe(self, path: Place) -> list[str]:
        tails = ["/".join(path.parts[start:]) for start in range(1, len(path.parts))]
        for name in map(_key, [str(path), *tails, path.stem, without_tags(path)]):
            if name in self.rows:
                self.used.add(name)
                return self.rows[name]
        return []
